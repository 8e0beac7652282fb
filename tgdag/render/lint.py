"""A lint report as text, JSON data and JUnit suites, and the help for a rule."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from tgdag.base.diagnostics import Finding, counted
from tgdag.linting.report import Report
from tgdag.linting.rule import Rule
from tgdag.linting.settings import Settings
from tgdag.render.formats.diagnostic import render_finding
from tgdag.render.formats.json import findings_data
from tgdag.render.formats.junit import Case, Suite, finding_case
from tgdag.render.formats.terminal import PLAIN, Painter, lines, table

_PER_RULE = 5
_DETAILS = 30
_WIDTH = 80


def render_report(report: Report, paint: Painter = PLAIN, *, everything: bool = False) -> str:
    """Every error, and unless `everything` is asked for, the first few findings of other rules."""
    parts = []
    for (severity, rule), group in groupby(report.findings, lambda f: (f.severity, f.rule)):
        findings = list(group)
        shown = findings if everything or severity == "error" else findings[:_PER_RULE]
        parts += [render_finding(f if everything else _abridged(f), paint) for f in shown]
        if rest := len(findings) - len(shown):
            remark = f"... and {counted(rest, f'more {rule} {severity}')} (--all shows them)"
            parts.append(lines([paint(remark, "dim")]))
    if everything and report.unjudged:
        parts.append(lines(map(paint, _unjudged(report))))
    return "\n".join([*parts, lines(summary(report))])


def _abridged(finding: Finding) -> Finding:
    if (rest := len(finding.details) - _DETAILS) <= 0:
        return finding
    remark = f"... and {counted(rest, 'more line')} (--all shows them)"
    return replace(finding, details=(*finding.details[:_DETAILS], remark))


def _unjudged(report: Report) -> Iterable[str]:
    yield "Not judged in full:"
    for unit, reasons in report.unjudged.items():
        for reason in dict.fromkeys(reasons.values()):
            rules = ", ".join(rule for rule in reasons if reasons[rule] == reason)
            yield f"  {unit}: {reason} [{rules}]"


def summary(report: Report) -> list[str]:
    counts = Counter(finding.severity for finding in report.findings)
    found = ", ".join(counted(count, severity) for severity, count in counts.items())
    aside = {"suppressed": report.suppressed, "in the baseline": report.in_baseline}
    rest = ", ".join(f"{count:,} {wording}" for wording, count in aside.items() if count)
    head = f"{found or 'No findings'} in {counted(len(report.units), 'unit')}"
    rows = [f"{head} ({rest})." if rest else f"{head}."]
    if report.unjudged:
        units = counted(len(report.unjudged), "unit")
        rows.append(f"Some rules could not judge {units}; --all says why.")
    if report.gaps:
        rows.append(f"The graph is incomplete ({', '.join(report.gaps)}), so there may be more.")
    return rows


def report_data(report: Report) -> dict[str, object]:
    counts = Counter(finding.severity for finding in report.findings)
    return {
        "findings": findings_data(report.findings),
        "summary": {
            "units": len(report.units),
            "errors": counts["error"],
            "warnings": counts["warning"],
            "notes": counts["note"],
            "suppressed": report.suppressed,
            "in_baseline": report.in_baseline,
            "unjudged": len(report.unjudged),
            "incomplete": bool(report.gaps),
        },
        "unjudged": [
            {"unit": unit, "rule": rule, "reason": reason}
            for unit, reasons in report.unjudged.items()
            for rule, reason in reasons.items()
        ],
    }


def report_suites(report: Report, settings: Settings) -> list[Suite]:
    """A suite for each rule. A finding fails where it would fail the command."""
    by_rule: dict[str, list[Finding]] = {rule.name: [] for rule in report.rules}
    for finding in report.findings:
        by_rule.setdefault(finding.rule, []).append(finding)
    return [
        Suite(rule, [_case(found, settings) for found in findings] or [Case(rule, "no findings")])
        for rule, findings in by_rule.items()
    ]


def _case(finding: Finding, settings: Settings) -> Case:
    fails = settings.fails(finding.severity)
    return finding_case(finding)._replace(outcome="failure" if fails else "passed")


def render_rules(rules: Iterable[Rule]) -> str:
    return lines(table((rule.name, rule.severity, rule.summary) for rule in rules))


def render_explanation(rule: Rule, paint: Painter = PLAIN) -> str:
    rows = [f"{paint(rule.name, 'bold')} ({rule.severity})", *_wrapped(rule.summary)]
    for title, text in (("Why it matters", rule.why), ("The fix", rule.fix)):
        rows += ["", paint(title, "bold"), *_wrapped(text)]
    return lines(rows)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(
        text, _WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
    )
