"""Configurations that fail to evaluate: Terragrunt refuses the run, or fails the unit."""

from __future__ import annotations

from dataclasses import replace

from tgdag.base.diagnostics import Finding, fold
from tgdag.graph.unit_graph import UnitGraph
from tgdag.runs.run_queue import RefusalError, RunQueue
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
    doomed = {x.unit: x.rule for x in failing if x.unit and not graph.allow_incomplete}
    warnings = (
        replace(each, severity="warning", message=f"the unit would fail: {each.message}")
        for each in failing
    )
    findings = (*queue.findings, *fold(warnings, by_line=True))
    return replace(queue, doomed={**doomed, **queue.doomed}, findings=findings)
