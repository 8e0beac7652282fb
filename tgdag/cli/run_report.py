"""`--html` on `simulate`, `tune` and `check`. The pictures are imported only if it is given."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from tgdag import textio
from tgdag.diagnostics import Finding
from tgdag.graph.unit_graph import UnitGraph
from tgdag.render.terminal import PLAIN

if TYPE_CHECKING:
    from tgdag.runlog.check import Check
    from tgdag.schedule.simulation import Simulation
    from tgdag.schedule.tuning import Tuning
    from tgdag.views.run import RunView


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
    from tgdag.render.timing import timing_lines
    from tgdag.views.predicted import simulated_run

    notes = timing_lines(simulation.timing, PLAIN)
    _write(file, graph, [simulated_run(simulation)], simulation.findings, notes)


def report_tuning(file: str, graph: UnitGraph, tuning: "Tuning") -> None:
    from tgdag.render.timing import timing_lines
    from tgdag.views.predicted import tuned_run

    _write(file, graph, [tuned_run(tuning)], tuning.findings, timing_lines(tuning.timing, PLAIN))


def report_check(file: str, graph: UnitGraph, check: "Check") -> None:
    from tgdag.views.observed import observed_run

    _write(file, graph, [observed_run(run) for run in check.runs], check.findings)


def _write(
    file: str,
    graph: UnitGraph,
    runs: Sequence["RunView"],
    findings: Iterable[Finding],
    notes: Sequence[str] = (),
) -> None:
    from tgdag.render.pictures.run_page import render_run_page
    from tgdag.views.units import title_of

    textio.write_text(file, render_run_page(runs, findings, title_of(graph), notes))
