"""`--durations`: from the files that users name to how long each unit takes."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Annotated

import typer

from tgdag import limits
from tgdag.cli import console
from tgdag.diagnostics import InputError, Location
from tgdag.discovery.model import Command
from tgdag.graph.unit_graph import UnitGraph
from tgdag.logfile import LogFile
from tgdag.schedule.duration_table import looks_like_table, parse_table
from tgdag.schedule.durations import Source, of_command
from tgdag.schedule.exclusions import action_of

DurationsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--durations",
        metavar="FILE",
        help="A past log or report, or seconds by unit as JSON or CSV; - for stdin. Repeatable.",
    ),
]
DefaultDuration = Annotated[
    float | None,
    typer.Option(
        "--default-duration",
        metavar="SECONDS",
        help="For units with no duration. Default: the median of the others.",
    ),
]
Seed = Annotated[int, typer.Option("--seed", metavar="N", help="The seed of all that is random.")]


class _PeekedFile(LogFile):
    """Shows its first lines before it is read, although it may be a pipe."""

    def peek(self) -> str:
        rest = super().blocks()
        head = list(islice(rest, 2))  # a last line with no line end is a block of its own
        self._blocks = chain(head, rest)
        return "\n".join(head)

    def blocks(self) -> Iterator[str]:
        return self._blocks


def read_durations(
    files: Sequence[str] | None, graph: UnitGraph, command: str = "apply"
) -> list[Source]:
    """One source for each table, and one for each run in a log or report."""
    sources = []
    for path in dict.fromkeys(files or ()):
        with console.progress(f"Reading {path}") as progress:
            file = _PeekedFile(path, progress)
            if looks_like_table(file.peek()):
                sources.append(parse_table(_whole_text(file), file.name))
            else:
                from tgdag.runlog.durations import past_runs

                sources += of_command(
                    past_runs(graph, file), action_of(Command.parse(command)).name
                )
    return sources


def _whole_text(file: LogFile) -> str:
    blocks, size = [], 0
    for block in file.blocks():
        blocks.append(block)
        size += len(block)
        limits.DOCUMENT_SIZE.check(size, Location(file.name))
    if file.cut_short:
        raise InputError("the gzip data ends too early", Location(file.name))
    return "\n".join(blocks)
