"""The facts that several rules ask for, each worked out once."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Exit, Finding, Location
from tgdag.config.command import Command
from tgdag.graph.unit_graph import UnitGraph
from tgdag.linting.settings import Settings
from tgdag.units.backends import StateAddress
from tgdag.units.parents import includers
from tgdag.units.unit import Unit


class StateOwner(NamedTuple):
    unit: Unit
    location: Location


class Project:
    """Rules report on the selected `units`, and judge them against the `whole` tree."""

    def __init__(self, graph: UnitGraph, settings: Settings) -> None:
        self.graph = graph
        self.settings = settings
        self.files = graph.tree.files
        self.whole = graph.whole
        self.needs = self.whole.needs()
        self.all_units = self._real_units()
        self.units = [unit for unit in self.all_units if unit.path in graph.units]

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
        found += [finding for unit in self.units for finding in unit.findings]
        return [self._for_lint(finding) for finding in found]

    def discovered(self, rule: str) -> list[Finding]:
        return [finding for finding in self.discovery_findings if finding.rule == rule]

    @cached_property
    def state_owners(self) -> dict[StateAddress, list[StateOwner]]:
        owners: dict[StateAddress, list[StateOwner]] = {}
        for unit in self.all_units:
            if (backend := unit.backend) and backend.address:
                owners.setdefault(backend.address, []).append(StateOwner(unit, backend.location))
        return owners

    def may_read(self, unit: Unit, name: str) -> bool:
        """Whether anything might use the dependency `name`."""
        named = (use.name in (name, None) for _, use in unit.dependency_uses)
        return bool(unit.config.problems) or any(named)

    def _real_units(self) -> list[Unit]:
        """Without those that are ignored, that others include, or that stacks make copies of."""
        units = [unit for unit in self.whole.units.values() if unit.kind == "unit"]
        origins = {unit.config_path: self.files.origin(unit.config_path) for unit in units}
        models = {*includers(units), *(x for path, x in origins.items() if x != path)}
        ignored = self.settings.ignored_paths.match
        return [u for u in units if u.config_path not in models and not ignored(u.config_path)]

    def _for_lint(self, finding: Finding) -> Finding:
        tolerated = finding.severity != "error" or self.graph.allow_incomplete
        if finding.exit == Exit.UNDECIDED and tolerated:
            return replace(finding, exit=Exit.FINDING)
        return finding


def edges_are_known(unit: Unit) -> bool:
    return not any(finding.severity == "error" for finding in unit.findings)


def is_applied(unit: Unit) -> bool:
    """Whether `run --all apply` is known to run it."""
    excluded = unit.exclude.applies_to(Command()) if unit.exclude else False
    return excluded is False and unit.skip is False


def whole_file(unit: Unit) -> Location:
    """The place of a finding about something that the unit's file lacks."""
    return replace(unit.location, line=1)
