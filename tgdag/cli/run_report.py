"""`--html` on `simulate`, `tune` and `check`. The pictures are imported only if it is given."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tgdag.base import textio
from tgdag.base.diagnostics import Finding
from tgdag.graph.unit_graph import UnitGraph
from tgdag.render.formats.terminal import PLAIN

if TYPE_CHECKING:
    from tgdag.render.pages.views.run import RunView
    from tgdag.runlog.check import Check
    from tgdag.runs.simulation import Simulation
    from tgdag.runs.tuning import Tuning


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


def report_simulation(file: str, graph: UnitGraph, simulation: "Simulation") -> None:
    from tgdag.render.pages.views.predicted import simulated_run
    from tgdag.render.timing import timing_lines

    notes = timing_lines(simulation.timing, PLAIN)
    _write(file, graph, [simulated_run(simulation)], simulation.findings, notes)


def report_tuning(file: str, graph: UnitGraph, tuning: "Tuning") -> None:
    from tgdag.render.pages.views.predicted import tuned_run
    from tgdag.render.timing import timing_lines

    _write(file, graph, [tuned_run(tuning)], tuning.findings, timing_lines(tuning.timing, PLAIN))


def report_check(file: str, graph: UnitGraph, check: "Check") -> None:
    from tgdag.render.pages.views.observed import observed_run

    _write(file, graph, [observed_run(run) for run in check.runs], check.findings)


def _write(
    file: str,
    graph: UnitGraph,
    runs: Sequence["RunView"],
    findings: Iterable[Finding],
    notes: Sequence[str] = (),
) -> None:
    from tgdag.render.pages.run_page import render_run_page
    from tgdag.render.pages.views.units import title_of

    textio.write_text(file, render_run_page(runs, findings, title_of(graph), notes))
