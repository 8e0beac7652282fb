"""An impact, cut down to the selected units, widened to their dependents and put in run order."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, merge_repeats
from tgdag.changes.affected import Impact, Pair
from tgdag.changes.breakage import REMOVED_DEPENDENCY
from tgdag.changes.reasons import MOST_REASONS, Reason
from tgdag.config.model import Command
from tgdag.graph.spanning import spanning_needs
from tgdag.graph.unit_graph import UnitGraph
from tgdag.runs.order_findings import lost_order_findings
from tgdag.runs.run_queue import RunQueue
from tgdag.schedule.lost_order import lost_order

_Reasons = dict[str, tuple[Reason, ...]]


@dataclass(frozen=True, slots=True)
class Answer:
    units: Mapping[str, tuple[Reason, ...]]
    """In run order."""
    removed: tuple[str, ...]
    edges_added: tuple[Pair, ...]
    edges_removed: tuple[Pair, ...]
    findings: tuple[Finding, ...]
    selected: int
    """How many units were looked at."""
    changed_files: int
    base: str | None
    merge_base: str | None


def answer(
    impact: Impact,
    graph: UnitGraph,
    removed: Collection[str],
    command: Command,
    *,
    dependents: int | None = None,
    keep_order: bool = False,
) -> Answer:
    """`graph` and `removed` are what the filters select. A depth of 0 for `dependents` is any."""
    whole = graph.reachable
    found = dict(impact.units)
    if dependents is not None:
        found = dict(_dependents(impact, whole, dependents)) | found
    units = {path: found[path] for path in graph.units if path in found}
    if keep_order and not command.destroys:
        units |= _bridges(whole, units)
    order = dag.order(spanning_needs(whole, units, command.destroys))
    shown = {*graph.units, *removed}
    # An edge that cannot be worked out, anywhere, may hide a dependent.
    judged = graph if dependents is not None and found else graph.narrowed(units)
    return Answer(
        {path: units[path] for path in order},
        tuple(path for path in impact.removed if path in removed),
        tuple(edge for edge in impact.edges_added if edge[0] in shown),
        tuple(edge for edge in impact.edges_removed if edge[0] in shown),
        tuple(_findings(impact, graph, judged)),
        len(graph.units),
        len(impact.changes.files),
        impact.changes.base,
        impact.changes.merge_base,
    )


def with_lost_order(result: Answer, graph: UnitGraph, command: Command) -> Answer:
    """With a warning wherever Terragrunt, given just these units, would not keep their order."""
    listed = graph.reachable.narrowed(result.units)
    queue = RunQueue(command, command.destroys, listed.needs(command.destroys), {}, {}, ())
    advice = "pass --keep-order to add the units in between, or run these through tgdag ci"
    lost = [
        finding if command.destroys or not finding.help else replace(finding, help=advice)
        for finding in lost_order_findings(listed, queue)
    ]
    return replace(result, findings=(*result.findings, *lost))


def _dependents(
    impact: Impact, whole: UnitGraph, depth: int
) -> Iterator[tuple[str, tuple[Reason, ...]]]:
    waiters: dict[str, list[str]] = {path: [] for path in (*whole.units, *impact.removed)}
    for path, unit in whole.units.items():
        for target in unit.dependencies:
            if target in waiters:
                waiters[target].append(path)
    starts = dict.fromkeys([*impact.units, *impact.removed], 0)
    hops = dag.distances(waiters, starts, depth or None) | starts
    for path in hops.keys() - starts.keys():
        nearer = [e for e in whole.units[path].edges if hops.get(e.target) == hops[path] - 1]
        reasons = (Reason("dependent", e.target, "dependency", (e.location,)) for e in nearer)
        yield path, tuple(reasons)[:MOST_REASONS]


def _bridges(whole: UnitGraph, units: Collection[str]) -> _Reasons:
    bridges = lost_order(whole.needs(), units).bridges
    reason = Reason("order", None, "dependency")
    return {path: (reason,) for path in bridges if not whole.units[path].external}


def _findings(impact: Impact, graph: UnitGraph, judged: UnitGraph) -> list[Finding]:
    own = merge_repeats(each for each in impact.unit_findings if each.unit in graph.units)
    explained = {each.location for each in own if each.rule == REMOVED_DEPENDENCY}
    return own + [
        each
        for each in judged.findings
        if not (each.rule == "missing-dependency" and each.location in explained)
    ]
