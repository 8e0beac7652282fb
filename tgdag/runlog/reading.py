"""A file to evidence, whatever it turns out to hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from tgdag import limits
from tgdag.diagnostics import Location
from tgdag.logfile import LogFile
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
    head, blocks = _peek(log.blocks())
    if reports.is_report(head):
        return reports.read_report(_whole(blocks, log.name), log.name)
    collector = Collector(log.name, is_unit)
    lines = enumerate(chain.from_iterable(block.split("\n") for block in blocks), 1)
    for record in Parser(log.name, collector.knows).records(lines):
        collector.feed(record)
        if listener:
            listener(len(collector.parts) - 1, record)
    return collector.parts


def _peek(blocks: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The last line of a file comes as a block of its own, so two are looked at."""
    first = list(islice(blocks, 2))
    return "\n".join(first), chain(first, blocks)


def _whole(blocks: Iterable[str], name: str) -> str:
    kept, size = [], 0
    for block in blocks:
        kept.append(block)
        size += len(block)
        limits.DOCUMENT_SIZE.check(size, Location(name))
    return "\n".join(kept)
