"""`--durations`, and the options that go with it."""

from collections.abc import Sequence
from typing import Annotated

import typer

from tgdag.api import durations
from tgdag.cli import console
from tgdag.graph.unit_graph import UnitGraph
from tgdag.runs.durations import Source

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


def read_durations(files: Sequence[str] | None, graph: UnitGraph, command: str) -> list[Source]:
    with console.progress("Reading durations") as progress:
        return durations.read_durations(graph, files or (), command=command, progress=progress)
