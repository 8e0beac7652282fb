"""The output of `check`: the outcome and the verdict, what broke, then each run and its replay."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import islice
from typing import Literal

from tgdag.base import paths
from tgdag.base.diagnostics import Exit, Finding, Location, counted, some
from tgdag.render.formats import markdown
from tgdag.render.formats.diagnostic import render_finding
from tgdag.render.formats.github import render_annotations
from tgdag.render.formats.json import findings_data, render_json
from tgdag.render.formats.junit import Case, Suite, finding_case, render_junit
from tgdag.render.formats.markdown import Section, code, escape
from tgdag.render.formats.terminal import PLAIN, Painter, duration, lines, table
from tgdag.render.outcome import (
    NO_ERROR,
    Trouble,
    against_prediction,
    counts,
    idle_reasons,
    names,
    run_summary,
    summary,
    troubles,
)
from tgdag.render.timing import headings, indented, paragraphs
from tgdag.runlog.check import Check
from tgdag.runlog.expected import Comparison
from tgdag.runlog.findings import Violation, order_violation, quote
from tgdag.runlog.order import CheckedRun
from tgdag.runlog.records import Record
from tgdag.runlog.replay import Replay
from tgdag.runlog.runs import Run
from tgdag.units.tree import Tree

Format = Literal["text", "json", "junit", "github", "markdown", "filters"]

_VERDICT_COLOURS = {"ok": "green", "violation": "red", "inconclusive": "yellow"}
_STATUS_COLOURS = {"succeeded": "green", "failed": "red"}
_RESULT_COLOURS = {"failed": "red", "unfinished": "yellow"}
_DIRECTION_BASES = {
    "--as": "as given",
    "header": "by its header",
    "arguments": "by the tool's arguments",
    "output": "by the tool's output",
    "command line": "by the echoed command line",
    "assumed": "assumed",
}
_LOST_ORDERS = {
    "indirect-inversion": "it was lost across a unit that did not run",
    "destroyed-forward": "saved destroy plans were applied forward",
}
_BASES = {
    "debug": "Times are those at which units took and freed their slots.",
    "report": "Times are the report's, which leave out parsing and fetching outputs.",
    "output": "Times are those of the tool's lines; an overlap that leaves no line cannot be seen.",
    "starts": "The log shows only the order of starts; an overlap cannot be seen.",
}


def render_check(
    check: Check, format: Format, tree: Tree, paint: Painter, *, verbose: bool = False
) -> str:
    match format:
        case "text":
            return _text(check, paint, verbose=verbose)
        case "json":
            return render_json(_data(check))
        case "junit":
            return _junit(check, tree)
        case "markdown":
            return _markdown(check, verbose=verbose)
        case "github":
            return _annotations(check, tree)
        case "filters":
            return lines(check.again.filters)


def headline(check: Check) -> str:
    """The outcome of the run beside the verdict on its order."""
    return f"{summary(check)}. {_order(check.verdict, check.runs)}"


def _order(verdict: str, runs: Sequence[CheckedRun]) -> str:
    limited = verdict == "ok" and any(x.edges.respected and not x.run.has_spans for x in runs)
    gaps = "" if all(run.complete for run in runs) else " The graph may lack edges."
    warned = {each.rule for run in runs for each in run.findings if each.severity != "note"}
    buts = ["overlap could not be seen"] * limited + [
        y for x, y in _LOST_ORDERS.items() if x in warned
    ]
    but = f", {'but' if verdict == 'ok' else 'and'} {' and '.join(buts)}" * bool(buts)
    by_header = all(x.run.dialect.tree and not x.run.has_tree for x in runs)
    return f"Order{' (by the header of the log)' * by_header}: {verdict}{but}.{gaps}"


def run_headline(checked: CheckedRun) -> str:
    return f"{run_summary(checked)}. {_order(checked.verdict, [checked])}"


def remarks(check: Check, format: Format) -> list[Finding]:
    """For stderr: failed units as one finding, and what the selection lacks where one is given."""
    failed = [finding for finding in check.findings if _is_told(finding)]
    units = list(dict.fromkeys(finding.unit or "" for finding in failed))
    if len(units) > 1:
        message = f"{counted(len(units), 'unit')} failed: {some(units)}"
        failed = [Finding(failed[0].rule, failed[0].severity, message)]
    others = (finding for finding in check.findings if not _is_told(finding))
    return [
        *others,
        *failed,
        *(map(_for_a_script, check.again.findings) if format == "filters" else ()),
        *(check.again.findings if format == "text" and check.again.units else ()),
        *(check.again.remarks if format == "text" else ()),
    ]


def _for_a_script(finding: Finding) -> Finding:
    """Nobody reads a warning beside a filters file, so one that may lack a unit is exit 3."""
    lacks = finding.rule == "outcome-unknown"
    return replace(finding, severity="error", exit=Exit.UNDECIDED) if lacks else finding


def render_brief(check: Check, told: Mapping[str, str], paint: Painter) -> str:
    """The text without its tables, and without the errors that have been `told` for each unit."""
    return _text(check, paint, told=told)


def _text(
    check: Check, paint: Painter, *, told: Mapping[str, str] | None = None, verbose: bool = False
) -> str:
    outcome = paint(f"{summary(check)}.", "bold", _STATUS_COLOURS.get(check.status, "yellow"))
    order = paint(_order(check.verdict, check.runs), "bold", _VERDICT_COLOURS[check.verdict])
    blocks, several = [[f"{outcome} {order}"]], len(check.runs) > 1
    if check.comparison:
        first, *rest = map(paint, against_prediction(check.comparison))
        blocks.append([first, *indented(rest)])
    for checked in check.runs:
        run = checked.run
        if several:
            blocks.append([f"{paint(run_title(run) + ':', 'bold')} {paint(run_headline(checked))}"])
        blocks += [_trouble(each, told or {}, paint) for each in troubles(checked.outcome)]
        if verbose:
            blocks.append([f"{paint(run_title(run) + ':', 'bold')} {paint(describe(run))}"])
        blocks.append(_units(checked, paint, verbose=verbose) if told is None else [])
        blocks.append(_replay(checked, checked.replay, paint) if checked.replay and verbose else [])
        notes = [*([basis_note(run)] if verbose else _limits(checked)), _not_checked(checked)]
        verdict = f"{_painted(checked.verdict, paint)} {conclusion(checked)}"
        blocks.append([*(paint(note, "dim") for note in notes if note), verdict])
    if several:
        tally = ", ".join(run.verdict for run in check.runs)
        blocks.append([f"{_painted(check.verdict, paint)} {len(check.runs):,} runs ({tally})"])
    if line := check.again.command_line:
        blocks.append([paint(to_run(check), "bold"), *indented([paint(line)])])
    return lines(paragraphs(*blocks))


def _trouble(trouble: Trouble, told: Mapping[str, str], paint: Painter) -> list[str]:
    title = paint(trouble.title, "bold", "red" if trouble.error else "yellow")
    shown = {row for path in trouble.units for row in told.get(path, "").split("\n")}
    rows = [f"| {paint(row)}" for row in trouble.error if row not in shown]
    above = " (its error is above)" * (len(rows) < len(trouble.error))
    blocked = [paint(f"Blocked: {names(trouble.blocked)}")] if trouble.blocked else []
    return [title + above, *indented([*rows, *blocked])]


def to_run(check: Check) -> str:
    again = check.again
    where = f", from {again.directory}" * (again.directory != ".")
    unless = ", if the run had no wrapper and no other variables or arguments" * (not again.exact)
    return f"To run what is left ({counted(len(again.units), 'unit')}){where}{unless}:"


def _painted(verdict: str, paint: Painter) -> str:
    return paint(f"{verdict}:", "bold", _VERDICT_COLOURS[verdict])


def run_title(run: Run) -> str:
    """The files, and the line of the header where the run is not the first thing in them."""
    line = run.header.line if run.header and len(run.files) == 1 else 0
    return some(run.files, 3) + (f":{line}" if line > 1 else "")


def describe(run: Run) -> str:
    """`destroy, reverse (by its header), pretty format`."""
    if run.form is None:
        return "no lines of any unit"
    direction, format = run.direction, run.form.format
    way = "reverse" if direction.reverse else "forward"
    parts = [
        direction.verb,
        f"{way} ({_DIRECTION_BASES[direction.basis]})",
        format if run.form.is_report else f"{format} format",
        f"Terragrunt {run.dialect.releases}" if run.header else None,
        f"run from {run.root}" if run.root != "." else None,
    ]
    return ", ".join(filter(None, parts))


def basis_note(run: Run) -> str:
    coarse = run.timed and run.form and run.form.tick >= 1
    seconds = " They are in whole seconds, so an overlap within one second cannot be seen."
    reverse = run.basis == "output" and run.direction.reverse
    fetch = " Nor can one that shows only in an init, since a dependent's fetch prints the same."
    return _BASES.get(run.basis, "") + (fetch if reverse else "") + (seconds if coarse else "")


def _limits(checked: CheckedRun) -> Iterator[str]:
    """Those of the evidence that could have changed this very verdict."""
    run, in_order = checked.run, checked.edges.respected if checked.verdict == "ok" else ()
    if not run.timed or not run.form:
        return
    gaps = (run.spans[x.waiter].start == run.spans[x.blocker].end for x in in_order)
    if run.form.tick >= 1 and any(gaps):
        yield "Times are in whole seconds, so an overlap within one second cannot be seen."
    for waiter, blocker in in_order if run.basis == "output" and run.direction.reverse else ():
        setup = run.units[waiter].trail.first("setup")
        if setup and run.moment(setup) < run.spans[blocker].end:
            yield f"An early init of {waiter} does not count: a dependent's fetch prints the same."
            return


def _not_checked(checked: CheckedRun) -> str:
    moot = not checked.run.spans or (checked.verdict == "ok" and not checked.edges.respected)
    unchecked = () if moot else checked.edges.unchecked
    edges = [" -> ".join(checked.run.ends(link)) for link in islice(unchecked, 5)]
    rest = len(unchecked) - len(edges)
    return f"Not checked: {', '.join(edges)}{f' and {rest:,} more' * bool(rest)}" * bool(edges)


def conclusion(checked: CheckedRun) -> str:
    """How many edges were out of order, in order and not checked."""
    respected, violated, unchecked = map(len, checked.edges)
    if checked.verdict == "ok" and not respected:
        return "no unit that ran had to wait for another"
    if not respected + violated + unchecked:
        return "no edge was checked"
    counts = [f"{counted(violated, 'edge')} out of order"] if violated else []
    counts.append(
        f"{respected:,} in order" if violated else f"{counted(respected, 'edge')} in order"
    )
    limit = "; overlap could not be seen" * (checked.run.basis == "starts")
    return ", ".join([*counts, f"{unchecked:,} not checked"]) + limit


def _units(checked: CheckedRun, paint: Painter, *, verbose: bool) -> list[str]:
    run = checked.run
    if not run.spans:
        return []
    turns = checked.replay.schedule.turns if checked.replay and verbose else ()
    predicted = {turn.name: (number, turn) for number, turn in enumerate(turns, 1)}
    timing = ["START", "END"] * run.timed + ["REPLAY #", "START", "END"] * bool(turns)
    rows = [headings(paint, "#", "UNIT", "RESULT", *timing)]
    numbers = {path: str(number) for number, path in enumerate(run.spans, 1)}
    for path in numbers | run.units:
        result = run.units[path].result
        times = [*map(duration, run.seconds.get(path, ()) if run.timed else ())]
        if path in predicted:
            number, turn = predicted[path]
            times += [str(number), duration(turn.start), duration(turn.end)]
        style = [_RESULT_COLOURS[result]] if result in _RESULT_COLOURS else []
        times += [""] * (len(timing) - len(times))
        rows.append([numbers.get(path, ""), paint(path), paint(result, *style), *times])
    return table(rows, right=(0, 3, 4, 5, 6, 7))


def replay_rows(checked: CheckedRun, replay: Replay) -> list[tuple[str, str, str]]:
    """(measure, observed, replayed)."""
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
        return f"{replayed}: {some(replay.out_of_turn)} started sooner than in the replay."
    if not checked.run.dialect.pool:
        return f"{replayed}; before Terragrunt 0.89 that is one of several possible orders."
    return f"{replayed}: same start order, but for units that start together."


def _replay(checked: CheckedRun, replay: Replay, paint: Painter) -> list[str]:
    rows = [headings(paint, "", "OBSERVED", "REPLAY"), *replay_rows(checked, replay)]
    return [*table(rows, right=(1, 2)), paint(start_order(checked, replay))]


def _data(check: Check) -> dict[str, object]:
    return {
        "verdict": check.verdict,
        "outcome": check.status,
        "runs": [_run_data(run) for run in check.runs],
        "again": {
            "command": check.again.command,
            "units": list(check.again.units),
            "bridges": list(check.again.bridges),
            "filters": check.again.filters,
            "command_line": check.again.command_line,
            "findings": findings_data([*check.again.findings, *check.again.remarks]),
        },
        "expect": _comparison_data(check.comparison) if check.comparison else None,
        "recorded": list(check.recorded),
        "findings": findings_data(check.findings),
    }


def _comparison_data(comparison: Comparison) -> dict[str, object]:
    pairs = comparison.out_of_order
    return {
        "holds": comparison.holds,
        "unexpected": list(comparison.unexpected),
        "missing": list(comparison.missing),
        "out_of_order": None if pairs is None else [{"path": a, "before": b} for a, b in pairs],
        "predicted": comparison.expected.makespan,
        "observed": comparison.makespan,
        "error": comparison.error,
    }


def _run_data(checked: CheckedRun) -> dict[str, object]:
    run, edges = checked.run, checked.edges
    return {
        "verdict": checked.verdict,
        "outcome": checked.outcome.status,
        "counts": {key.replace(" ", "_"): n for key, n in counts(checked.outcome).items()},
        "failures": [asdict(failure) for failure in checked.failures],
        "errors": list(checked.outcome.errors),
        "stopped": checked.outcome.stopped,
        "seconds": checked.outcome.seconds,
        "changes": checked.outcome.changes,
        "drifted": list(checked.outcome.drifted),
        "unfinished": list(checked.outcome.unfinished),
        "never_reached": list(checked.outcome.never_reached),
        "slow": [asdict(unit) for unit in checked.slow],
        "flaky": [asdict(unit) for unit in checked.flaky],
        "files": list(run.files),
        "format": run.form.format if run.form else None,
        "evidence": run.basis,
        "overlap_visible": run.has_spans,
        "command": run.direction.verb,
        "direction": "reverse" if run.direction.reverse else "forward",
        "direction_from": run.direction.basis,
        "root": run.root,
        "violations": [_violation_data(violation) for violation in checked.violations],
        "edges_checked": len(edges.respected) + len(edges.violated),
        "edges_unchecked": [
            dict(zip(("dependent", "dependency"), checked.run.ends(link), strict=True))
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


def _junit(check: Check, tree: Tree) -> str:
    logs = {file for checked in check.runs for file in checked.run.files}
    return render_junit(
        "tgdag check", _suites(check), lambda x: x if x in logs else tree.from_checkout(x)
    )


def _suites(check: Check) -> list[Suite]:
    """For each run, a suite with a case for each unit and one with a case for each edge."""
    suites = []
    for checked in check.runs:
        title = run_title(checked.run)
        suites.append(Suite(f"{title}: units", list(_unit_cases(checked))))
        suites.append(Suite(title, list(_edge_cases(checked))))
    others = _besides_violations(check)
    return [*suites, Suite("findings", [*map(finding_case, others)])] if others else suites


def _unit_cases(checked: CheckedRun) -> Iterator[Case]:
    run, outcome = checked.run, checked.outcome
    title = f"{run_title(run)}: units"

    def case(path: str) -> Case:
        start, end = run.seconds.get(path, (0.0, 0.0))
        return Case(title, path, seconds=end - start if run.timed else None)

    for failure in outcome.failures:
        rows = (failure.error or NO_ERROR).split("\n")
        text = "\n".join(rows + [f"Blocked: {names(failure.blocked)}"] * bool(failure.blocked))
        yield case(failure.path)._replace(outcome="failure", message=rows[0], text=text)
    for text in outcome.errors:
        yield Case(title, "Terragrunt", "error", text.partition("\n")[0], text)
    for path in outcome.unfinished:
        yield case(path)._replace(outcome="error", message="it never finished")
    idle = idle_reasons(outcome)
    idle |= {path: "excluded" for path, unit in run.units.items() if unit.result == "excluded"}
    for path, message in idle.items():
        yield case(path)._replace(outcome="skipped", message=message)
    yield from map(case, outcome.succeeded)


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
        yield Case(title, " -> ".join(checked.run.ends(link)))
    for link in checked.edges.unchecked:
        message = "the log does not place both units in time"
        yield Case(title, " -> ".join(checked.run.ends(link)), "skipped", message)


def _markdown(check: Check, *, verbose: bool) -> str:
    """The replays come last, so that they are the first to be cut."""
    status = f", run {check.status}" if check.status in ("failed", "unfinished") else ""
    status += ", prediction broken" if check.comparison and not check.comparison.holds else ""
    sections = [Section([f"## tgdag check: {check.verdict}{status}", "", headline(check)])]
    if check.comparison:
        sections.append(
            Section([f"- {escape(row)}" for row in against_prediction(check.comparison)])
        )
    for checked in sorted(check.runs, key=lambda each: not (each.outcome.left or each.violations)):
        sections += _run_sections(checked, alone=len(check.runs) == 1, verbose=verbose)
    if (again := check.again).units:
        rows = [markdown.fenced([again.command_line], "sh")] if again.command_line else []
        rows += [f"\n{escape(finding.message)}" for finding in (*again.findings, *again.remarks)]
        sections.append(Section([to_run(check), ""] if again.command_line else [], rows, "line"))
    if others := [each for each in _besides_violations(check) if not _is_told(each)]:
        sections.append(markdown.findings_table(others))
        sections += markdown.details(each for each in others if each.severity == "error")
    for checked in check.runs if verbose else ():
        if replay := checked.replay:
            title = f"Replay of {code(run_title(checked.run))}"
            columns = ("", "Observed", "Replay")
            figures = markdown.table(
                columns, replay_rows(checked, replay), right=(1, 2), title=title
            )
            sections.append(figures._replace(foot=["", escape(start_order(checked, replay))]))
    return markdown.render_document(sections)


def _is_told(finding: Finding) -> bool:
    """Whether the account of what broke says it already."""
    return finding.rule == "failed-unit"


def _markdown_trouble(trouble: Trouble) -> str:
    parts = [f"**{trouble.label}:** {some([*map(code, trouble.units)], 10)}"]
    parts += [markdown.fenced(trouble.error)] if trouble.error else []
    parts += [f"Blocked: {some([*map(code, trouble.blocked)], 10)}"] if trouble.blocked else []
    return "\n" + "\n\n".join(parts)


def _run_sections(checked: CheckedRun, *, alone: bool, verbose: bool) -> Iterator[Section]:
    run = checked.run
    verdict = f"**{checked.verdict}**: {conclusion(checked)}."
    verdict += "".join(f" {escape(x)}" for x in _limits(checked))
    verdict += f" Run: {escape(describe(run))}." * verbose
    findings = [order_violation(run, violation) for violation in checked.violations]
    rows = [
        f"\n{escape(finding.message)} ({code(str(finding.location))})\n\n"
        + markdown.fenced(finding.details)
        for finding in findings
    ]
    head = [f"### {code(run_title(run))}", *([] if alone else ["", run_headline(checked)])]
    yield Section(head, [*map(_markdown_trouble, troubles(checked.outcome))], "failure")
    yield Section([verdict], rows, "violation")


def _annotations(check: Check, tree: Tree) -> str:
    """A log is no file of the repository, so its place goes into the message."""
    logs = {file for checked in check.runs for file in checked.run.files}
    findings = [
        replace(finding, location=None, message=f"{finding.location}: {finding.message}")
        if finding.location and finding.location.file in logs
        else finding
        for finding in check.findings
        if not _is_told(finding)
    ]
    strict = any(_is_told(each) and each.severity == "error" for each in check.findings)
    groups = (each for run in check.runs for each in troubles(run.outcome) if each.error)
    failures = [_failure_finding(each, tree, strict=strict) for each in groups]
    facts = against_prediction(check.comparison) if check.comparison else []
    directory = paths.relative(tree.root, tree.checkout)
    # A plain line leads, as it needs none of the few annotations that GitHub shows.
    return lines(map(PLAIN, [headline(check), *facts])) + render_annotations(
        [*failures, *findings], directory
    )


def _failure_finding(trouble: Trouble, tree: Tree, *, strict: bool) -> Finding:
    unit = tree.units.get(trouble.units[0]) if trouble.units else None
    return Finding(
        "failed-unit",
        "error" if strict else "warning",
        trouble.title,
        Location(unit.location.file) if unit else None,
        details=(*trouble.error, *[f"Blocked: {names(trouble.blocked)}"] * bool(trouble.blocked)),
    )
