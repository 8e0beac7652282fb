"""A run on a tree that was never applied: who lives on mock outputs, and who fails without.

A dependency has outputs only once this run has applied it, and only if its module declares some.
A unit can also fail on `dependency` blocks that are not its own: those of an exposed include, those
of a file that it reads, and those of a dependency with no `remote_state`, whose whole configuration
Terragrunt evaluates. Where it cannot be worked out, the unit is taken to succeed, with a warning.
"""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, merge_repeats
from tgdag.config.model import Dependency
from tgdag.graph.unit_graph import UnitGraph
from tgdag.hcl.values import Unknown
from tgdag.runs.run_queue import RunQueue
from tgdag.schedule.policy import Rules
from tgdag.schedule.timeline import schedule
from tgdag.units.output_reads import OutputRead
from tgdag.units.unit import Unit

_NO_EDGE = "a block in a file that is read makes no edge; add its path to dependencies.paths"
_EXPOSED = "an exposed include is evaluated on its own, whatever the unit overrides"


class Outcome(NamedTuple):
    """What one unit makes of its `dependency` blocks that have no real outputs."""

    mocked: tuple[Dependency, ...]
    failures: tuple[Finding, ...]
    doubts: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class FreshRun:
    outcomes: Mapping[str, Outcome]

    @property
    def failing(self) -> list[str]:
        return [unit for unit, outcome in self.outcomes.items() if outcome.failures]

    @property
    def mocked(self) -> dict[str, tuple[Dependency, ...]]:
        """The units that run on mock outputs, with the blocks that supply them."""
        found = self.outcomes.items()
        return {unit: each.mocked for unit, each in found if each.mocked and not each.failures}

    @property
    def findings(self) -> list[Finding]:
        outcomes = self.outcomes.values()
        return merge_repeats(found for each in outcomes for found in each.failures + each.doubts)

    def among(self, units: Container[str]) -> FreshRun:
        return FreshRun({unit: each for unit, each in self.outcomes.items() if unit in units})


def fresh_run(
    graph: UnitGraph,
    queue: RunQueue,
    seconds: Mapping[str, float],
    rules: Rules,
    failing: Collection[str],
) -> FreshRun:
    """Only an apply makes outputs: those of the units that it has applied by then."""
    command = queue.command.action.name
    units = graph.whole.units
    # Where no edge orders two units, whether one has ended in time depends on the durations.
    races = rules.ignore_order or any(units[path].borrowed_blocks for path in queue.needs)
    racing = schedule(queue.needs, seconds, rules, failing).turns if races else ()
    turns = {turn.name: turn for turn in racing}
    applied: set[str] = set()
    reads_outputs = graph.tree.context.settings.reads_outputs

    def has_outputs(target: str | None, user: str) -> bool:
        if (members := graph.tree.units_of_stack(target)) is not None:
            return any(has_outputs(member, user) for member in members.values())
        if target is None or target not in applied:
            return False
        late = user in turns and target in turns and turns[target].end > turns[user].start
        code = units[target].module
        return not late and bool(code.module.outputs or code.doubt)

    def own_outcome(unit: Unit, user: str) -> Outcome:
        def lacking(blocks: Iterable[Dependency]) -> list[Dependency]:
            if not reads_outputs:  # mocks still stand in; where there are none, any read passes
                return [x for x in blocks if _mocks_usable(x, command) is not False]
            return [x for x in blocks if not (x.fetches and has_outputs(x.target, user))]

        blocks = [_as_run(unit, block, units) for block in unit.dependency_blocks]
        own = _outcome(unit, lacking(blocks), unit.outputs_read, command)
        read = _outcome(unit, lacking(unit.borrowed_blocks), [], command)
        exposed = _outcome(unit, lacking(unit.exposed_blocks), [], command)
        failures = [replace(finding, help=_NO_EDGE) for finding in read.failures]
        failures += [replace(finding, details=(_EXPOSED,)) for finding in exposed.failures]
        return Outcome(
            own.mocked + read.mocked, (*own.failures, *failures), own.doubts + read.doubts
        )

    outcomes: dict[str, Outcome] = {}
    sound: set[str] = set()
    for path in dict.fromkeys([*turns, *dag.order(queue.needs)]):
        outcome = own_outcome(units[path], path)
        opened = opened_for_outputs(units[path], units, sound) if reads_outputs else []
        broken = next((x for x in opened if own_outcome(x, path).failures), None)
        if broken is None:
            sound.update(unit.path for unit in opened)
        elif not outcome.failures:
            cause = own_outcome(broken, path).failures[0]
            detail = (
                f"to read outputs, Terragrunt evaluates {broken.path}, which has no remote_state"
            )
            outcome = outcome._replace(failures=(replace(cause, unit=path, details=(detail,)),))
        outcomes[path] = outcome
        if command == "apply" and path not in failing and not outcome.failures:
            applied.add(path)
    return FreshRun(outcomes)


