"""What a team has decided about linting its tree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from tgdag.base.diagnostics import Location, Severity
from tgdag.base.path_patterns import Patterns

Level = Literal["error", "warning", "note", "off"]
FailOn = Literal["error", "warning", "note", "never"]


class Boundary(NamedTuple):
    """Units that match `sources` may not depend on `targets`, but for the `exceptions`."""

    sources: Patterns
    targets: Patterns
    exceptions: Patterns
    reason: str | None
    location: Location


@dataclass(frozen=True, slots=True)
class Settings:
    severities: Mapping[str, Level] = field(default_factory=dict)
    ignored_paths: Patterns = field(default_factory=Patterns)
    boundaries: tuple[Boundary, ...] = ()
    supplied_variables: tuple[str, ...] = ()
    """Globs of the names of those that a run sets from outside."""
    fail_on: FailOn = "error"
    selected: frozenset[str] = frozenset()
    """The only rules to report. Empty means all."""
    notes: bool = False

    def fails(self, severity: Severity) -> bool:
        ranks = ("never", "error", "warning", "note")
        return ranks.index(severity) <= ranks.index(self.fail_on)

    def with_flags(
        self, select: frozenset[str], ignore: frozenset[str], fail_on: FailOn | None, notes: bool
    ) -> Settings:
        """The command line beats the file: a selected rule runs even if the file turns it off."""
        severities: dict[str, Level] = {
            rule: level
            for rule, level in self.severities.items()
            if level != "off" or rule not in select
        }
        severities.update(dict.fromkeys(ignore, "off"))
        fail_on = fail_on or self.fail_on
        return replace(self, severities=severities, selected=select, fail_on=fail_on, notes=notes)
