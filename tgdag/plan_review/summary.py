"""One plan in brief. Everything is read from `actions`, and no value is kept."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tgdag.plan_review.reasons import reason_for
from tgdag.terraform.plan import KNOWN_ACTIONS, Plan, ResourceChange

Status = Literal["changes", "no-changes", "errored", "missing", "unreadable"]
Action = Literal["destroy", "replace", "forget", "drift", "unknown"]

COUNTED = ("add", "change", "destroy", "replace", "import", "move", "forget", "drift")
"""As in the `Plan:` line, a replacement also counts under `add` and `destroy`."""

_COLUMNS = {"create": "add", "update": "change", "delete": "destroy", "forget": "forget"}
_STATUSES: dict[int, Status] = {0: "no-changes", 1: "errored", 2: "changes"}


class Item(NamedTuple):
    """A change that a reviewer should see by name."""

    address: str
    action: Action
    reason: str


@dataclass(frozen=True, slots=True)
class UnitPlan:
    path: str
    file: str
    status: Status
    counts: Counter[str] | None = None
    """None where there is no plan to count, which is not the same as nothing to do."""
    changed_outputs: tuple[str, ...] = ()
    items: tuple[Item, ...] = ()

    @property
    def detailed_exitcode(self) -> int:
        return {"no-changes": 0, "changes": 2}.get(self.status, 1)


def summarize(path: str, plan: Plan) -> UnitPlan:
    active = [resource for resource in plan.changes if not resource.idle]
    drift = [_drift_item(resource) for resource in drifted(plan)]
    counts = Counter(column for resource in active for column in _columns(resource))
    counts["drift"] = len(drift)
    return UnitPlan(
        path,
        plan.file,
        _STATUSES[plan.detailed_exitcode],
        counts,
        tuple(name for name, change in plan.outputs.items() if not change.idle),
        (*_items(active), *drift),
    )


def drifted(plan: Plan) -> list[ResourceChange]:
    """A refresh-only plan lists plain moves with its drift."""
    return [resource for resource in plan.drift if not resource.change.idle]


def understood(resource: ResourceChange) -> bool:
    return KNOWN_ACTIONS.issuperset(resource.actions)


def _drift_item(resource: ResourceChange) -> Item:
    what = "deleted" if resource.destroys else "changed"
    return Item(resource.name, "drift", f"{what} outside the tool")


def _columns(resource: ResourceChange) -> Iterator[str]:
    # Old releases list a data source that leaves the state, but count no destroy for it.
    if not resource.is_data:
        yield from (_COLUMNS[action] for action in resource.actions if action in _COLUMNS)
    if resource.replaces:
        yield "replace"
    if resource.change.imports:
        yield "import"
    if resource.previous_address:
        yield "move"


def _items(resources: Iterable[ResourceChange]) -> Iterator[Item]:
    for resource in resources:
        if not understood(resource):
            yield Item(resource.name, "unknown", ", ".join(resource.actions))
        elif resource.replaces:
            yield Item(resource.name, "replace", reason_for(resource))
        elif resource.destroys:
            yield Item(resource.name, "destroy", reason_for(resource))
        elif "forget" in resource.actions:
            yield Item(resource.name, "forget", "leaves the state, and is not destroyed")
