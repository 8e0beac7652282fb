"""Findings as a compiler would word them."""

from __future__ import annotations

import re

from tgdag.base.diagnostics import Finding, Location, counted, some
from tgdag.render.formats.terminal import PLAIN, Painter, lines, printable, width

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_EXCERPT = 160
_CREDENTIALS = re.compile(r"(?<=://)(?!git@)[^\s/@\"]{1,500}(?=@)")


def render_finding(finding: Finding, paint: Painter = PLAIN) -> str:
    colour = _COLOURS[finding.severity]
    head = f"{paint(finding.severity + ':', 'bold', colour)} {paint(finding.message)}"
    if finding.rule != "bad-input":
        head += " " + paint(f"[{finding.rule}]", "dim")
    rows = [head]
    if place := finding.location:
        column = f":{place.column}" if place.column else ""
        rows = [f"{paint(f'{place}{column}:', 'bold')} {head}", *_excerpt(place, colour, paint)]
    rows += [f"  {paint(detail)}" for detail in finding.details]
    if finding.other_units:
        units = [unit for unit in (finding.unit, *finding.other_units) if unit is not None]
        rows.append(f"  in {counted(len(units), 'unit')}: {paint(some(units, 3))}")
    if finding.help:
        rows.append(f"  {paint('help:', 'bold')} {paint(finding.help)}")
    return lines(rows)


def _excerpt(place: Location, colour: str, paint: Painter) -> list[str]:
    if not place.text.strip():
        return []
    text = _CREDENTIALS.sub(lambda found: "*" * len(found[0]), place.text.replace("\t", " "))
    first = max(place.column - 1, 0)
    skipped = max(0, first - _EXCERPT // 2) if len(text) > _EXCERPT else 0
    text, first = text[skipped : skipped + _EXCERPT], first - skipped
    number = str(place.line or "")
    rows = [f"  {paint(f'{number} |', 'dim')} {paint(text)}"]
    if place.column:
        indent = " " * width(printable(text[:first]))
        marked = printable(text[first : max(place.end_column - 1 - skipped, first)])
        gutter = paint(f"{' ' * len(number)} |", "dim")
        rows.append(f"  {gutter} {indent}{paint('^' * max(width(marked), 1), colour)}")
    return rows
