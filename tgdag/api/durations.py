"""From the files that users name to how long each unit takes."""

from __future__ import annotations

from collections.abc import Iterable

from tgdag.base.diagnostics import InputError, Location
from tgdag.base.logfile import LogFile, Progress
from tgdag.base.textio import StrPath, several
from tgdag.config.command import Command
from tgdag.graph.unit_graph import UnitGraph
from tgdag.runs.duration_table import looks_like_table, parse_table
from tgdag.runs.durations import Source, of_command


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
    for path in dict.fromkeys(several(files)):
        file = LogFile(path, progress)
        if looks_like_table(file.peek()):
            sources.append(parse_table(_whole_text(file), file.name))
        else:
            from tgdag.runlog.durations import past_runs

            sources += of_command(past_runs(graph, file), Command.parse(command).action.name)
    return sources


def _whole_text(file: LogFile) -> str:
    text = file.text()
    if file.cut_short:
        raise InputError("the gzip data ends too early", Location(file.name))
    return text
