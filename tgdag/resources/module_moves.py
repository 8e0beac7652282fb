"""Module instances that a plan destroys whole and recreates under another address."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

from tgdag.resources.matching import Match
from tgdag.terraform.address import Address, Module
from tgdag.terraform.plan import Plan, ResourceChange

# What a module instance holds: each inner address, with the indexes of the matches that it is in.
_Signature = frozenset[tuple[Address, tuple[int, ...]]]


def lies_in(module: Module, others: Container[Module]) -> bool:
    return any(module[:depth] in others for depth in range(1, len(module) + 1))


def find_module_moves(
    plan: Plan, changes: Mapping[Address, ResourceChange], matches: Sequence[Match[Address]]
) -> dict[Module, Module]:
    """Each instance that is gone, with the only new one that recreates all of its objects."""
    held: dict[Module, list[ResourceChange]] = defaultdict(list)
    for address, change in changes.items():
        for module, _ in _splits(address):
            held[module].append(change)
    gone = {module for module, inside in held.items() if _is_gone(module, inside, plan)}
    fresh = {m for m, inside in held.items() if all(x.actions == ("create",) for x in inside)}

    moves: dict[Module, Module] = {}
    taken: set[Module] = set()
    pairs = _sole_pairs(_signatures(changes, matches, gone), _homes(matches, fresh))
    for source, target in sorted(pairs, key=lambda pair: len(pair[0])):
        # With no key on either side a block names the whole call, which must then be gone.
        whole_call = source[-1].key is None and target[-1].key is None
        refused = whole_call and plan.calls(source) and source[-1].name != target[-1].name
        if not (refused or lies_in(source, moves) or lies_in(target, taken)):
            moves[source] = target
            taken.add(target)
    return moves


def _splits(address: Address) -> Iterator[tuple[Module, Address]]:
    """Each module instance that holds `address`, with the address as seen from inside it."""
    for depth in range(1, len(address.module) + 1):
        yield address.module[:depth], address._replace(module=address.module[depth:])


def _is_gone(module: Module, inside: list[ResourceChange], plan: Plan) -> bool:
    """An instance that is only emptied is still declared, and cannot be moved."""
    if any(change.actions != ("delete",) for change in inside):
        return False
    return not plan.calls(module) or all(x.reason == "delete_because_no_module" for x in inside)


def _signatures(
    changes: Mapping[Address, ResourceChange], matches: Sequence[Match[Address]], gone: set[Module]
) -> dict[_Signature, list[Module]]:
    indexes: dict[Address, list[int]] = defaultdict(list)
    for index, group in enumerate(matches):
        for address in group.old:
            indexes[address].append(index)
    contents: dict[Module, list[tuple[Address, tuple[int, ...]]]] = defaultdict(list)
    for address in changes:
        for module, inner in _splits(address):
            if module in gone:
                contents[module].append((inner, tuple(indexes[address])))
    alike: dict[_Signature, list[Module]] = defaultdict(list)
    for module, inside in contents.items():
        alike[frozenset(inside)].append(module)
    return alike


def _homes(
    matches: Sequence[Match[Address]], fresh: set[Module]
) -> dict[tuple[Address, int], set[Module]]:
    """The new instances that create a member of each match at each inner address."""
    homes: dict[tuple[Address, int], set[Module]] = defaultdict(set)
    for index, group in enumerate(matches):
        for address in group.new:
            for module, inner in _splits(address):
                if module in fresh:
                    homes[inner, index].add(module)
    return homes


def _sole_pairs(
    alike: Mapping[_Signature, list[Module]], homes: Mapping[tuple[Address, int], set[Module]]
) -> Iterator[tuple[Module, Module]]:
    options = {signature: _fitting(signature, homes) for signature in alike}
    claims = Counter(target for targets in options.values() for target in targets)
    for signature, targets in options.items():
        if len(targets) == len(alike[signature]) == 1 and claims[targets[0]] == 1:
            yield alike[signature][0], targets[0]


def _fitting(
    signature: _Signature, homes: Mapping[tuple[Address, int], set[Module]]
) -> list[Module]:
    """The new instances with a place for every object, narrowing from the most telling one."""
    places = [[homes[inner, index] for index in indexes] for inner, indexes in signature]
    fewest = min(places, key=lambda sets: sum(map(len, sets)))
    return [
        target
        for target in set[Module]().union(*fewest)
        if all(any(target in targets for targets in sets) for sets in places)
    ]
