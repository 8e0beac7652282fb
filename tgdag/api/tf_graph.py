"""`tf graph` and `tf walk`: the graph of one unit's resources, and an apply's way through it."""

from dataclasses import replace
from typing import NamedTuple

from tgdag.base.diagnostics import CycleError, Finding, InputError
from tgdag.base.logfile import LogFile
from tgdag.invocation.command import Command
from tgdag.resources.graph import ResourceGraph, build_graph
from tgdag.resources.prediction import DEFAULT_PARALLELISM, Prediction, predict, replay
from tgdag.resources.sources import wiring_of
from tgdag.resources.walk import Walk, chosen_apply, observe
from tgdag.runlog.tool_lines import tool_lines
from tgdag.terraform.document import check_one_stdin
from tgdag.workspace.loading import Workspace

__all__ = ["DEFAULT_PARALLELISM", "WalkReport", "resource_graph", "walk_of"]


class WalkReport(NamedTuple):
    seen: Walk | None
    prediction: Prediction | None
    findings: list[Finding]


def resource_graph(source: str, workspace: Workspace) -> ResourceGraph:
    """It takes no graph, as only a `source` that is a unit needs a tree."""
    return _for_run(_built(source, workspace), workspace)


def _built(source: str, workspace: Workspace) -> ResourceGraph:
    return build_graph(
        wiring_of(source, workspace), allow_incomplete=workspace.invocation.allow_incomplete
    )


def _for_run(graph: ResourceGraph, workspace: Workspace) -> ResourceGraph:
    return (
        graph.for_destroy() if Command.parse(workspace.invocation.run_command).destroys else graph
    )


def walk_of(
    log: str | None,
    source: str | None,
    workspace: Workspace,
    unit: str | None,
    run: int | None,
    parallelism: int | None,
) -> WalkReport:
    if log is None and not source:
        raise InputError("there is nothing to walk", help="give a log, --graph SOURCE, or both")
    if log is None and (unit or run):
        raise InputError("--unit and --run choose from a log", help="give the log too")
    if parallelism and not source:
        raise InputError("--parallelism is for a prediction", help="give --graph SOURCE too")
    check_one_stdin(log, source)
    graph = _built(source, workspace) if source else None
    if graph and graph.cycles:
        raise CycleError(
            *(replace(f, severity="error") for f in graph.findings if f.rule == "cycle")
        )
    findings = [f for f in graph.findings if f.severity != "note"] if graph else []
    if log is None:
        assert graph is not None
        graph = _for_run(graph, workspace)
        return WalkReport(None, predict(graph, parallelism or DEFAULT_PARALLELISM), findings)
    file = LogFile(log)
    apply, remarks = chosen_apply(tool_lines(file, unit), file.name, unit, run)
    seen = observe(apply, graph)
    prediction = replay(graph, apply, parallelism) if graph and parallelism else None
    return WalkReport(seen, prediction, [*findings, *remarks, *seen.findings])
