"""Functions on RFC 3339 timestamps."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from tgdag.base import limits
from tgdag.hcl.conversions import to_string
from tgdag.hcl.functions.declaration import STRING, Misuse, Parameter, function
from tgdag.hcl.values import EvalError, Value

_TIMESTAMP = (
    r"(?a)(\d{4})(-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(?:\.(\d+))?"
    r"(?:Z|([-+])([01]\d|2[0-3]):([0-5]\d))"
)
_SECOND = 10**9
_UNITS = {
    **dict.fromkeys(("us", "µs", "μs"), 1000),
    "ns": 1,
    "ms": 10**6,
    "s": _SECOND,
    "m": 60 * _SECOND,
    "h": 3600 * _SECOND,
}
_DURATION_PART = rf"(?=\.?[0-9])([0-9]*+)(?:\.([0-9]*+))?({'|'.join(_UNITS)})"
_DAYS_IN_CYCLE = 146_097
_YEARS_IN_CYCLE = 400

# Spelt out, because `strftime` follows the locale.
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


class _Moment(NamedTuple):
    clock: datetime
    """The local time, moved by whole cycles of the calendar into the years that Python has."""
    cycles: int
    nanoseconds: int
    offset: int
    """Minutes east of UTC."""

    def instant(self) -> tuple[timedelta, int]:
        moved = timedelta(days=self.cycles * _DAYS_IN_CYCLE, minutes=-self.offset)
        return self.clock - datetime.min + moved, self.nanoseconds


def _to_moment(value: Value) -> _Moment:
    if match := re.fullmatch(_TIMESTAMP, to_string(value)):
        year, rest, decimals, sign, hours, minutes = match.groups("0")
        cycles = int(year) // _YEARS_IN_CYCLE - 5
        offset = (int(hours) * 60 + int(minutes)) * (-1 if sign == "-" else 1)
        with suppress(ValueError):
            clock = datetime.fromisoformat(f"{int(year) - cycles * _YEARS_IN_CYCLE}{rest}")
            return _Moment(clock, cycles, int(decimals[:9].ljust(9, "0")), offset)
    raise EvalError("is not a timestamp such as 2020-01-31T12:00:00Z")


def _to_nanoseconds(value: Value) -> int:
    text = to_string(value)
    limits.NUMBER_SIZE.check(len(text))
    if not re.fullmatch(rf"[-+]?(?:0|(?:{_DURATION_PART})+)", text):
        raise EvalError("is not a duration such as 1h30m")
    total = sum(
        int(whole + decimals) * _UNITS[unit] // int(10 ** len(decimals))
        for whole, decimals, unit in re.findall(_DURATION_PART, text)
    )
    if total.bit_length() > 63:
        raise EvalError("is a duration of more than 292 years")
    return -total if text.startswith("-") else total


_MOMENT = Parameter(_to_moment)


@function(_MOMENT, _MOMENT)
def timecmp(a: _Moment, b: _Moment) -> int:
    return (a.instant() > b.instant()) - (a.instant() < b.instant())


@function(_MOMENT, Parameter(_to_nanoseconds))
def timeadd(moment: _Moment, duration: int) -> str:
    clock = moment.clock + timedelta(seconds=(moment.nanoseconds + duration) // _SECOND)
    return _formatted("YYYY-MM-DD'T'hh:mm:ssZ", moment._replace(clock=clock))


def _formatted(layout: str, moment: _Moment) -> str:
    limits.PATTERN_SIZE.check(len(layout))
    fields = _fields(moment)

    def written(match: re.Match[str]) -> str:
        token = match[0]
        if token == "'":
            raise Misuse("a format whose quote is not closed")
        if token.startswith("'"):
            return token[1:-1].replace("''", "'") or "'"
        if token not in fields:
            raise Misuse("a format that has letters with no meaning", "put them in single quotes")
        return fields[token]

    return re.sub(r"''|'(?:[^']|''|(?!))*+'|'|([A-Za-z])\1*", written, layout)


formatdate = function(STRING, _MOMENT)(_formatted)


def _fields(moment: _Moment) -> dict[str, str]:
    clock = moment.clock
    year = clock.year + moment.cycles * _YEARS_IN_CYCLE
    month, day = _MONTHS.split()[clock.month - 1], _DAYS.split()[clock.weekday()]
    half = "AM" if clock.hour < 12 else "PM"
    hours, minutes = divmod(abs(moment.offset), 60)
    zone = f"{'-' if moment.offset < 0 else '+'}{hours:02}:{minutes:02}"
    counts = {
        "M": clock.month,
        "D": clock.day,
        "h": clock.hour,
        "H": clock.hour % 12 or 12,
        "m": clock.minute,
        "s": clock.second,
    }
    return {
        **{
            letter * size: f"{count:0{size}}" for letter, count in counts.items() for size in (1, 2)
        },
        "YYYY": f"{year:04}",
        "YY": f"{year % 100:02}",
        "MMMM": month,
        "MMM": month[:3],
        "EEEE": day,
        "EEE": day[:3],
        "AA": half,
        "aa": half.lower(),
        "ZZZZZ": zone,
        "ZZZZ": zone.replace(":", ""),
        "ZZZ": zone.replace(":", "") if moment.offset else "UTC",
        "Z": zone if moment.offset else "Z",
    }
