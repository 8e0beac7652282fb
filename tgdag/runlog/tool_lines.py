"""What the tool itself printed, for `tf walk`. Some other program may have put a prefix before it:

    TestGranary 2025-03-04T09:10:03+01:00 logger.go:66: terraform_data.silo: Creating...

The first line that starts an operation shows the prefix. Any digits in it may change.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tgdag.base.diagnostics import InputError, Location, counted
from tgdag.base.logfile import LogFile
from tgdag.runlog.clock import find_stamp
from tgdag.runlog.records import Record
from tgdag.runlog.transcript import read_transcript
from tgdag.terraform.address import ADDRESS
from tgdag.terraform.apply_log import ToolLine

_START = re.compile(rf"(?<!\S){ADDRESS}: (?:Creating|Modifying|Destroying)\.\.\.")
_SCANNED, _MOST_PREFIXES = 1_000, 100


def tool_lines(log: LogFile, unit: str | None) -> Iterator[ToolLine]:
    """Those of one unit, in every run. With no unit, the log must be of a single one."""
    with read_transcript(log) as transcript:
        chapters = transcript.of_units([unit]) if unit else transcript.chapters
        if (ran := sorted({each.unit for each in chapters if each.unit and each.result}))[1:]:
            message = f"this is a Terragrunt log of {counted(len(ran), 'unit')}"
            help = f"choose one with --unit, such as --unit {ran[0]}"
            raise InputError(message, Location(log.name), help=help)
        records = (record for chapter in chapters for record in transcript.lines(chapter))
        printed = (record for record in records if record.level in ("STDOUT", "STDERR", ""))
        yield from _without_prefixes(map(_tool_line, printed))


def _tool_line(record: Record) -> ToolLine:
    """A line that is not Terragrunt's has the CI system's time, or none."""
    stamp = find_stamp(record.lead)
    return ToolLine(record.line, record.text, record.time if record.timed else stamp and stamp.time)


def _without_prefixes(lines: Iterable[ToolLine]) -> Iterator[ToolLine]:
    """Tests that run side by side each have a prefix, so the lines of each come out together.

    Once an operation has started with no prefix, one under a prefix is a provisioner's own run.
    """
    groups: dict[re.Pattern[str], list[ToolLine]] = {}
    plain = False
    for line in lines:
        prefix = next(filter(None, (shape.match(line.text) for shape in groups)), None)
        if not (plain or prefix) and "ing..." in line.text:
            start = _START.search(line.text[:_SCANNED])
            lead = line.text[: start.start()] if start else ""
            plain = bool(start and not lead.strip())
            if lead.strip() and not lead.lstrip().startswith("{") and len(groups) < _MOST_PREFIXES:
                shape = re.compile(r"\d++".join(map(re.escape, re.split(r"\d+", lead))))
                groups[shape], prefix = [], shape.match(line.text)
        if prefix:
            stamp = find_stamp(prefix[0])
            text, time = line.text[prefix.end() :], stamp.time if stamp else line.time
            groups[prefix.re].append(ToolLine(line.number, text, time))
        else:
            yield line
    for group in groups.values():
        yield from group
