"""What a unit may lose through a change that is not its own: another unit's output, or a variable
of `tgdag.toml`. Neither need make it run, so the loss may come only with a later apply."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from tgdag.base import dag
from tgdag.base.diagnostics import InputError, some
from tgdag.base.files import AbsentContent
from tgdag.changes.differences import Change
from tgdag.changes.impact import Impact
from tgdag.config.config import Config
from tgdag.config.model import Dependency
from tgdag.hcl.values import Cause, Term, Unknown, Value
from tgdag.invocation.options import Invocation
from tgdag.plan_review.summary import UnitPlan
from tgdag.reviewing.comparing import compare_unit, marks_for, why_blind
from tgdag.reviewing.dangers import block_of
from tgdag.reviewing.fates import Fates
from tgdag.reviewing.losses import (
    Resources,
    as_resources,
    changes_of,
    in_order,
    same_variables,
    versions_of,
)
from tgdag.reviewing.marks import Marks
from tgdag.units.facets import facets
from tgdag.units.objects import Expansion
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit
from tgdag.workspace.loading import LoadedGraph

_APPLIED = Cause("uses a dependency's outputs, which exist only once it is applied")


class _Outputs(NamedTuple):
    """Those of one unit, as its code gives them before and after."""

    then: dict[str, Value]
    now: dict[str, Value]
    changed: set[str]


def indirect_losses(
    impact: Impact,
    graph: LoadedGraph,
    needs: dag.Needs,
    own: Mapping[str, Resources],
    plans: Iterable[UnitPlan],
) -> dict[str, Resources]:
    """By selected unit, what is not already among its `own` losses. `needs` is the whole graph.

    A dependent's plan is made with today's outputs, so it settles nothing here. But the plan of
    the changed unit can show that no output changes, and any plan is made with CI's variables.
    """
    planned = {each.path: each for each in plans}
    changed = (path for path in impact.differences if changes_of(impact, path))
    suppliers = {x for x in changed if x not in planned or planned[x].changed_outputs}
    unplanned = [path for path in graph.units if path not in planned]
    by_settings = _by_settings(impact, graph.invocation, unplanned)
    by_outputs = (x for x in _OutputChain(impact, suppliers).follow(needs) if x[0] in graph.units)
    found: dict[str, Resources] = {}
    for path, condition, fates in (*by_settings, *by_outputs):
        direct, earlier = own.get(path, Resources()), found.get(path, Resources())
        said = {block_of(each.address) for each in (*direct.lost, *earlier.lost)}
        doubts = Fates(
            [each.only(condition) for each in fates.dropped],
            [each.only(condition) for each in fates.replaced],
        )
        lost = [x for x in as_resources(doubts, None).lost if block_of(x.address) not in said]
        unread = [] if direct.unread or earlier.unread else fates.unread
        if lost or unread:
            found[path] = replace(
                earlier,
                lost=in_order((*earlier.lost, *lost)),
                unread=(*earlier.unread, *(each.only(condition) for each in unread)),
            )
    return found


def _by_settings(
    impact: Impact, invocation: Invocation, units: Iterable[str]
) -> Iterator[tuple[str, str, Fates]]:
    """The top level's `env` and `assume` stand for what CI has, though no job gets them."""
    file = invocation.settings
    if file is None or file.path not in impact.changes.files or impact.before is None:
        return
    for path in (x for x in units if x in impact.before.units and x not in impact.parents):
        with suppress(InputError, AbsentContent):  # an old tgdag.toml that cannot be used
            for _, old, new in impact.profiles.versions(path, path):
                if old and new and (fates := _with_other_settings(old, new)):
                    yield path, "if CI's variables change as in tgdag.toml", fates


def _with_other_settings(old: Unit, new: Unit) -> Fates | None:
    then, now = old.tree.context.settings, new.tree.context.settings
    if (then.environment, then.assumed) == (now.environment, now.assumed):
        return None
    names = {name for name, _ in then.environment.items() ^ now.environment.items()}
    variables = (x.removeprefix("TF_VAR_") for x in sorted(names) if x.startswith("TF_VAR_"))
    changes = [*_differences(old, new, Marks()), *(Change("input", name) for name in variables)]
    fates = compare_unit(old, new, changes, {})[0]
    if same_variables(old, new) and then.assumed.keys() == now.assumed.keys():
        return fates
    # What was unknown and is now given, or the other way round, need not have changed.
    return Fates([x for x in fates.dropped if x.certain and x.object.certain], fates.replaced)


def _differences(old: Unit, new: Unit, mark: Marks) -> list[Change]:
    then, now = facets(old), facets(new)
    return [Change(*x) for x in then | now if mark(then.get(x)) != mark(now.get(x))]


