"""A file to evidence, whatever it turns out to hold."""

from __future__ import annotations

from collections.abc import Callable

from tgdag.base.logfile import LogFile
from tgdag.runlog import reports
from tgdag.runlog.collecting import Collector
from tgdag.runlog.evidence import Evidence
from tgdag.runlog.formats import Parser
from tgdag.runlog.records import Record

Listener = Callable[[int, Record], None]


def read_parts(
    log: LogFile, is_unit: Callable[[str], bool], listener: Listener | None = None
) -> list[Evidence]:
    """The parts of a log or report, for `joining`. `listener` hears each part's records."""
    if reports.is_report(log.peek()):
        return reports.read_report(log.text(), log.name)
    collector = Collector(log.name, is_unit)
    for record in Parser(log.name, collector.knows).records(log.lines()):
        collector.feed(record)
        if listener:
            listener(len(collector.parts) - 1, record)
    return collector.parts
