"""What there is to say about plans, whether of one unit or of a whole tree."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from tgdag.base.diagnostics import Finding, Location
from tgdag.plan_review.gates import Gates
from tgdag.plan_review.summary import UnitPlan, summarize
from tgdag.terraform.plan import Plan


@dataclass(frozen=True, slots=True)
class PlanReview:
    units: tuple[UnitPlan, ...]
    """In run order."""
    findings: tuple[Finding, ...]

    @property
    def totals(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        for unit in self.units:
            totals.update(unit.counts)
        return totals

    @property
    def detailed_exitcode(self) -> int:
        """2 only ever means changes: anything wrong, of whatever kind, is 1."""
        if any(finding.severity == "error" for finding in self.findings):
            return 1
        return max((unit.detailed_exitcode for unit in self.units), default=0)


def review_plan(unit: str, plan: Plan, gates: Gates, place: Location | None = None) -> PlanReview:
    """All that one plan shows without its tree. Findings point at `place`, or else at the plan."""
    summary, place = summarize(unit, plan), place or Location(plan.file)
    findings = []
    if plan.errored:
        message = f"the plan of {unit} failed, so it is partial and cannot be applied"
        findings.append(Finding("errored-plan", "error", message, place, unit))
    for address, action, words in summary.items:
        if action == "unknown":
            message = f"{address} has actions that tgdag does not know: {words}"
            advice = "read the plan itself; the counts hold only the known actions"
            findings.append(Finding("unknown-action", "warning", message, place, unit, help=advice))
    return PlanReview((summary,), (*findings, *gates.check(unit, plan, place)))
