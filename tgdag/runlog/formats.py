"""Lines to records. Each line is told by its own shape, so one file may mix formats."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from tgdag.base.logfile import strip_escapes
from tgdag.runlog import custom_format
from tgdag.runlog.clock import WallClock, find_stamp, time_of_day
from tgdag.runlog.custom_format import LEVELS, TOOL_TAG, Fields
from tgdag.runlog.records import Form, Format, Record

# What a CI system puts in front of every line.
_WRAPPER = re.compile(
    r"(?:(?:[^\t]{0,200}\t){2}(?=\d{4}-))?"  # `gh run view --log`: job and step
    r"(?:\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]?(?: |$)(?:\d\d[OE][+ ]?)?"  # GitHub, Azure, Jenkins, GitLab
    r"|\d\d:\d\d:\d\d  )?"  # Jenkins
    r"(?:section_(?:start|end):[^\r]{0,200}\r)*"
)
_PRETTY = re.compile(
    r"(\d\d:\d\d:\d\d)(\.\d{3}) (STDOUT|STDERR|INFO|DEBUG|WARN|ERROR|TRACE)(?: {1,3}|$)"
    rf"(?:\[([^\]]{{1,1000}}+|.{{1,1000}}?)\](?: |$))?(?:{TOOL_TAG})?(.*)",
    re.ASCII,
)
_KEY_VALUE = re.compile(
    r'time="?(?P<stamp>\d[^\s"]{1,40})"? level=(?P<level>\w+) (?:prefix=(?P<unit>.{1,1000}?) )??'
    r"(?:(?:tf-path|binary)=\S+ )?msg=(?P<text>.*)"
)
_BARE = re.compile(
    r"(?P<level>INFO|WARN|ERRO|DEBU|TRAC|STDO|STDE)\[(?P<elapsed>[0-9]{4,9})\] (?P<text>.*)"
)
_JSON = re.compile(r'\{ ?"(?:time|level|msg|prefix|working-dir|executedCommandArgs)":')
_LAST_FIELD = re.compile(r"\[(.+)\] *$")
_DIGITS = str.maketrans("123456789", "0" * 9)
_LEAD = 500
"""How far into a line a record may begin."""


class Parser:
    """Reads the lines of one file. A custom format needs `is_unit` to spot an unmarked name."""

    def __init__(self, file: str, is_unit: Callable[[str], bool]) -> None:
        self._file = file
        self._is_unit = is_unit
        self._clock = WallClock()
        self._time, self._lead = 0.0, ""

    def records(self, lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
        """The default format is handled here, in one match a line; it is most of what is read."""
        file, search, make = self._file, _PRETTY.search, tuple.__new__
        second, base, form = "", 0, None
        head, start, time, level, unit = "", 0, 0.0, "", ""
        for number, line in lines:
            # The tool writes in bursts, whose lines share all that comes before the message.
            if head and line.startswith(head):
                text = line[len(head) :]
                yield make(
                    Record, (time, number, file, level, unit, text, line[start:], form, (), "")
                )
                continue
            head, match = "", search(line)
            if match is None and "\xa0" in line:  # as when it was copied from a web page
                match = search(line.replace("\xa0", " "))
                line = match.string if match else line
            start = match.start() if match else 0
            if match is None or (start and _quotes_a_record(line[:start])):
                yield from self._other(number, line)
                continue
            wall, fraction, level, unit, text = match.groups("")
            # A custom format may differ from the default only in how it writes the unit.
            fields = None if unit else custom_format.split(line[start:], self._is_unit)
            if fields and fields.unit:
                yield self._record(number, "custom", line[:start], line[start:], fields)
                continue
            if start:
                yield from self._led_by(number, line[:start])
            if wall != second:
                second, base = wall, self._clock.read(wall, line[:start])
                form = self._wall_form("pretty", 0.001)
            self._time = time = base + float(fraction)
            if unit and line.endswith(": ", 0, cut := match.start(5)):
                head = line[:cut]
            yield make(Record, (time, number, file, level, unit, text, line[start:], form, (), ""))

    def _wall_form(self, format: Format, tick: float) -> Form:
        clock = self._clock
        return Form(format, tick, "dated" if clock.dated else "time of day", clock.zone)

    def _led_by(self, number: int, lead: str) -> list[Record]:
        """Learn what stands in front of records, to take it off the other lines too."""
        self._lead = lead
        return [self._loose(number, "", lead)] if "(y/n" in lead else []

    def _loose(self, number: int, lead: str, text: str) -> Record:
        return Record(self._time, number, self._file, "", "", text, text, None, lead=lead)

    def _other(self, number: int, line: str) -> Iterable[Record]:
        if (match := _JSON.search(line, 0, _LEAD)) and (data := _json(line, match.start())):
            return [*self._led_by(number, line[: match.start()]), *self._from_json(number, data)]
        if match := _KEY_VALUE.search(line) or _BARE.search(line):
            lead = line[: match.start()]
            format: Format = "bare" if match.re is _BARE else "key-value"
            record = self._record(number, format, lead, match[0], _fields(match))
            return [*self._led_by(number, lead), record]
        line = line.replace("\xa0", " ")
        shape = self._lead and _shape(self._lead[:_LEAD].translate(_DIGITS)).match(line)
        cut = max(found.end() if found else 0 for found in (_WRAPPER.match(line), shape))
        lead, text = line[:cut], line[cut:]
        if fields := custom_format.split(text, self._is_unit):
            return [self._record(number, "custom", lead, text, fields)]
        return [self._loose(number, lead, text)]

    def _record(self, number: int, format: Format, lead: str, shown: str, fields: Fields) -> Record:
        """Its time is the best that it has: Terragrunt's, the CI system's, or seconds elapsed."""
        if fields.wall:
            self._time = self._clock.read(fields.wall, lead) + float(fields.fraction or 0)
            form = self._wall_form(format, 0.001 if fields.fraction else 1.0)
        elif stamp := find_stamp(fields.stamp or lead):
            self._time, form = stamp.time, Form(format, stamp.tick, "dated", stamp.zone)
        elif fields.elapsed:
            self._time, form = float(fields.elapsed), Form(format, 1.0, "elapsed")
        else:
            form = Form(format, 1.0, "none")
        level = LEVELS.get(fields.level.upper(), "")
        return Record(self._time, number, self._file, level, fields.unit, fields.text, shown, form)

    def _from_json(self, number: int, data: dict[str, Any]) -> Iterator[Record]:
        """A record for each line of the message, which is whatever the tool wrote at once."""
        level, unit = data["level"], str(data.get("working-dir") or data.get("prefix") or "")
        listed = data.get("tf-command-args") or data.get("executedCommandArgs")
        arguments = tuple(map(str, listed)) if isinstance(listed, list) else ()
        if arguments and "executedCommandArgs" in data:
            # 0.67's --terragrunt-tf-logs-to-json guesses levels, so the command has to tell.
            level = "INFO" if arguments[0] in ("init", "output") else "STDOUT"
        record = self._record(
            number, "json", "", "", Fields("", unit, level, str(data.get("time")))
        )
        assert record.form
        when = time_of_day(record.time + record.form.zone, record.form.tick)
        head = f"{when} {record.level:6} " + (f"[{unit}] " if unit else "")
        for at, text in enumerate(strip_escapes(data["msg"]).strip("\n").split("\n")):
            if at == 0 or arguments or record.level in ("STDOUT", "STDERR"):
                yield record._replace(text=text, shown=head + text, arguments=arguments)
            else:
                yield record._replace(level="", text=text, shown=text, form=None)


@lru_cache(maxsize=64)
def _shape(lead: str) -> re.Pattern[str]:
    """`[ 9.5s] ` also fits `[10.1s] `. An empty line may have lost the last space."""
    body = re.sub(r"(?:\\ )*0+", r" *\\d+", re.escape(lead.rstrip()))
    return re.compile(f"{body}(?:{re.escape(lead[len(lead.rstrip()) :])}|\\s*$)")


def _quotes_a_record(lead: str) -> bool:
    """Whether what looks like a default record is only part of another format's message."""
    return "msg" in lead and ('"msg":' in lead or " msg=" in lead)


def _json(line: str, start: int) -> dict[str, Any] | None:
    try:
        data: dict[str, Any] = json.JSONDecoder().raw_decode(line, start)[0]
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data.get("level"), str) and isinstance(data.get("msg"), str) else None


def _fields(match: re.Match[str]) -> Fields:
    """Of a key-value or bare line. The unit may come last, as in `message prefix=[unit]`."""
    fields = Fields(**match.groupdict(""))
    message, found, rest = fields.text.rpartition(" prefix=")
    last = _LAST_FIELD.match(rest) if found and not fields.unit else None
    return fields._replace(text=message.rstrip(), unit=last[1]) if last else fields
