"""Durations that people write down: a JSON object, or a CSV of two columns."""

from __future__ import annotations

import csv
import io
import json
import posixpath
import re
from collections.abc import Iterator, Sequence

from tgdag import paths, textio
from tgdag.diagnostics import InputError, Location
from tgdag.schedule.durations import Source, is_duration

_SEPARATORS = "\t;,|"
_SEPARATOR_HINT = re.compile(r'\A\s*"?sep=(.)"?[ \t]*\n')
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_PART = rf"({_NUMBER}) ?(ms|h|m|s) ?"
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
# A first row is a heading if it has words where the seconds belong, but not ones for "no value".
_HEADING = re.compile(r"(?i)^(?!(?:nan|inf|null|none|n/?a)$)[^\W\d]")
_LOG_TIME = re.compile(r"[0-9]{2}:[0-9]{2}:[0-9]{2}|\[[0-9]{4}\]")
_OTHER_UNIT = re.compile(r"(?i)(?<![a-z])(ms|milli[a-z]*|mins?|minutes?|hours?)(?![a-z])")
_LOG_KEYS = re.compile(r'"(?:msg|@message)"\s*:\s*"')
_LONGEST_CELL = 64

_Row = tuple[str, object, Location]


def looks_like_table(head: str) -> bool:
    """Tell a table from a log or a report by the start of the file."""
    text = head.lstrip()
    if text.startswith("{"):
        return not _LOG_KEYS.search(text.partition("\n")[0])
    rows = [line for line in text.split("\n", 50)[:50] if _is_row(line)][:3]
    if _SEPARATOR_HINT.match(text):
        return True
    separator = _separator_of(rows)
    return bool(separator and not any(_LOG_TIME.search(row.split(separator)[0]) for row in rows))


def parse_table(text: str, name: str) -> Source:
    """A unit that is listed several times has several samples."""
    rows = _json_rows(text, name) if text.lstrip().startswith("{") else _csv_rows(text, name)
    seconds: dict[str, list[float]] = {}
    for unit, written, place in rows:
        value = _seconds(written) if isinstance(written, str) else written
        if not unit.strip():
            raise InputError("this duration names no unit", place)
        if not is_duration(value):
            raise InputError(
                f"the duration of {unit} is not a number of seconds from 0 up",
                place,
                help="write it like 90, 1.5 or 1m30s",
            )
        seconds.setdefault(_unit_name(unit.strip()), []).append(float(value))
    if not seconds:
        raise InputError("there are no durations in this file", Location(name))
    return Source(seconds, name)


def _unit_name(written: str) -> str:
    """A unit's path as people type it: `./prod/db/`, `prod\\db`, `prod/db/terragrunt.hcl`."""
    path = posixpath.normpath(written.replace("\\", "/"))
    return posixpath.dirname(path) or "." if paths.name(path) == "terragrunt.hcl" else path


def _seconds(text: str) -> float | None:
    """`90`, `1m30s` or `0:01:30`."""
    text = text.strip().lower()
    if len(text) > _LONGEST_CELL:
        return None
    if re.fullmatch(rf"\+?{_NUMBER}(?:e[-+]?[0-9]+)?", text):
        return float(text)
    if re.fullmatch(f"(?:{_PART})+", text):
        return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    if clock := re.fullmatch(rf"([0-9]+):([0-5][0-9]):({_NUMBER})", text):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3])
    return None


def _json_rows(text: str, name: str) -> Iterator[_Row]:
    offset, line = 0, 1
    for unit, value in textio.parse_json(text, name, object_pairs_hook=tuple):
        found = text.find(json.dumps(unit, ensure_ascii=False), offset)
        if found >= 0:
            line, offset = line + text.count("\n", offset, found), found + 1
        for sample in value if isinstance(value, list) and value else [value]:
            yield unit, sample, Location(name, line if found >= 0 else 0)


def _csv_rows(text: str, name: str) -> Iterator[_Row]:
    if hint := _SEPARATOR_HINT.match(text):
        text = "\n" * hint[0].count("\n") + text[hint.end() :]
    lines = [line if _is_row(line) else "" for line in text.split("\n")]
    separator = hint[1] if hint else _separator_of([*filter(None, lines)][:3]) or ","
    first = True
    for number, line in enumerate(lines, 1):
        place = Location(name, number)
        if not (cells := _cells(line, separator)):
            continue
        if first and len(cells) == 2 and _HEADING.search(cells[1]):
            _check_heading(cells[1], place)
        elif len(cells) != 2:
            raise InputError(f"expected a unit and its seconds, with {separator!r} between", place)
        else:
            yield cells[0], _plain_number(cells[1], separator, place), place
        first = False


def _check_heading(heading: str, place: Location) -> None:
    if unit := _OTHER_UNIT.search(heading):
        raise InputError(f"this column is in {unit[1]}, but durations are in seconds", place)


def _plain_number(cell: str, separator: str, place: Location) -> str:
    """A spreadsheet that separates with `;` writes 1,5 for 1.5; others write 1,500 for 1500."""
    cell = re.sub(r"(?<=[0-9])[ '\xa0\u202f](?=[0-9]{3}\b)", "", cell)
    if _GROUPED.fullmatch(cell) and separator != ";":
        if separator != "," and "." not in cell:
            raise InputError(f"cannot tell whether the comma in {cell} is a decimal one", place)
        return cell.replace(",", "")
    if "," in cell and cell.rfind(",") > cell.rfind("."):
        return cell.replace(".", "").replace(",", ".")
    return cell


def _is_row(line: str) -> bool:
    return bool(line.strip(_SEPARATORS + " ")) and not line.lstrip().startswith("#")


def _separator_of(rows: Sequence[str]) -> str | None:
    """The one that splits the first row in two, and gives some row a second cell with a digit."""
    for separator in _SEPARATORS:
        split = [_cells(row, separator) for row in rows]
        numeric = (len(cells) == 2 and re.match(r"[-+.]?[0-9]", cells[1]) for cells in split)
        if split and len(split[0]) == 2 and (any(numeric) or len(split) == 1):
            return separator
    return None


def _cells(line: str, separator: str) -> list[str]:
    """Without the empty columns that a spreadsheet leaves at the end."""
    try:
        row = next(csv.reader(io.StringIO(line), delimiter=separator, skipinitialspace=True), [])
    except (csv.Error, ValueError):
        return [line]
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells
