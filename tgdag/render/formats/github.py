"""Findings as GitHub Actions annotations."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from tgdag.base.diagnostics import Finding, counted, some
from tgdag.render.formats.terminal import lines, printable

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_PER_STEP = 10
"""GitHub shows this many annotations of each level, and drops the others in silence."""


def render_annotations(findings: Iterable[Finding], directory: str = ".") -> str:
    """Errors first. Past GitHub's cap, a level's last annotation lists the findings left over.

    `directory` is the way from the repository's root to where the findings' paths start.
    """
    findings = list(findings)
    rows = []
    for severity, command in _COMMANDS.items():
        group = [finding for finding in findings if finding.severity == severity]
        shown = group if len(group) <= _PER_STEP else group[: _PER_STEP - 1]
        rows += [_annotation(command, finding, directory) for finding in shown]
        if rest := group[len(shown) :]:
            title = f"tgdag: {counted(len(rest), f'more {severity}')}"
            rows.append(_command(command, {"title": title}, map(_in_brief, rest)))
    return lines(rows)


def _annotation(command: str, finding: Finding, directory: str) -> str:
    properties: dict[str, object] = {}
    if place := finding.location:
        properties = {
            "file": posixpath.normpath(posixpath.join(directory, place.file)),
            "line": place.line,
            "col": place.column,
            "endColumn": place.end_column,
        }
    properties["title"] = f"tgdag: {finding.rule}"
    return _command(command, properties, [finding.message, *explanation(finding)])


def explanation(finding: Finding) -> list[str]:
    """What follows a finding's message, as plain lines."""
    rows = list(finding.details)
    if finding.other_units:
        units = [unit for unit in (finding.unit, *finding.other_units) if unit is not None]
        rows.append(f"in {counted(len(units), 'unit')}: {some(units, 3)}")
    return [*rows, f"help: {finding.help}"] if finding.help else rows


def _in_brief(finding: Finding) -> str:
    return f"{finding.location}: {finding.message}" if finding.location else finding.message


def _command(name: str, properties: dict[str, object], message: Iterable[str]) -> str:
    listed = ",".join(
        f"{key}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value
    )
    return f"::{name} {listed}::{'%0A'.join(map(_escape, message))}"


def _escape(text: str) -> str:
    return printable(text).replace("%", "%25")
