"""Why a plan destroys or replaces an object."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tgdag.terraform.address import subscript
from tgdag.terraform.plan import Change, ResourceChange

_REASONS = {
    "replace_because_tainted": "tainted",
    "replace_by_request": "requested with -replace",
    "replace_by_triggers": "replace_triggered_by",
    "replace_because_cannot_update": "cannot be updated in place",
    "delete_because_no_resource_config": "not in the configuration",
    "delete_because_count_index": "its index is beyond count",
    "delete_because_each_key": "its key is not in for_each",
    "delete_because_wrong_repetition": "count or for_each was added, removed or swapped",
    "delete_because_no_module": "its module instance is gone",
    "delete_because_no_move_target": "moved to an address that is not in the configuration",
    "delete_because_enabled_false": "enabled is false",
}


def reason_for(resource: ResourceChange) -> str:
    """A reason that is new to tgdag is given in the plan's own words."""
    if resource.reason in (None, "replace_because_cannot_update") and (
        forcing := _forcing(resource.change)
    ):
        return f"forced by {', '.join(forcing)}"
    if resource.reason:
        return _REASONS.get(resource.reason, resource.reason)
    if resource.deposed:
        return "left from a failed create_before_destroy replacement"
    return "no reason is given" if resource.replaces else "no reason is given, as in plan -destroy"


def _forcing(change: Change) -> list[str]:
    names = (_path_text(path, change.sensitive) for path in change.replace_paths)
    return sorted(set(filter(None, names)))


def _path_text(path: Sequence[Any], masks: Sequence[Any]) -> str:
    """`rule[0].port`. It stops at a sensitive value, whose keys are secret too."""
    text = ""
    for step in path:
        if (text and any(mask is True for mask in masks)) or type(step) not in (str, int):
            break
        text += f".{step}" if isinstance(step, str) and step.isidentifier() else subscript(step)
        masks = [_inner_mask(mask, step) for mask in masks]
    return text.removeprefix(".")


def _inner_mask(mask: Any, step: str | int) -> Any:
    if isinstance(mask, dict):
        return mask.get(step)
    if isinstance(mask, list):
        return mask[step] if isinstance(step, int) and 0 <= step < len(mask) else True in mask
    return mask
