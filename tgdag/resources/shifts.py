"""Items that slide to other indexes when a list under `count` loses or gains one in the middle."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tgdag.resources.matching import Wanted, match
from tgdag.terraform.address import Address, Step, module_text
from tgdag.terraform.plan import ResourceChange


class Shift(NamedTuple):
    block: str
    """The resource or module call that has the `count`."""
    pairs: tuple[tuple[Address, Address], ...]
    """Where values are now, and where the plan puts them."""


def find_shifts(changes: Mapping[Address, ResourceChange]) -> tuple[Shift, ...]:
    """No `moved` block mends these: each old index is still declared, or each new one is taken."""
    families: dict[tuple[str, Address], dict[Address, ResourceChange]] = defaultdict(dict)
    for address, change in changes.items():
        if not change.change.idle:
            for family in _families(address):
                families[family][address] = change
    pairs: dict[str, list[tuple[Address, Address]]] = defaultdict(list)
    for (block, _), members in families.items():
        if any(member.destroys for member in members.values()):
            pairs[block] += _slides(members)
    return tuple(Shift(block, tuple(found)) for block, found in pairs.items() if found)


def _families(address: Address) -> Iterator[tuple[str, Address]]:
    """For each `count` on the way to `address`: its block, and the address without that index."""
    module = address.module
    for depth, step in enumerate(module):
        if isinstance(step.key, int):
            call = (*module[:depth], Step(step.name))
            yield module_text(call), address._replace(module=call + module[depth + 1 :])
    if isinstance(address.key, int):
        yield str(address._replace(key=None)), address._replace(key=None)


def _slides(members: Mapping[Address, ResourceChange]) -> Iterator[tuple[Address, Address]]:
    old = {at: each.change.before for at, each in members.items() if each.change.before}
    new = {at: _wanted(each) for at, each in members.items() if each.change.after}
    groups = match(old, new)
    uses = Counter(address for group in groups for address in group.old)
    for sources, targets in groups:
        if len(sources) == len(targets) == uses[sources[0]] == 1 and sources != targets:
            source, target = sources[0], targets[0]
            if source in new or target in old:
                yield source, target


def _wanted(resource: ResourceChange) -> Wanted:
    """An update keeps its object's id and the like, so only what it changes says what it wants."""
    before, after, unknown = resource.change.before, resource.change.after, resource.change.unknown
    if resource.actions == ("update",) and isinstance(before, dict) and isinstance(after, dict):
        kept = {name: True for name, value in after.items() if before.get(name) == value}
        return Wanted(after, (unknown if isinstance(unknown, dict) else {}) | kept)
    return Wanted(after, unknown)
