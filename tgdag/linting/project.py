"""The facts that several rules ask for, each worked out once."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

from tgdag.base import dag, paths
from tgdag.base.diagnostics import Exit, Finding, Location
from tgdag.graph.unit_graph import UnitGraph
from tgdag.hcl.unknowns import fingerprint
from tgdag.invocation.command import Command
from tgdag.linting.settings import Settings
from tgdag.units.backends import Backend
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit
from tgdag.units.verdicts import ABSENT_FILE, Verdict, ignored_paths, verdicts
from tgdag.workspace.leaving_out import of_idle_stacks, roles_of

SUPPLIED_FILE = "supplied-file"
_INCOMPLETE = 1
_SPECIAL = re.compile(r"[\\.\[(){}*+?^$|]")
_ONLY_READERS = (":!*.hcl", ":!*.tf", ":!*.tofu", ":!*ignore", ":!*gitleaks*")

_Item = TypeVar("_Item")
Step = Callable[["Project"], Iterable[_Item]]
"""Goes through `units` or `all_units`, takes each by itself, and yields plain data. So it gives the
same for a project as for its parts in turn. It may follow an edge, but asks for no fact that rests
on all units, as `failures` and `state_owners` do."""


class StateOwner(NamedTuple):
    unit: Unit
    location: Location


class Project:
    """Rules report on the selected `units`, and judge them against the `whole` tree."""

    def __init__(self, graph: UnitGraph, settings: Settings, changed: Collection[str] = ()) -> None:
        self.graph = graph
        self.settings = settings
        self.files = graph.tree.files
        self.whole = graph.whole
        self.needs = self.whole.needs()
        self._roles = roles_of(graph)
        self.idle = {x: role for x, role in self._roles.idle.items() if x in graph.units}
        ignored = settings.ignored_paths.match
        live = self._roles.live(self.whole.units.values())
        self.all_units = [unit for unit in live if not ignored(unit.config_path)]
        self.units = [unit for unit in self.all_units if unit.path in graph.units]
        self.changed = set(changed)
        others = (unit for unit in self.all_units if unit.path not in graph.units)
        self.dependents = [x for x in others if changed and self.changed & {*x.dependencies}]
        """Not selected, but a `changed` unit may have taken away what they need."""
        self._reach = cache(self._reach_of_all)  # its parts share it
        self._made: dict[Callable[[Tree], Any], Any] = {}
        self.done: dict[Step[Any], list[Any]] = {}
        self.known_remedies: dict[str, list[str]] = {}
        """By unit, those that workers have found."""

    def results(self, step: Step[_Item]) -> list[_Item]:
        if step not in self.done:
            self.done[step] = list(step(self))
        return self.done[step]

    def once(self, make: Callable[[Tree], _Item]) -> _Item:
        """What a step needs of the tree, made once for the project and all its parts."""
        if make not in self._made:
            self._made[make] = make(self.graph.tree)
        made: _Item = self._made[make]
        return made

    def part(self, units: Sequence[Unit]) -> Project:
        """For steps to go through, before any rule has run: some of `all_units`."""
        part = copy(self)
        part.all_units, part.done = list(units), {}
        part.units = [unit for unit in units if unit.path in self.graph.units]
        return part

    @cached_property
    def stacks(self) -> list[Unit]:
        """Those that generate a selected unit."""
        stacks = [unit for unit in self.graph.tree.units.values() if unit.kind == "stack"]
        above = {
            folder for unit in self.units if stacks for folder in paths.ancestors(unit.directory)
        }
        return [stack for stack in stacks if stack.directory in above]

    @cached_property
    def discovery_findings(self) -> list[Finding]:
        """Their `exit` is UNDECIDED only where the graph is incomplete and that is not allowed."""
        skipped = self.whole.units.keys() - {unit.path for unit in self.units}
        found = [doubt for doubt in self.graph.selection_findings if doubt.unit not in skipped]
        templates = of_idle_stacks(self.graph.tree, self._roles)
        found = [doubt for doubt in found if (doubt.location, doubt.message) not in templates]
        found += [finding for unit in self.units for finding in unit.findings]
        for unit in self.dependents:
            gone = tuple(f"{path} " for path in self.changed.intersection(unit.dependencies))
            lost = (x for x in unit.findings if x.rule == "missing-dependency")
            found += (each for each in lost if each.message.startswith(gone))
        return [self._for_lint(finding) for finding in self._excused(found)]

    def _excused(self, findings: list[Finding]) -> Iterator[Finding]:
        """An include that a run may be given is one warning, like a file that is only read."""
        lost = {
            x: _looked_for(self.whole.units[x.unit], x)
            for x in findings
            if x.unit and x.rule == "missing-include"
        }
        supplied = ignored_paths(self.graph.tree, set().union(*lost.values())) if lost else ()
        first: dict[str, Finding] = {}
        for finding in findings:
            if places := [path for path in lost.get(finding, ()) if path in supplied]:
                name = paths.name(places[0])
                message = f"the included file {name} is not here, so edges may be missing"
                warning = replace(
                    finding,
                    rule=ABSENT_FILE,
                    message=message,
                    details=("Git ignores it, so a run may be given it",),
                    help=f"supply {name}",
                    related=(),
                )
                finding = replace(first.setdefault(name, warning), unit=finding.unit)
            yield finding

    def discovered(self, rule: str) -> list[Finding]:
        return [finding for finding in self.discovery_findings if finding.rule == rule]

    @cached_property
    def state_owners(self) -> dict[Hashable, list[StateOwner]]:
        """By `StateAddress`; or where that is known only in part, by a mark of its calls."""
        owners: dict[Hashable, list[StateOwner]] = {}
        for path, key, location in self.results(states):
            owners.setdefault(key, []).append(StateOwner(self.whole.units[path], location))
        return owners

    @cached_property
    def applied(self) -> list[Unit]:
        """The units that an apply runs, each once for every source that it could have."""
        return [variant for unit in self.units if is_applied(unit) for variant in unit.variants]

    @cached_property
    def failures(self) -> dict[str, list[Finding]]:
        """By rule. What only a unit's turn evaluates does not count for one that has none."""
        found: dict[str, list[Finding]] = {}
        first: dict[str, Finding] = {}
        for (finding, _, _, ignored), counts in self.results(failing_units):
            if finding.rule == ABSENT_FILE:  # one finding for each file, wherever it is read
                if finding.message not in first:
                    first[finding.message] = self._if_documented(finding, ignored)
                finding = replace(first[finding.message], unit=finding.unit)
            if counts:
                found.setdefault(finding.rule, []).append(finding)
        return found

    def tracked_text(self, *arguments: str) -> str:
        from tgdag.base.git import tracked_text

        return tracked_text(self.graph.tree.root, *arguments)

    def _if_documented(self, finding: Finding, name: str | None) -> Finding:
        """A team that ignores a file, and names it in a manual or a script, supplies it."""
        if name is None:
            return finding
        word = r"(^|[^[:alnum:]_.-]){}([^[:alnum:]_-]|$)".format(_SPECIAL.sub(r"\\\g<0>", name))
        found = self.tracked_text("-lz", "-e", word, "--", *_ONLY_READERS).partition("\0")[0]
        details = (f"Git ignores it, and {found} names it",)
        note = replace(finding, rule=SUPPLIED_FILE, details=details, help=f"supply {name}")
        return note if found else finding

    def waits_for(self, unit: str, others: Iterable[str]) -> bool | None:
        """Whether it is one of them, or its edges lead to one. None if that is unknown."""
        bit, reach = self._reach()
        reached = reach.get(unit, _INCOMPLETE)
        return any(reached & bit[other] for other in others) or (
            None if reached & _INCOMPLETE else False
        )

    def _reach_of_all(self) -> tuple[dict[str, int], dict[str, int]]:
        """As a bitset, each unit and all that it waits for. A unit behind a cycle has none."""
        bit = {path: 2 << index for index, path in enumerate(self.needs)}
        reach: dict[str, int] = {}
        for path in dag.order(self.needs):
            reach[path] = bit[path] | (
                0 if edges_are_known(self.whole.units[path]) else _INCOMPLETE
            )
            for target in self.needs[path]:
                reach[path] |= reach[target]
        return bit, reach

    def may_read(self, unit: Unit, name: str) -> bool:
        """Whether anything might use the dependency `name`."""
        named = (use.name in (name, None) for _, use in unit.dependency_uses)
        return bool(unit.config.problems) or any(named)

    def _for_lint(self, finding: Finding) -> Finding:
        tolerated = finding.severity != "error" or self.graph.allow_incomplete
        if finding.exit == Exit.UNDECIDED and tolerated:
            return replace(finding, exit=Exit.FINDING)
        return finding