def _as_run(unit: Unit, block: Dependency, units: Mapping[str, Unit]) -> Dependency:
    target = units.get(block.target or "") if unit.tree.release.honours_skip else None
    skipped = target and target.skip is True and unit.declares(block)
    return block._replace(enabled=False) if skipped else block


def opened_for_outputs(unit: Unit, units: Mapping[str, Unit], sound: Container[str]) -> list[Unit]:
    """Without a `remote_state`, fetching a unit's outputs takes its own dependencies' too."""
    found, seen = [unit], {unit.path}
    for each in found:
        asked = [block.target for block in each.dependency_blocks if block.fetches]
        of_stacks = [x for path in asked for x in (unit.tree.units_of_stack(path) or {}).values()]
        for path in (*asked, *of_stacks):
            target = units.get(path or "")
            if target and path not in seen and path not in sound and not target.remote_state:
                seen.add(target.path)
                found.append(target)
    return found[1:]


def _outcome(unit: Unit, blocks: list[Dependency], read: list[OutputRead], command: str) -> Outcome:
    mocked, failures, doubts = [], [], []
    reads = [each for each in read if each.certain]
    for block in blocks:
        usable = _mocks_usable(block, command)
        if usable:
            mocked.append(block)
        if usable is None or (not usable and _is_unclear(block)) or _may_mock_itself(unit, block):
            message = f'cannot tell whether dependency "{block.name}" lets a first {command} run'
            doubts.append(Finding("unresolved-mock", "warning", message, block.location, unit.path))
        elif not usable and block.fetches:
            failures.append(_no_outputs(unit, block, command))
        elif not isinstance(keys := block.mocks.outputs if block.mocks and usable else {}, Unknown):
            own = (read for read in reads if read.block.name == block.name)
            failures += [_no_mock(unit, read, command) for read in own if read.output not in keys]
    return Outcome(tuple(mocked), tuple(failures), tuple(doubts))


def _mocks_usable(block: Dependency, command: str) -> bool | None:
    """A disabled block gives its mocks whatever the list of commands says."""
    return block.mocks is not None and (block.enabled is False or block.mocks.allowed_for(command))


def _may_mock_itself(unit: Unit, block: Dependency) -> bool:
    """Under an experiment of 1.2.3, the target's `outputs` block gives mocks."""
    target = unit.tree.unit_at(block.target or "") if unit.tree.release.may_have_more else None
    return bool(target and target.at_hand and target.config.blocks("outputs"))


def _is_unclear(block: Dependency) -> bool:
    unknown = any(isinstance(each, Unknown) for each in (block.enabled, block.skip_outputs))
    return unknown or (block.fetches and block.target is None)


def _no_mock(unit: Unit, read: OutputRead, command: str) -> Finding:
    lack = f'dependency "{read.block.name}" has no mock for "{read.output}" during {command}'
    return Finding(
        "no-outputs", "warning", f"the unit would fail: {lack}", read.use.location, unit.path
    )


def _no_outputs(unit: Unit, block: Dependency, command: str) -> Finding:
    if block.mocks:
        lack, place = f"its mocks are not allowed for {command}", block.mocks.allowed_location
        remedy = f'add "{command}" to mock_outputs_allowed_terraform_commands'
    else:
        lack, place, remedy = "it has no mock_outputs", None, "add mock_outputs"
    if command == "apply":
        remedy = "apply the dependency first; if it has no outputs, set skip_outputs = true"
    message = f'the unit would fail: dependency "{block.name}" has no outputs, and {lack}'
    return Finding(
        "no-outputs", "warning", message, place or block.location, unit.path, help=remedy
    )
