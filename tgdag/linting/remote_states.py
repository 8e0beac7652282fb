"""The states that a unit's module reads through `terraform_remote_state`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tgdag.base.diagnostics import Location
from tgdag.terraform.declarations import Declaration
from tgdag.terraform.modules import MOST_CALLS
from tgdag.units.backends import StateAddress, state_address
from tgdag.units.instances import ModuleInstance


class StateRead(NamedTuple):
    name: str
    address: StateAddress | None
    """None if it cannot be worked out, or might not be read at all."""
    location: Location


def states_read(root: ModuleInstance) -> Iterator[StateRead]:
    """In the root module and the local modules that it calls."""
    pending = [(root, True)]
    for instance, certain in pending:
        for name, block in instance.module.remote_states.items():
            if (exists := _exists(block, instance)) is not False:
                address = _address(block, instance) if certain and exists else None
                yield StateRead(name, address, block.location)
        for call in instance.module.calls.values():
            exists = _exists(call.declaration, instance)
            if call.directory and exists is not False and len(pending) < MOST_CALLS:
                child = instance.child(call.declaration, call.directory)
                pending.append((child, certain and bool(exists)))


def _exists(block: Declaration, instance: ModuleInstance) -> bool | None:
    for name in ("count", "for_each"):
        if name in block.attributes:
            value = instance.argument(block, name)
            return bool(value) if isinstance(value, int | list | dict) else None
    return True


def _address(block: Declaration, instance: ModuleInstance) -> StateAddress | None:
    if instance.argument(block, "workspace") not in (None, "default"):
        return None
    return state_address(instance.argument(block, "backend"), instance.argument(block, "config"))
