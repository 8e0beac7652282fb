"""`--html` on `simulate`, `tune` and `check`. The pictures are imported only if it is given."""

from typing import TYPE_CHECKING, Annotated

import typer

from tgdag.base import textio

if TYPE_CHECKING:
    from tgdag import Check, Simulation, Tuning, UnitGraph


def _a_file(name: str | None) -> str | None:
    if name in ("", "-"):
        raise typer.BadParameter("name a file; stdout holds the command's own result")
    return name


Html = Annotated[
    str | None,
    typer.Option(
        "--html", metavar="FILE", callback=_a_file, help="Also write the run report, as one page."
    ),
]


def write_report(file: str, graph: "UnitGraph", result: "Simulation | Tuning | Check") -> None:
    from tgdag.render.run_report import render_run_report

    textio.write_text(file, render_run_report(graph, result))
