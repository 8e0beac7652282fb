"""Durations that people write down: a JSON object, or a CSV of units and seconds."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import NamedTuple

from tgdag.base import textio
from tgdag.base.diagnostics import InputError, Location
from tgdag.base.unit_names import unit_path
from tgdag.runs.durations import Source, is_duration

_SEPARATORS = "\t;,|"
_FIRST_ROWS = 5
_NO_DATA = re.compile(r'(?m)^[ \t]*(?:(?:#|//|```|"?sep=).*|[ \t;,|]+)$')
_UNIT_HEADING = re.compile(r"(?i)(?:unit|path|name|module|dir(?:ectory)?)s?(?:[ _-](?:path|name))?")
_TIME_HEADING = re.compile(
    r"(?i)(?:(?!start|end)\w+[ _-])?(?:sec(?:ond)?s|duration|elapsed|time)(?:[ _(-].*)?"
)
_OTHER_UNIT = re.compile(r"(?i)(?<![a-z])(ms|milli[a-z]*|mins?|minutes?|hours?)(?![a-z])")
_WORDS = re.compile(r"(?i)(?!(?:nan|inf|infinity|null|none|n/?a)$)[^\W\d]")
_LOG_TIME = re.compile(r"[0-9]{2}:[0-9]{2}:[0-9]{2}|\[[0-9]{4}\]")
_LOG_KEYS = re.compile(r'"(?:msg|@message)"\s*:\s*"')

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_UNITS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_PART = rf"({_NUMBER}) ?(ms|h|m|s) ?"
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_LONGEST_CELL = 64

_Row = tuple[str, object, Location]


class _Layout(NamedTuple):
    separator: str
    heading: int = 0
    """The number of the line that names the columns; 0 if there is none."""
    unit: int = 0
    seconds: int = 1
    width: int = 2


def looks_like_table(head: str) -> bool:
    """Tell a table from a log or a report by the start of the file."""
    text = _NO_DATA.sub("", head).lstrip()
    if text.startswith("{"):
        first, _, rest = text.partition("\n")  # a log may begin with somebody else's JSON
        logged = first.rstrip().endswith("}") or re.search(r"(?m)^\}\s*\n\s*\S", rest)
        return not (_LOG_KEYS.search(first) or (logged and _LOG_TIME.search(rest)))
    return _layout(text.split("\n")) is not None


def parse_table(text: str, name: str) -> Source:
    """A unit that is listed several times has several samples."""
    text = _NO_DATA.sub("", text)
    rows = _json_rows(text, name) if text.lstrip().startswith("{") else _csv_rows(text, name)
    seconds: dict[str, list[float]] = {}
    for unit, written, place in rows:
        value = parse_seconds(written) if isinstance(written, str) else written
        if not unit.strip():
            raise InputError("this duration names no unit", place)
        if not is_duration(value):
            raise InputError(
                f"the duration of {unit} is not a number of seconds from 0 up",
                place,
                help="write it like 90, 1.5 or 1m30s",
            )
        seconds.setdefault(unit_path(unit.strip()), []).append(float(value))
    if not seconds:
        raise InputError("there are no durations in this file", Location(name))
    return Source(seconds, name)


def parse_seconds(text: str) -> float | None:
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
    lines = text.split("\n")
    separator, heading, unit, seconds, width = _layout(lines) or _Layout(",")
    if heading and (other := _OTHER_UNIT.search(_cells(lines[heading - 1], separator)[seconds])):
        message = f"this column is in {other[1]}, but durations are in seconds"
        raise InputError(message, Location(name, heading))
    for number, line in enumerate(lines[heading:], heading + 1):
        place = Location(name, number)
        if not (cells := _cells(line, separator)):
            continue
        if not max(unit, seconds) < len(cells) <= width:
            raise InputError(f"expected a unit and its seconds, with {separator!r} between", place)
        yield cells[unit], _plain_number(cells[seconds], separator, place), place


def _layout(lines: Iterable[str]) -> _Layout | None:
    """Columns that a heading names, wherever they are; else a unit and then its seconds."""
    first = list(islice(((n, line) for n, line in enumerate(lines, 1) if line), _FIRST_ROWS))
    for (number, line), separator in product(first, _SEPARATORS):
        cells = _cells(line, separator)
        unit, seconds = _column(cells, _UNIT_HEADING), _column(cells, _TIME_HEADING)
        if unit is not None and seconds is not None:
            return _Layout(separator, number, unit, seconds, len(cells))
    for separator in _SEPARATORS if first else ():
        top, *rest = (_cells(line, separator) for _, line in first)
        pairs = [cells for cells in (top, *rest) if len(cells) == 2]
        in_log = any(_LOG_TIME.search(unit) for unit, _ in pairs)
        if len(top) == 2 and not in_log and any(re.match(r"[-+.]?\d", cell) for _, cell in pairs):
            return _Layout(separator, first[0][0] if _WORDS.match(top[1]) else 0)
    return None


def _column(cells: list[str], heading: re.Pattern[str]) -> int | None:
    """Of several that fit, as `queue time` and `time` do, the one with the plainest name."""
    fitting = [index for index, cell in enumerate(cells) if heading.fullmatch(cell)]
    return min(fitting, key=lambda index: len(cells[index]), default=None)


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
