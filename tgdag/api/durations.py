"""From the files that users name to how long each unit takes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tgdag import limits
from tgdag.diagnostics import InputError, Location
from tgdag.discovery.model import Command
from tgdag.graph.unit_graph import UnitGraph
from tgdag.logfile import LogFile, Progress
from tgdag.schedule.duration_table import looks_like_table, parse_table
from tgdag.schedule.durations import Source, of_command
from tgdag.schedule.exclusions import action_of
from tgdag.textio import StrPath


def read_durations(
    graph: UnitGraph,
    files: StrPath | Iterable[StrPath],
    *,
    command: str = "apply",
    progress: Progress | None = None,
) -> list[Source]:
    """One source for each table of seconds, and one for each run in a log or report.

    Of a file with several runs, those of `command` are used if there are any.
    """
    sources = []
    for path in dict.fromkeys([files] if isinstance(files, str | os.PathLike) else files):
        file = _PeekedFile(path, progress)
        if looks_like_table(file.peek()):
            sources.append(parse_table(_whole_text(file), file.name))
        else:
            from tgdag.runlog.durations import past_runs

            sources += of_command(past_runs(graph, file), action_of(Command.parse(command)).name)
    return sources


class _PeekedFile(LogFile):
    """Shows its first lines before it is read, although it may be a pipe."""

    def peek(self) -> str:
        rest = super().blocks()
        head = list(islice(rest, 2))  # a last line with no line end is a block of its own
        self._blocks = chain(head, rest)
        return "\n".join(head)

    def blocks(self) -> Iterator[str]:
        return self._blocks


def _whole_text(file: LogFile) -> str:
    blocks, size = [], 0
    for block in file.blocks():
        blocks.append(block)
        size += len(block)
        limits.DOCUMENT_SIZE.check(size, Location(file.name))
    if file.cut_short:
        raise InputError("the gzip data ends too early", Location(file.name))
    return "\n".join(blocks)
