"""Configurations that fail to evaluate: Terragrunt refuses the run, or fails the unit.

To stay quick, `inputs` and the like are evaluated only if they read a file or `values`, or have a
name that is not declared. Modules are not checked.
"""

from __future__ import annotations

from dataclasses import replace

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, fold
from tgdag.graph.unit_graph import UnitGraph
from tgdag.runs.fresh import opened_for_outputs
from tgdag.runs.run_queue import RefusalError, RunQueue
from tgdag.units.failures import MISSING_SOURCE, missing_source
from tgdag.units.verdicts import verdicts

_ANYWAY = "--allow-incomplete goes on as if it did not fail"


def with_failures(graph: UnitGraph, queue: RunQueue, *, in_jobs: bool = False) -> RunQueue:
    """Only what fails in any environment counts. Raises `RefusalError`.

    `in_jobs`, a unit that is excluded has no job, and so stops nothing.
    """
    known = graph.tree.summaries
    doubted = (
        x for x in graph.units.values() if not (x.directory in known and known[x.directory].sound)
    )
    certain = [
        x for x in verdicts(doubted, quick=True) if x.always and x.finding.severity == "error"
    ]
    stopping = [
        x.finding for x in certain if x.early and (x.finding.unit in queue.needs or not in_jobs)
    ]
    if stopping and not graph.allow_incomplete:
        note = Finding("refused", "note", "Terragrunt would start no unit", help=_ANYWAY)
        raise RefusalError(*fold(stopping, by_line=True), *graph.findings, note)
    failing = [x.finding for x in certain if x.early or x.finding.unit in queue.needs]
    failing += () if in_jobs else _without_outputs(graph, queue, failing)
    doomed = {x.unit: x.rule for x in failing if x.unit and not graph.allow_incomplete}
    warnings = (
        replace(each, severity="warning", message=f"the unit would fail: {each.message}")
        for each in failing
    )
    findings = (*queue.findings, *fold(warnings, by_line=True))
    return replace(queue, doomed={**doomed, **queue.doomed}, findings=findings)


def _without_outputs(graph: UnitGraph, queue: RunQueue, failing: list[Finding]) -> list[Finding]:
    """To read a unit's outputs, Terragrunt fetches its source, unless it has a `remote_state`.

    A missing source so fails those readers too that do not wait for the unit.
    """
    causes = {x.unit: x for x in failing if x.rule == MISSING_SOURCE}
    unqueued = [x for path, x in graph.closed.units.items() if path not in queue.needs]
    for verdict in verdicts(filter(missing_source, unqueued), quick=True):
        if verdict.always and verdict.finding.rule == MISSING_SOURCE:
            causes[verdict.finding.unit] = verdict.finding
    found = []
    for path in queue.needs if causes and graph.tree.context.settings.reads_outputs else ():
        opened = opened_for_outputs(graph.units[path], graph.whole.units, ())
        broken = [unit.path for unit in opened if unit.path in causes]
        if broken and dag.distances(queue.needs, [path]).keys().isdisjoint(broken):
            found.append(replace(causes[broken[0]], unit=path))
    return found
