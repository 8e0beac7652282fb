"""A run on a tree that was never applied: who lives on mock outputs, and who fails without."""

from __future__ import annotations

from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass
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
    # Without the order, whether a dependency has ended in time depends on the durations.
    racing = schedule(queue.needs, seconds, rules, failing).turns if rules.ignore_order else ()
    turns = {turn.name: turn for turn in racing}
    applied: set[str] = set()

    def has_outputs(target: str | None, user: str) -> bool:
        if target is None or target not in applied:
            return False
        late = user in turns and target in turns and turns[target].end > turns[user].start
        code = graph.units[target].module
        return not late and bool(code.module.outputs or code.doubt)

    outcomes = {}
    for path in dag.order(queue.needs):
        unit = graph.units[path]
        blocks = [
            block
            for block in unit.dependency_blocks
            if not (_fetches(block) and has_outputs(block.target, path))
        ]
        outcomes[path] = _outcome(unit, blocks, command)
        if command == "apply" and path not in failing and not outcomes[path].failures:
            applied.add(path)
    return FreshRun(outcomes)


def _fetches(block: Dependency) -> bool:
    return block.enabled is not False and block.skip_outputs is not True


def _outcome(unit: Unit, blocks: list[Dependency], command: str) -> Outcome:
    mocked, failures, doubts = [], [], []
    reads = [read for read in unit.outputs_read if read.certain] if blocks else []
    for block in blocks:
        usable = _mocks_usable(block, command)
        if usable:
            mocked.append(block)
        if usable is None or (not usable and _is_unclear(block)):
            message = f'cannot tell whether dependency "{block.name}" lets a first {command} run'
            doubts.append(Finding("unresolved-mock", "warning", message, block.location, unit.path))
        elif not usable and _fetches(block):
            failures.append(_no_outputs(unit, block, command))
        elif not isinstance(keys := block.mocks.outputs if block.mocks and usable else {}, Unknown):
            own = (read for read in reads if read.block.name == block.name)
            failures += [_no_mock(unit, read, command) for read in own if read.output not in keys]
    return Outcome(tuple(mocked), tuple(failures), tuple(doubts))


def _mocks_usable(block: Dependency, command: str) -> bool | None:
    """A disabled block gives its mocks whatever the list of commands says."""
    return block.mocks is not None and (block.enabled is False or block.mocks.allowed_for(command))


def _is_unclear(block: Dependency) -> bool:
    unknown = any(isinstance(each, Unknown) for each in (block.enabled, block.skip_outputs))
    return unknown or (_fetches(block) and block.target is None)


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
