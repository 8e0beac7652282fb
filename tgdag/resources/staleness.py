"""What a saved plan was made from, and whether it can still be applied."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from tgdag.base.diagnostics import Finding, Location
from tgdag.resources.state_diff import Difference, compare_objects
from tgdag.terraform.saved_plan import Member, SavedPlan
from tgdag.terraform.state import State

Verdict = Literal["current", "stale", "other-state"]


@dataclass(frozen=True, slots=True)
class Staleness:
    verdict: Verdict
    explanation: str
    findings: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class SavedPlanSummary:
    file: str
    members: tuple[Member, ...]
    state: State
    drift: tuple[Difference, ...] | None
    """What the plan's refresh found; None if the state before it was not saved."""


def summarize(plan: SavedPlan) -> SavedPlanSummary:
    state, before = plan.state(), plan.state_before_refresh()
    drift = None if before is None else tuple(_drift(before, state))
    return SavedPlanSummary(plan.file, plan.members, state, drift)


def _drift(before: State, after: State) -> list[Difference]:
    """Planning also reads data sources and rewrites dependencies, and neither is drift."""
    managed = {each.name for each in before.instances if each.address.mode == "managed"}
    return [
        Difference(difference.address, difference.kind, difference.edits)
        for difference in compare_objects(before, after)
        if difference.address in managed and (difference.edits or difference.kind == "removed")
    ]


def check_staleness(plan: SavedPlanSummary, current: State | None) -> Staleness:
    """`current` is None where no state has been written. Like an apply, this ignores content."""
    made_from = plan.state
    lineage, serial = (current.lineage, current.serial) if current else ("", 0)
    if made_from.lineage and made_from.lineage != lineage:
        cause = (
            f"has lineage {lineage or 'none'}, not {made_from.lineage}" if current else "is gone"
        )
        return _refusal("other-state", f"the state {cause}", plan)
    if made_from.serial != serial:
        origin = f"from serial {made_from.serial}" if made_from.lineage else "before any state"
        return _refusal("stale", f"it was made {origin}, and the state is at serial {serial}", plan)
    explanation = (
        "the state has the same lineage and serial" if current else "there is no state yet"
    )
    return Staleness("current", explanation, ())


def _refusal(verdict: Verdict, explanation: str, plan: SavedPlanSummary) -> Staleness:
    cause = "it is stale" if verdict == "stale" else "it does not match the state"
    message = f"`apply` would refuse this plan: {cause}"
    finding = Finding("stale-plan", "error", message, Location(plan.file), help="plan again")
    return Staleness(verdict, explanation, (finding,))
