"""The page of `--html` on `simulate`, `tune` and `check`."""

from tgdag.graph.unit_graph import UnitGraph
from tgdag.render.formats.terminal import PLAIN
from tgdag.render.pages.run_page import render_run_page
from tgdag.render.pages.views.observed import observed_run
from tgdag.render.pages.views.predicted import simulated_run, tuned_run
from tgdag.render.pages.views.units import title_of
from tgdag.render.timing import timing_lines
from tgdag.runlog.check import Check
from tgdag.runs.simulation import Simulation
from tgdag.runs.tuning import Tuning


def render_run_report(graph: UnitGraph, result: Simulation | Tuning | Check) -> str:
    if isinstance(result, Check):
        runs, notes = [observed_run(run) for run in result.runs], []
    else:
        runs = [tuned_run(result) if isinstance(result, Tuning) else simulated_run(result)]
        notes = timing_lines(result.timing, PLAIN)
    return render_run_page(runs, result.findings, title_of(graph), notes)
