"""`--durations`, and the options that go with it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tgdag.api import durations
from tgdag.cli import console

if TYPE_CHECKING:
    from tgdag import Durations, UnitGraph

Seed = Annotated[int, typer.Option("--seed", metavar="N", help="The seed of all that is random.")]


def read_durations(files: Sequence[str] | None, graph: "UnitGraph", command: str) -> "Durations":
    with console.progress("Reading durations") as progress:
        return durations.read_durations(graph, files or (), command=command, progress=progress)