def states(project: Project) -> Iterator[tuple[str, Hashable, Location]]:
    """The step behind `state_owners`."""
    for unit in project.all_units:
        if (backend := unit.backend) and (key := backend.address or _same_calls(unit, backend)):
            yield unit.path, key, backend.location


def failing_units(project: Project) -> Iterator[tuple[Verdict, bool]]:
    """The step behind `failures`. With each verdict, whether it counts."""
    for each in verdicts(project.units):
        yield each, each.early or is_applied(project.whole.units[each.finding.unit or ""])


def _looked_for(unit: Unit, finding: Finding) -> list[str]:
    """The places where a file would mend a `missing-include`."""
    reads = (x for x in unit.reads if x.chain and str(x.chain[0]) == str(finding.location))
    return [x.path for x in reads if x.path and not unit.tree.files.kind(x.path)]


def _same_calls(unit: Unit, backend: Backend) -> Hashable:
    """One call gives one account or one value only where all that chooses credentials is alike."""
    state, role = unit.remote_state, unit.config.attribute(None, "iam_role")
    if not (state and backend.partly_known):
        return None
    mark = fingerprint(
        [
            state.value("config"),
            backend.type,
            backend.settings,
            backend.server,
            role.value if role else None,
        ]
    )
    return mark and (mark, state.file.path)


def edges_are_known(unit: Unit) -> bool:
    return not any(finding.severity == "error" for finding in unit.findings)


def is_applied(unit: Unit) -> bool:
    """Whether `run --all apply` is known to run it."""
    excluded = unit.exclude.applies_to(Command()) if unit.exclude else False
    return excluded is False and unit.skip is False


def whole_file(unit: Unit) -> Location:
    """The place of a finding about something that the unit's file lacks."""
    return replace(unit.location, line=1)
