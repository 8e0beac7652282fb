"""A check for machines and pull requests: JSON, JUnit and Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from tgdag.base.diagnostics import Finding
from tgdag.render.check import conclusion, describe, replay_rows, run_title, start_order
from tgdag.render.formats import markdown
from tgdag.render.formats.diagnostic import render_finding
from tgdag.render.formats.json import findings_data
from tgdag.render.formats.junit import Case, Suite, finding_case
from tgdag.render.formats.markdown import Section, code, escape
from tgdag.runlog.check import Check, CheckedRun
from tgdag.runlog.findings import Violation, order_violation, quote
from tgdag.runlog.records import Record
from tgdag.runlog.replay import Replay


def check_data(check: Check) -> dict[str, object]:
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


def check_suites(check: Check) -> list[Suite]:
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


def render_check_markdown(check: Check) -> str:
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
