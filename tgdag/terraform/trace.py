"""The events about provider plugins in a `TF_LOG` trace, as text, JSON or through Terragrunt.

A trace holds request bodies and credentials, so only the fields named here are taken from it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from tgdag.base.diagnostics import InputError, Location
from tgdag.base.logfile import LogFile, strip_escapes
from tgdag.terraform.address import ADDRESS

Kind = Literal[
    "started",
    "protocol",
    "socket",
    "exited",
    "forced",
    "cached",
    "call",
    "request",
    "failed-call",
    "no-response",
    "override",
]


class Event(NamedTuple):
    kind: Kind
    line: int
    unit: str
    """The prefix that Terragrunt gave the line, which tells interleaved runs apart."""
    time: str | None
    fields: Mapping[str, str]


_HOST = r"(?:provider|plugin): "
_PLUGIN = r"(?:provider|plugin)\.(?P<binary>[^\s:]+): "
_CORE = r"GRPCProvider(?:\.v6)?: "
_MESSAGES: dict[Kind, str] = {
    "started": _HOST + "plugin started: ",
    "protocol": _HOST + "using plugin: ",
    "socket": _PLUGIN + "plugin address: ",
    "exited": _HOST + "plugin process exited: ",
    "forced": _HOST + "plugin failed to exit gracefully",
    "cached": _CORE + r"(?:\w+: serving from global schema cache|returning cached schema)",
    "call": _CORE + r"(?P<call>[A-Z]\w+)\s*$",
    "request": _PLUGIN + "Received request: ",
    "failed-call": r"plugin6?\.\(\*GRPCProvider\)\.(?P<call>\w+): error=.*code = Unavailable",
    "no-response": rf'vertex "(?P<address>{ADDRESS})[^:]*: Plugin did not respond',
    "override": r"Provider (?P<provider>\S+) is overridden to load from (?P<directory>.+)",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _MESSAGES.items()}
_OF_INTEREST = re.compile(r"[Pp]lugin|Provider|Received request|Error|Warning| in |with ")
_LEVEL = re.compile(r"\[(?:TRACE|DEBUG|INFO|WARN|ERROR)\] +|TF_LOG: +")
_UNIT = re.compile(r"[A-Z]{4} +\[([^\]]{1,4096})\] |\bprefix=(\S+)")
_TIME = re.compile(r"\d\d:\d\d:\d\d(?:\.\d{1,3})?")
# A path may hold spaces, and older releases do not quote it.
_PAIR = re.compile(r'(?:^| )([\w@]++)=(?:"((?:[^"\\]|\\.|(?!))*+)"|(.*?)(?= [\w@]++=|$))')
_HEADING = re.compile(r"(?:^|[\s│=])(?:Error|Warning): (.+)")
_NO_RESPONSE, _OVERRIDES = "Plugin did not respond", "Provider development overrides are in effect"
_BELOW_HEADING: dict[str, tuple[Kind, re.Pattern[str]]] = {
    _NO_RESPONSE: ("no-response", re.compile(rf"\swith (?P<address>{ADDRESS}),\s*$")),
    _OVERRIDES: ("override", re.compile(r"\s- (?P<provider>[\w./-]+/[\w-]+) in (?P<directory>.+)")),
}


def read_trace(log: LogFile) -> Iterator[Event]:
    traced = False
    headings: dict[str, str] = {}
    for number, unit, text in _plain_lines(log.lines()):
        level = _LEVEL.search(text)
        traced = traced or level is not None
        if not _OF_INTEREST.search(text):
            continue
        prefix = text[: level.start()] if level else text
        if not unit and (named := _UNIT.search(prefix)):
            unit = named[1] or named[2]
        if found := _message(text[level.end() :]) if level else _diagnostic(text, unit, headings):
            traced = True
            time = _TIME.search(prefix)
            yield Event(found[0], number, unit, time[0] if time else None, found[1])
    if not traced:
        raise InputError(
            "this is not a TF_LOG trace",
            Location(log.name),
            help="run the tool with TF_LOG=TRACE and TF_LOG_PATH=FILE",
        )


def _message(text: str) -> tuple[Kind, dict[str, str]] | None:
    for kind, pattern in _PATTERNS.items():
        if match := pattern.match(text):
            pairs = _PAIR.findall(text[match.end() :].rstrip())
            fields = {key: re.sub(r"\\(.)", r"\1", quoted) or bare for key, quoted, bare in pairs}
            return kind, fields | match.groupdict()
    return None


def _diagnostic(
    text: str, unit: str, headings: dict[str, str]
) -> tuple[Kind, dict[str, str]] | None:
    """What the tool tells its user, which is in the same file when stderr was captured."""
    if heading := _HEADING.search(text):
        headings[unit] = heading[1].strip()
    elif expected := _BELOW_HEADING.get(headings.get(unit, "")):
        kind, pattern = expected
        if match := pattern.search(text):
            return kind, match.groupdict()
    return None


def _plain_lines(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    """Number, unit if JSON named one, and text, with JSON records worded as the text form is."""
    for number, line in lines:
        record = _json_record(line)
        if "@message" in record:
            yield number, "", _as_text(record)
        elif "msg" in record:
            for part in strip_escapes(str(record["msg"])).splitlines():
                yield number, str(record.get("working-dir", "")), part
        else:
            yield number, "", line


def _json_record(line: str) -> dict[str, object]:
    try:
        return json.loads(line) if line.startswith('{"') else {}
    except (ValueError, RecursionError):
        return {}


def _as_text(record: Mapping[str, object]) -> str:
    module = [record["@module"]] if "@module" in record else []
    pairs = " ".join(
        f"{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in record.items()
        if not key.startswith("@") and isinstance(value, str | int)
    )
    message = ": ".join(map(str, filter(None, [*module, record["@message"], pairs])))
    return f"{record.get('@timestamp', '')} [{str(record.get('@level')).upper()}] {message}"