class _OutputChain:
    """Works out each changed unit's outputs from its code, and evaluates its dependents with the
    old and the new ones. Their outputs may then differ in turn.

    `output "zones" { value = var.zones }` loses a zone, a dependent has `for_each = var.zones`,
    and so it would lose that key. An output that gains a zone raises no doubt.
    """

    def __init__(self, impact: Impact, suppliers: set[str]) -> None:
        self._impact, self._suppliers = impact, suppliers
        self._outputs: dict[str, dict[str | None, _Outputs]] = {}
        """By unit and profile, where any of them changes."""
        self._trees: dict[Tree, _WithOutputs] = {}

    def follow(self, needs: dag.Needs) -> Iterator[tuple[str, str, Fates]]:
        awaited = {target for targets in needs.values() for target in targets}
        behind: set[str] = set()  # a file that is read gives outputs without an edge of its own
        for path in dag.order(needs) if self._suppliers & awaited else ():
            if any(target in self._outputs or target in behind for target in needs[path]):
                behind.add(path)
            if path in behind or (path in self._suppliers and path in awaited):
                with suppress(AbsentContent):
                    yield from self._visit(path, path in awaited)

    def _visit(self, path: str, has_dependents: bool) -> Iterator[tuple[str, str, Fates]]:
        changes = changes_of(self._impact, path)
        by_profile: dict[str | None, _Outputs] = {}
        for profile, old, new in versions_of(self._impact, path):
            if not (old and new and old.at_hand and new.at_hand):
                continue
            blocks = (*new.dependency_blocks, *new.borrowed_blocks)
            taken = {x.supplier for x in new.output_uses} | {x.target or "" for x in blocks}
            found = {x: self._in_profile(x, profile) for x in taken & self._outputs.keys()}
            known = {supplier: each for supplier, each in found.items() if each.changed}
            if fed := _changed_for(new, known):
                old = self._given(old, self._by_old_path({x: known[x].then for x in known}))
                new = self._given(new, {x: known[x].now for x in known})
                differences = _differences(old, new, marks_for(changes))
                fates = compare_unit(old, new, differences, self._impact.moved)[0]
                yield path, f"once {some(fed)} changes", fates
            if has_dependents and (fed or path in self._suppliers):
                outputs = _outputs_of(old, new, marks_for(changes))
                if outputs is None and not fed and old.twin and new.twin:
                    outputs = _outputs_of(old.twin, new.twin, marks_for(changes))
                by_profile[profile] = outputs or _Outputs({}, {}, set())
        if any(each.changed for each in by_profile.values()):
            self._outputs[path] = by_profile

    def _in_profile(self, supplier: str, profile: str | None) -> _Outputs:
        by_profile = self._outputs[supplier]
        return by_profile.get(profile) or next(iter(by_profile.values()))

    def _by_old_path(self, outputs: dict[str, Value]) -> dict[str, Value]:
        moved = self._impact.moved
        return outputs | {old: outputs[new] for old, new in moved.items() if new in outputs}

    def _given(self, unit: Unit, outputs: Mapping[str, Value]) -> Unit:
        if unit.tree not in self._trees:
            self._trees[unit.tree] = _WithOutputs(unit.tree)
        return self._trees[unit.tree].evaluate(unit, outputs)


def _changed_for(unit: Unit, known: Mapping[str, _Outputs]) -> list[str]:
    """The changed outputs that it takes, in words."""
    uses = (x for x in unit.output_uses if x.block.fetches and x.supplier in known)
    return sorted(
        {
            f"the output {name} of {use.supplier}"
            for use in uses
            for name in known[use.supplier].changed
            if use.name in (None, name)
        }
    )


def _outputs_of(old: Unit, new: Unit, mark: Marks) -> _Outputs | None:
    """None if they stay the same, or if the code is not at hand, which is reported for the unit
    itself. One that is removed while it is still read is reported as an error."""
    if why_blind(old) or why_blind(new):
        return None
    roots = Expansion(old), Expansion(new)
    then, now = ({name: root.output(name) for name in root.module.outputs} for root in roots)
    changed = {x for x in then if x not in now or mark(then[x]) != mark(now[x])}
    return _Outputs(then, now, changed) if changed else None


class _WithOutputs:
    """A copy of a tree in which `dependency.NAME.outputs` has values."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree.with_settings(tree.context.settings)
        self._tree.context.dependency_values = self._values
        self._directory = ""
        self._own: dict[str, Value] = {}
        self._borrowed: dict[str, Value] = {}

    def evaluate(self, unit: Unit, outputs: Mapping[str, Value]) -> Unit:
        """It holds until the next call. `outputs` are by unit, and those of others stay unknown."""
        self._directory = unit.directory
        self._own = self._blocks(unit.dependency_blocks, outputs)
        self._borrowed = self._blocks(unit.borrowed_blocks, outputs)
        return self._tree.unit_at(unit.path) or unit

    def _values(self, config: Config) -> dict[str, Value]:
        is_own = config.directory == self._directory
        return self._borrowed | self._own if is_own else self._own | self._borrowed

    def _blocks(
        self, blocks: Iterable[Dependency], outputs: Mapping[str, Value]
    ) -> dict[str, Value]:
        found: dict[str, Value] = {}
        for block in blocks:
            steps = [*block.name.removesuffix("]").split("[", 1), "outputs"]
            members = self._tree.units_of_stack(block.target)
            for member, path in (members or {"": block.target or ""}).items():
                way = [*steps, *filter(None, member.split("."))]
                unknown = Unknown(_APPLIED, term=Term("dependency", tuple(way)))
                _put(found, way, outputs.get(path, unknown) if block.fetches else unknown)
        return found


def _put(into: dict[str, Any], way: Sequence[str], value: Value) -> None:
    for step in way[:-1]:
        into = into.setdefault(step, {})
    into[way[-1]] = value
