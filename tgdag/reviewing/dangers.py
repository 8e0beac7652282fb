"""What an apply would destroy, as findings: from the code, or from a unit's plan if it has one."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from tgdag.base.diagnostics import Exit, Finding, Location, counted, first_rows, merge_repeats
from tgdag.graph.unit_graph import UnitGraph
from tgdag.plan_review.gates import Gates
from tgdag.plan_review.summary import UnitPlan
from tgdag.reviewing.data_types import HOLD_DATA
from tgdag.reviewing.losses import Loss, Resources, in_order
from tgdag.terraform.address import parse_address
from tgdag.terraform.plan import read_plan

DESTROY, MAY_DESTROY, UNREAD = "destroy", "may-destroy", "unread-module"
_KEYS = re.compile(r'\[(?:\*|\d+|"(?:[^"\\]|\\.)*")\]')
_LISTED = 10
_ByUnit = Sequence[tuple[str, Resources]]


def block_of(address: str) -> str:
    """Without its keys."""
    return _KEYS.sub("", address)


def with_plans(
    guesses: Mapping[str, Resources], plans: Iterable[UnitPlan], graph: UnitGraph
) -> tuple[dict[str, Resources], list[Finding]]:
    """Each plan takes the place of its unit's guess, but for those that are found outdated."""
    found, outdated = dict(guesses), []
    for plan in (each for each in plans if each.path in graph.units):
        guess, place = guesses.get(plan.path, Resources()), graph.units[plan.path].location
        if finding := _outdated(guess, plan, place):
            outdated.append(finding)
        else:
            found[plan.path] = _as_planned(guess, plan, place)
    return found, outdated


def _outdated(guess: Resources, plan: UnitPlan, place: Location) -> Finding | None:
    """A plan that keeps an object whose block is gone was made before the change."""
    for each in read_plan(plan.file).changes if guess.undeclared else ():
        if each.parts.block in guess.undeclared and each.actions not in (("delete",), ("forget",)):
            message = (
                f"the plan of {plan.path} is of other code: "
                f"it keeps {each.address}, which is no longer declared"
            )
            return Finding("outdated-plan", "error", message, place, plan.path, help="plan again")
    return None


def _as_planned(guess: Resources, plan: UnitPlan, place: Location) -> Resources:
    """The plan says what is lost. The code still tells the line, and what looks renamed."""
    exact = {each.address: each for each in guess.lost}
    by_block = {block_of(each.address): each for each in guess.lost}
    lost = []
    for address, action, reason in plan.items:
        if action == "unknown":
            lost.append(
                Loss(address, f"tgdag does not know the action {reason}", place, certain=False)
            )
        elif action in ("destroy", "replace"):
            parts = parse_address(address.partition(" (deposed ")[0])
            same, near = exact.get(address), by_block.get(block_of(address))
            loss = Loss(address, reason, near.location if near else place)
            if same and same.certain and action == "destroy":
                loss = same
            holds_data = bool(parts and parts.type in HOLD_DATA)
            lost.append(loss._replace(holds_data=holds_data, replaced=action == "replace"))
    lost += (each for each in guess.lost if each.profile)  # the plan is of an earlier turn
    forgotten = tuple(address for address, action, _ in plan.items if action == "forget")
    gone = {each.address for each in lost if not each.replaced}
    blocks = tuple(each for each in guess.moved_blocks if not gone.isdisjoint(each.keeps))
    return replace(guess, lost=in_order(lost), forgotten=forgotten, moved_blocks=blocks, unread=())


def loss_findings(resources: _ByUnit, gates: Gates, base: str) -> list[Finding]:
    """One for each line and reason, with all the units that it holds for."""
    found = (x for path, each in resources for x in _of_unit(path, each, gates))
    return merge_repeats([*found, *_unread(resources, "destroy" in gates.names, base)])


def _of_unit(unit: str, resources: Resources, gates: Gates) -> Iterator[Finding]:
    gated = "destroy" in gates.names
    groups: dict[tuple[Location | None, str, bool, bool], list[Loss]] = {}
    for each in resources.lost:
        fails = gated and not gates.allows(unit, each.address)
        groups.setdefault((each.location, each.reason, each.certain, fails), []).append(each)
    for (place, reason, certain, fails), (first, *others) in groups.items():
        what = first.address + ", which holds data," * first.holds_data
        what += f" and {counted(len(others), 'more object')}" if others else ""
        verb = "replaced" if first.replaced else "destroyed"
        yield Finding(
            DESTROY if certain else MAY_DESTROY,
            "error" if fails else "warning",
            f"{what} {'would' if certain else 'may'} be {verb}: {reason}",
            place,
            unit,
            first_rows([each.address for each in others], _LISTED),
            _advice(first, fails),
            exit=Exit.FINDING if certain else Exit.UNDECIDED,
        )


def _unread(resources: _ByUnit, gated: bool, base: str) -> Iterator[Finding]:
    """One for each cause, at the first line that has it."""
    first: dict[str, Location] = {}
    for unit, each in resources:
        for why, place, fetchable, help in each.unread:
            yield Finding(
                UNREAD,
                "error" if gated else "warning",
                f"cannot tell what would be destroyed: {why}",
                first.setdefault(why, place),
                unit,
                help=f"run tgdag fetch --base {shlex.quote(base)}" if fetchable else help,
                exit=Exit.UNDECIDED,
            )


def _advice(loss: Loss, fails: bool) -> str | None:
    if loss.appears_in:
        return (
            f"{loss.appears_in} now declares {loss.becomes}: to keep the object, "
            "write a removed block here and an import block there"
        )
    if loss.becomes:
        return f"if it is now {loss.becomes}, a moved block keeps it"
    if not loss.certain:
        return "only a plan can settle it"
    return "if that is meant, pass --allow ADDRESS" if fails else None
