"""What every rule is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from tgdag.diagnostics import Finding, Location, Severity

if TYPE_CHECKING:
    from tgdag.lint.project import Project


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
