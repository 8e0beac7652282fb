"""The output of `check`: each run's units, its replay, its edges and the verdict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, counted, some
from tgdag.render.formats import markdown
from tgdag.render.formats.diagnostic import render_finding
from tgdag.render.formats.github import render_annotations
from tgdag.render.formats.json import findings_data, render_json
from tgdag.render.formats.junit import Case, Suite, finding_case, render_junit
from tgdag.render.formats.markdown import Section, code, escape
from tgdag.render.formats.terminal import Painter, duration, lines, table
from tgdag.render.timing import headings, paragraphs
from tgdag.runlog.check import Check, CheckedRun
from tgdag.runlog.findings import Violation, order_violation, quote
from tgdag.runlog.records import Record
from tgdag.runlog.replay import Replay
from tgdag.runlog.runs import Run
from tgdag.units.tree import Tree

Format = Literal["text", "json", "junit", "github", "markdown"]

_VERDICT_COLOURS = {"ok": "green", "violation": "red", "inconclusive": "yellow"}
_RESULT_COLOURS = {"failed": "red", "unfinished": "yellow"}
_DIRECTION_BASES = {
    "--as": "as given",
    "header": "by its header",
    "arguments": "by the tool's arguments",
    "output": "by the tool's output",
    "command line": "by the echoed command line",
    "assumed": "assumed",
}
_BASES = {
    "debug": "Times are those at which units took and freed their slots.",
    "report": "Times are the report's, which leave out parsing and fetching outputs.",
    "output": "Times are those of the tool's lines; an overlap in hooks or init cannot be seen.",
    "starts": "The log shows only the order of starts; an overlap cannot be seen.",
}


def render_check(check: Check, format: Format, tree: Tree, paint: Painter) -> str:
    match format:
        case "text":
            return _text(check, paint)
        case "json":
            return render_json(_data(check))
        case "junit":
            return render_junit("tgdag check", _suites(check))
        case "markdown":
            return _markdown(check)
        case "github":
            return _annotations(check, tree)


def _text(check: Check, paint: Painter) -> str:
    blocks = [block for run in check.runs for block in _run(run, paint)]
    if len(check.runs) > 1:
        tally = ", ".join(run.verdict for run in check.runs)
        blocks.append([f"{_painted(check.verdict, paint)} {len(check.runs):,} runs ({tally})"])
    return lines(paragraphs(*blocks))


def _painted(verdict: str, paint: Painter) -> str:
    return paint(f"{verdict}:", "bold", _VERDICT_COLOURS[verdict])


def run_title(run: Run) -> str:
    """The files, and the line of the header where the run is not the first thing in them."""
    line = run.header.line if run.header and len(run.files) == 1 else 0
    return some(run.files, 3) + (f":{line}" if line > 1 else "")


def describe(run: Run) -> str:
    """`destroy, reverse (by its header), pretty format`."""
    if run.form is None:
        return "no Terragrunt records"
    direction, format = run.direction, run.form.format
    way = "reverse" if direction.reverse else "forward"
    parts = [
        direction.verb,
        f"{way} ({_DIRECTION_BASES[direction.basis]})",
        format if format.endswith("report") else f"{format} format",
        f"run from {run.root}" if run.root != "." else None,
    ]
    return ", ".join(filter(None, parts))


def conclusion(checked: CheckedRun) -> str:
    """How many edges were out of order, in order and not checked."""
    respected, violated, unchecked = map(len, checked.edges)
    if not respected + violated + unchecked:
        return "there are no edges to check"
    counts = [f"{counted(violated, 'edge')} out of order"] if violated else []
    counts.append(
        f"{respected:,} in order" if violated else f"{counted(respected, 'edge')} in order"
    )
    return ", ".join([*counts, f"{unchecked:,} not checked"])


def _run(checked: CheckedRun, paint: Painter) -> list[list[str]]:
    run = checked.run
    title = f"{paint(run_title(run) + ':', 'bold')} {paint(describe(run))}"
    notes = [paint(_BASES[run.basis], "dim")] if run.basis in _BASES else []
    if checked.edges.unchecked and run.spans:
        edges = [" -> ".join(checked.ends(link)) for link in checked.edges.unchecked]
        notes.append(paint(f"Not checked: {some(edges)}", "dim"))
    return [
        [title],
        _units(checked, paint),
        _replay(checked, checked.replay, paint) if checked.replay else [],
        [*notes, f"{_painted(checked.verdict, paint)} {conclusion(checked)}"],
    ]


def _units(checked: CheckedRun, paint: Painter) -> list[str]:
    run = checked.run
    if not run.spans:
        return []
    turns = checked.replay.schedule.turns if checked.replay else ()
    predicted = {turn.name: (number, turn) for number, turn in enumerate(turns, 1)}
    timing = ("START", "END", "PREDICTED #", "START", "END") if turns else ()
    rows = [headings(paint, "#", "UNIT", "RESULT", *timing)]
    numbers = {path: str(number) for number, path in enumerate(run.spans, 1)}
    for path in numbers | run.units:
        result = run.units[path].result
        times = [""] * len(timing)
        if path in predicted:
            number, turn = predicted[path]
            seen, foreseen = run.seconds[path], (turn.start, turn.end)
            times = [*map(duration, seen), str(number), *map(duration, foreseen)]
        style = [_RESULT_COLOURS[result]] if result in _RESULT_COLOURS else []
        rows.append([numbers.get(path, ""), paint(path), paint(result, *style), *times])
    return table(rows, right=(0, 3, 4, 5, 6, 7))


def replay_rows(checked: CheckedRun, replay: Replay) -> list[tuple[str, str, str]]:
    """(measure, observed, predicted)."""
    predicted = replay.schedule
    peak = len(checked.peak.nodes) if checked.peak else 0
    idle = (duration(replay.idle(total)) for total in (replay.makespan, predicted.makespan))
    return [
        ("Total time", duration(replay.makespan), duration(predicted.makespan)),
        ("Peak concurrency", str(peak), str(predicted.peak)),
        ("Idle slot time", next(idle), next(idle)),
    ]


def start_order(checked: CheckedRun, replay: Replay) -> str:
    slots = f"parallelism {replay.schedule.rules.parallelism}"
    replayed = f"Replayed at {slots}{' (the peak seen)' if replay.assumed_parallelism else ''}"
    if replay.out_of_turn:
        return f"{replayed}: {some(replay.out_of_turn)} started sooner than predicted."
    if not checked.run.pool:
        return f"{replayed}; before Terragrunt 0.89 that is one of several possible orders."
    return f"{replayed}: same start order, but for units that start together."


def _replay(checked: CheckedRun, replay: Replay, paint: Painter) -> list[str]:
    rows = [headings(paint, "", "OBSERVED", "PREDICTED"), *replay_rows(checked, replay)]
    return [*table(rows, right=(1, 2)), paint(start_order(checked, replay))]


def _data(check: Check) -> dict[str, object]:
    return {
        "verdict": check.verdict,
        "runs": [_run_data(run) for run in check.runs],
        "findings": findings_data(check.findings),
    }


def _run_data(checked: CheckedRun) -> dict[str, object]:
    run, edges = checked.run, checked.edges
    return {
        "verdict": checked.verdict,
        "files": list(run.files),
        "format": run.form.format if run.form else None,
        "evidence": run.basis,
        "command": run.direction.verb,
        "direction": "reverse" if run.direction.reverse else "forward",
        "direction_from": run.direction.basis,
        "root": run.root,
        "violations": [_violation_data(violation) for violation in checked.violations],
        "edges_checked": len(edges.respected) + len(edges.violated),
        "edges_unchecked": [
            dict(zip(("dependent", "dependency"), checked.ends(link), strict=True))
            for link in edges.unchecked
        ],
        "order": list(run.spans),
        "units": [_unit_data(checked, path) for path in {**run.spans, **run.units}],
        "parallelism": checked.parallelism,
        "peak_concurrency": len(checked.peak.nodes) if checked.peak else None,
        "makespan": checked.replay.makespan if checked.replay else None,
        "idle": checked.replay.idle(checked.replay.makespan) if checked.replay else None,
        "replay": _replay_data(checked.replay) if checked.replay else None,
    }


def _violation_data(violation: Violation) -> dict[str, object]:
    def line(record: Record) -> dict[str, object]:
        return {"file": record.file, "line": record.line, "text": quote(record)}

    return {
        "dependent": violation.dependent,
        "dependency": violation.dependency,
        "file": violation.location.file,
        "line": violation.location.line,
        "started": line(violation.started),
        "still_running": line(violation.still_running),
    }


def _unit_data(checked: CheckedRun, path: str) -> dict[str, object]:
    run = checked.run
    start, end = run.seconds[path] if run.timed and path in run.seconds else (None, None)
    return {
        "path": path,
        "result": run.units[path].result,
        "start": start,
        "end": end,
        "in_tree": path not in run.strangers,
    }


def _replay_data(replay: Replay) -> dict[str, object]:
    predicted = replay.schedule
    return {
        "parallelism": predicted.rules.parallelism,
        "order": predicted.order,
        "out_of_turn": list(replay.out_of_turn),
        "makespan": predicted.makespan,
        "peak_concurrency": predicted.peak,
        "idle": replay.idle(predicted.makespan),
        "units": [
            {"path": turn.name, "start": turn.start, "end": turn.end, "slot": turn.slot}
            for turn in predicted.turns
        ],
    }


def _suites(check: Check) -> list[Suite]:
    """A suite for each run with a case for each edge, and one for every other finding."""
    suites = [Suite(run_title(run.run), list(_edge_cases(run))) for run in check.runs]
    others = _besides_violations(check)
    return [*suites, Suite("findings", [*map(finding_case, others)])] if others else suites


def _besides_violations(check: Check) -> list[Finding]:
    return [finding for finding in check.findings if finding.rule != "order-violation"]


def _edge_cases(checked: CheckedRun) -> Iterator[Case]:
    title = run_title(checked.run)
    for violation in checked.violations:
        finding = order_violation(checked.run, violation)
        name = f"{violation.dependent} -> {violation.dependency}"
        text = render_finding(finding)
        yield Case(title, name, "failure", finding.message, text, violation.location.file)
    for link in checked.edges.respected:
        yield Case(title, " -> ".join(checked.ends(link)))
    for link in checked.edges.unchecked:
        message = "the log does not place both units in time"
        yield Case(title, " -> ".join(checked.ends(link)), "skipped", message)


def _markdown(check: Check) -> str:
    sections = [Section([f"## tgdag check: {check.verdict}"])]
    for checked in check.runs:
        sections += _run_sections(checked)
    if others := _besides_violations(check):
        sections.append(markdown.findings_table(others))
    return markdown.render_document(sections)


def _run_sections(checked: CheckedRun) -> Iterator[Section]:
    run = checked.run
    summary = f"**{checked.verdict}**: {conclusion(checked)}. Run: {escape(describe(run))}."
    findings = [order_violation(run, violation) for violation in checked.violations]
    rows = [
        f"\n{escape(finding.message)} ({code(str(finding.location))})\n\n"
        + markdown.fenced(finding.details)
        for finding in findings
    ]
    yield Section([f"### {code(run_title(run))}", "", summary], rows, "violation")
    if replay := checked.replay:
        columns = ("", "Observed", "Predicted")
        yield markdown.table(columns, replay_rows(checked, replay), right=(1, 2))
        yield Section([escape(start_order(checked, replay))])


def _annotations(check: Check, tree: Tree) -> str:
    """A log is no file of the repository, so its place goes into the message."""
    logs = {file for checked in check.runs for file in checked.run.files}
    findings = [
        replace(finding, location=None, message=f"{finding.location}: {finding.message}")
        if finding.location and finding.location.file in logs
        else finding
        for finding in check.findings
    ]
    return render_annotations(findings, paths.relative(tree.root, tree.checkout))
