"""What every rule is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from tgdag.base.diagnostics import Finding, Location, Severity

if TYPE_CHECKING:
    from tgdag.linting.project import Project


class Unjudged(NamedTuple):
    """A rule lacks the facts to judge this unit."""

    unit: str
    reason: str


Outcomes = Iterable[Finding | Unjudged]


class Rule(NamedTuple):
    name: str
    severity: Severity
    """The default, which `tgdag.toml` can change."""
    summary: str
    why: str
    fix: str
    check: Callable[[Project], Outcomes]

    def finding(self, message: str, location: Location, unit: str, **evidence: Any) -> Finding:
        return Finding(self.name, self.severity, message, location, unit, **evidence)


def from_discovery(name: str, severity: Severity, summary: str, why: str, fix: str) -> Rule:
    """A rule whose findings come from reading the tree, as those of a listing do."""
    return Rule(name, severity, summary, why, fix, lambda project: project.discovered(name))
