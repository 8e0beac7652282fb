"""The units that a change affects or removes, and the edges that it adds or removes.

The `Impact` holds for the whole tree. An `Affected` is that impact cut down to the selected units,
widened to their dependents and put in run order.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from tgdag.base import dag, paths
from tgdag.base.diagnostics import CycleError, Exit, Finding, merge_repeats
from tgdag.changes import breakage
from tgdag.changes.comparison import Changes, Comparison, compare
from tgdag.changes.matching import Matcher
from tgdag.changes.reasons import MOST_REASONS, Reason, reasons_of
from tgdag.changes.watches import Watcher
from tgdag.config.command import Command
from tgdag.config.settings import GENERATED_DIRECTORY, STACK_FILE, UNIT_FILE
from tgdag.config.stacks import member_source
from tgdag.graph.selection import with_dependencies
from tgdag.graph.unit_graph import UnitGraph, spanning_needs
from tgdag.runs.order_findings import lost_order_findings
from tgdag.runs.run_queue import RunQueue
from tgdag.schedule.lost_order import lost_order
from tgdag.sources.remotes import Address
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit

Pair = tuple[str, str]
"""A dependent and its dependency."""
_Reasons = dict[str, tuple[Reason, ...]]


@dataclass(frozen=True, slots=True)
class Impact:
    changes: Changes
    before: Tree | None
    """None where files were only named. Edges are then not compared."""
    after: Tree
    units: Mapping[str, tuple[Reason, ...]]
    """In path order."""
    removed: tuple[str, ...]
    """In destroy order."""
    edges_added: tuple[Pair, ...]
    edges_removed: tuple[Pair, ...]
    unit_findings: tuple[Finding, ...]
    """Each is for one unit, or for none."""

    @property
    def findings(self) -> list[Finding]:
        return merge_repeats(self.unit_findings)


def find_affected(tree: Tree, comparison: Comparison) -> Impact:
    """What the commits or edits between two Git revisions do to a tree on the real disk."""
    changes = compare(tree.root, comparison)
    return impact_of(changes, tree.on_disk(changes.after) if changes.after else tree)


def impact_of(changes: Changes, after: Tree, others: Iterable[Unit] = ()) -> Impact:
    """For the units of `after`, the `others` from outside it, and all that they depend on."""
    before = after.on_disk(changes.before) if changes.before else None
    if not changes.files:
        return Impact(changes, before, after, {}, (), (), (), ())
    units = _units(after, others)
    affected, findings = _judged(changes, before, after, units)
    if before and not _may_redirect_edges(changes, before, after):
        untouched = (units.keys() & before.units.keys()) - affected.keys()
        before.reuse(units[path] for path in untouched)
    earlier = _units(before, filter(None, map(before.unit_at, units))) if before else {}
    gone = _gone(changes, before, after, units.values())
    units = {path: unit for path, unit in units.items() if path not in gone}
    for unit in units.values():
        findings += breakage.removed_dependencies(unit, gone)
    findings += _unfetched_stacks(before, after) if before else ()
    old, new = _edges(earlier), _edges(units) if before else {}
    compared = units.keys() | gone
    return Impact(
        changes,
        before,
        after,
        {path: reasons for path, reasons in affected.items() if path in units},
        tuple(_destroy_order(gone, before, earlier)),
        tuple(edge for edge in new if edge not in old),
        tuple(edge for edge in old if edge not in new and edge[0] in compared),
        tuple(findings),
    )


def _unfetched_stacks(before: Tree, after: Tree) -> Iterator[Finding]:
    """Where a remote stack's source changes, a unit may come or go unseen unless both are here.

    A copy that `stack generate` left on the disk can stand for only one of them.
    """
    reported = {gap.directory for gap in after.gaps}
    for directory, old in before.context.generated.items():
        if old.block.type != "stack" or directory in reported:
            continue
        new = after.context.generated.get(directory)
        sources = member_source(before.context, old), new and member_source(after.context, new)
        remote = (each for each in sources if isinstance(each, Address))
        if sources[0] != sources[1] and not all(map(after.context.copies.find, remote)):
            yield Finding(
                "unresolved-stack",
                "error",
                f'cannot tell which units stack "{old.block.label}" has gained or lost',
                (new or old).block.location,
                details=("its source changes, and not both have been fetched",),
                help="run tgdag fetch --base REF, or pass --source-map",
                exit=Exit.UNDECIDED,
            )


def _may_redirect_edges(changes: Changes, *trees: Tree) -> bool:
    """A link or a stack can move the edges of a unit that is not itself affected."""
    return any(
        tree.context.generated
        or any(paths.name(p) == STACK_FILE or tree.files.resolve(p) != p for p in changes.files)
        for tree in trees
    )


def _units(tree: Tree, others: Iterable[Unit]) -> dict[str, Unit]:
    units = with_dependencies(tree, [*tree.units.values(), *others])
    return {unit.path: unit for unit in units if unit.kind == "unit"}


def _edges(units: Mapping[str, Unit]) -> dict[Pair, None]:
    return {(path, target): None for path, unit in units.items() for target in unit.dependencies}


def _judged(
    changes: Changes, before: Tree | None, after: Tree, units: Mapping[str, Unit]
) -> tuple[dict[str, tuple[Reason, ...]], list[Finding]]:
    matcher = Matcher(changes, before, after)
    deletes = "deleted" in changes.files.values()
    now, then = Watcher(after), before and Watcher(before)
    affected = {}
    findings: list[Finding] = []
    for path, unit in units.items():
        watches = list(now.watches(unit))
        reasons = reasons_of(watches, matcher, changes, after.files)
        if reasons and deletes:
            findings += breakage.deleted_reads(unit, watches, matcher, changes)
        # Up to the first changed file that it asks for, a unit reads the same in both revisions.
        # So the old one has more to tell only if the unit is now too broken to ask.
        broken = unit.directory in after.unknown_contents or unit.config.problems
        if broken and then and before and (old := before.unit_at(path)):
            known = (watch for watch in then.watches(old) if watch.kind != "unknown")
            reasons = reasons_of([*watches, *known], matcher, changes, after.files)
        if reasons:
            affected[path] = reasons
            findings += _doubts(path, reasons)
    return affected, findings


def _doubts(unit: str, reasons: Iterable[Reason]) -> Iterator[Finding]:
    for reason in reasons:
        if reason.kind == "unknown":
            yield Finding(
                "unknown-read",
                "warning",
                "cannot tell which files are read here, so any change counts as affecting the unit",
                reason.chain[0],
                unit,
                help="if the path comes from the environment or a command, pass --env or --assume",
            )


def _gone(changes: Changes, before: Tree | None, after: Tree, units: Iterable[Unit]) -> set[str]:
    """The units and stacks that are no more. A stack that cannot be read may still have its own."""
    if before is None:
        deleted = {path for path, status in changes.files.items() if status == "deleted"}
        inside = (path for path in deleted if paths.is_within(path, after.root))
        directories = [paths.parent(path) for path in inside if paths.name(path) == UNIT_FILE]
        # Of a directory that was named whole, only the edges that led into it tell of its units.
        targets = {paths.join(after.root, path) for unit in units for path in unit.dependencies}
        directories += [path for path in targets if not deleted.isdisjoint(paths.ancestors(path))]
    else:
        directories = [unit.directory for unit in with_dependencies(before, before.units.values())]
    unsure = {gap.directory for gap in after.gaps if gap.finding.severity == "error"}
    return {
        after.files.shown(directory)
        for directory in directories
        if not _survives(directory, before, after) and unsure.isdisjoint(paths.ancestors(directory))
    }


def _survives(directory: str, before: Tree | None, after: Tree) -> bool:
    if before is None:
        return after.kind_at(directory) == "unit"
    dropped = directory in before.context.generated and directory not in after.context.generated
    if dropped and GENERATED_DIRECTORY in directory.split("/"):
        return False  # what is on the disk is left from an earlier run
    return after.kind_at(directory) == before.kind_at(directory)


def _destroy_order(gone: set[str], before: Tree | None, units: Mapping[str, Unit]) -> list[str]:
    if before is None:
        return sorted(gone)
    removed = [path for path in units if path in gone]
    try:
        return dag.order(spanning_needs(UnitGraph(before, units.values()), removed, reverse=True))
    except CycleError:  # removing them may be how the cycle is mended
        return removed


@dataclass(frozen=True, slots=True)
class Affected:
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
    absent_files: tuple[str, ...]
    """Those that were named and are not there, so that they count as deleted."""


def answer(
    impact: Impact,
    graph: UnitGraph,
    removed: Collection[str],
    command: Command,
    *,
    dependents: int | None = None,
    keep_order: bool = False,
) -> Affected:
    """`graph` and `removed` are what the filters select. A depth of 0 for `dependents` is any."""
    whole = graph.whole
    found = dict(impact.units)
    if dependents is not None:
        found = dict(_dependents(impact, whole, dependents)) | found
    units = {path: found[path] for path in graph.units if path in found}
    if keep_order and not command.destroys:
        units |= _bridges(whole, units)
    order = dag.order(spanning_needs(whole, units, command.runs_in_reverse(graph.tree.release)))
    shown = {*graph.units, *removed}
    # An edge that cannot be worked out, anywhere, may hide a dependent.
    # And the change may lie in a unit of a stack that could not be read.
    unread = map(
        graph.tree.files.shown, graph.tree.unknown_contents if impact.changes.files else ()
    )
    judged = graph if dependents is not None and found else graph.narrowed([*units, *unread])
    deleted = (path for path, status in impact.changes.files.items() if status == "deleted")
    return Affected(
        {path: units[path] for path in order},
        tuple(path for path in impact.removed if path in removed),
        tuple(edge for edge in impact.edges_added if edge[0] in shown),
        tuple(edge for edge in impact.edges_removed if edge[0] in shown),
        tuple(_findings(impact, graph, judged)),
        len(graph.units),
        len(impact.changes.files),
        impact.changes.base,
        impact.changes.merge_base,
        () if impact.before else tuple(map(graph.tree.files.shown, deleted)),
    )


def with_lost_order(result: Affected, graph: UnitGraph, command: Command) -> Affected:
    """With a warning wherever Terragrunt, given just these units, would not keep their order."""
    listed = graph.whole.narrowed(result.units)
    reverse = command.runs_in_reverse(graph.tree.release)
    queue = RunQueue(command, reverse, listed.needs(reverse), {}, {}, ())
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
    own = merge_repeats(
        each for each in impact.unit_findings if each.unit is None or each.unit in graph.units
    )
    explained = {each.location for each in own if each.rule == breakage.REMOVED_DEPENDENCY}
    return graph.allowing(own) + [
        each
        for each in judged.findings
        if not (each.rule == "missing-dependency" and each.location in explained)
    ]
