"""The `moved` blocks that keep a plan from destroying objects only to create them again.

Objects are paired by their values, never by position. Whole module instances are tried first,
since one resource that tells two instances apart settles all the others in them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tgdag.base.diagnostics import Finding, Location, counted
from tgdag.resources.matching import Match, Wanted, match
from tgdag.resources.module_moves import find_module_moves, lies_in
from tgdag.resources.shifts import Shift, find_shifts
from tgdag.terraform.address import Address, Module, module_text, parse_address
from tgdag.terraform.plan import Plan, ResourceChange

_Changes = Mapping[Address, ResourceChange]
_Pair = tuple[Address, Address]
_STILL_DECLARED = ("delete_because_wrong_repetition", "delete_because_enabled_false")


class Move(NamedTuple):
    source: str
    target: str


class Ambiguity(NamedTuple):
    sources: tuple[str, ...]
    targets: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Repair:
    moves: tuple[Move, ...]
    saved: int
    """The objects that the moves keep."""
    ambiguous: tuple[Ambiguity, ...]
    shifts: tuple[Shift, ...]
    destroyed: tuple[str, ...]
    """What the plan destroys or replaces that no move accounts for."""
    findings: tuple[Finding, ...]


def find_moves(plan: Plan) -> Repair:
    changes = {each.parts: each for each in plan.changes if not each.deposed}
    changes = {address: each for address, each in changes.items() if address.mode == "managed"}
    shifts = find_shifts(changes)
    shifting = {address for shift in shifts for pair in shift.pairs for address in pair}
    matches = _matches({at: change for at, change in changes.items() if at not in shifting})

    modules = find_module_moves(plan, changes, matches)
    pairs, ambiguous = _pair_off(_outside(matches, {*modules, *modules.values()}))
    pairs = [pair for pair in pairs if _can_be_written(pair, changes)]
    moves = [Move(module_text(source), module_text(target)) for source, target in modules.items()]
    moves += _blocks(pairs, changes)

    saved = {changes[source].name for source, _ in pairs}
    saved.update(each.name for at, each in changes.items() if lies_in(at.module, modules))
    destroyed = [x.name for x in plan.changes if x.destroys and x.name not in saved]
    findings = tuple(_findings(plan, ambiguous, shifts))
    return Repair(tuple(moves), len(saved), ambiguous, shifts, tuple(destroyed), findings)


def _matches(changes: _Changes) -> list[Match[Address]]:
    old: dict[str, dict[Address, object]] = defaultdict(dict)
    new: dict[str, dict[Address, Wanted]] = defaultdict(dict)
    for address, each in changes.items():
        if each.actions == ("delete",):
            old[address.type][address] = each.change.before
        elif each.actions == ("create",):
            new[address.type][address] = Wanted(each.change.after, each.change.unknown)
    return [group for kind in old for group in match(old[kind], new[kind])]


def _outside(matches: list[Match[Address]], settled: set[Module]) -> list[Match[Address]]:
    def left(addresses: list[Address]) -> list[Address]:
        return [address for address in addresses if not lies_in(address.module, settled)]

    groups = (Match(left(group.old), left(group.new)) for group in matches)
    return [group for group in groups if group.old and group.new]


def _pair_off(matches: list[Match[Address]]) -> tuple[list[_Pair], tuple[Ambiguity, ...]]:
    """A pair is certain only if neither side could go with anything else."""
    uses = Counter(source for group in matches for source in group.old)
    pairs, ambiguous = [], []
    for sources, targets in matches:
        if len(sources) == len(targets) == uses[sources[0]] == 1:
            pairs.append((sources[0], targets[0]))
        else:
            ambiguous.append(Ambiguity(tuple(map(str, sources)), tuple(map(str, targets))))
    return pairs, tuple(ambiguous)


def _can_be_written(pair: _Pair, changes: _Changes) -> bool:
    """With no key on either side a block names the whole resource, which must then be gone."""
    source, target = pair
    whole_resource = source.key is None and target.key is None
    return not (whole_resource and changes[source].reason in _STILL_DECLARED)


def _blocks(pairs: list[_Pair], changes: _Changes) -> list[Move]:
    """One block per pair, and the implied moves that those blocks would switch off.

    Adding or removing `count` moves an object to or from `[0]` by itself, but only while no
    `moved` block names the resource.
    """
    named = {address._replace(key=None) for pair in pairs for address in pair}
    origins = {
        address: origin
        for address, change in changes.items()
        if address._replace(key=None) in named and (origin := _implied_origin(address, change))
    }
    moves = [(origins.pop(source, source), target) for source, target in pairs]
    moves += [(origin, address) for address, origin in origins.items()]
    return [Move(str(source), str(target)) for source, target in moves]


def _implied_origin(address: Address, change: ResourceChange) -> Address | None:
    origin = parse_address(change.previous_address or "")
    same_resource = origin and origin._replace(key=address.key) == address
    return origin if origin and same_resource and {origin.key, address.key} == {None, 0} else None


def _findings(
    plan: Plan, ambiguous: tuple[Ambiguity, ...], shifts: tuple[Shift, ...]
) -> Iterator[Finding]:
    place = Location(plan.file)
    if plan.errored:
        message = "the plan failed part way, so these are not all of its changes"
        yield Finding("errored-plan", "warning", message, place)
    for shift in shifts:
        yield Finding(
            "needs-for-each",
            "warning",
            f"the items of {shift.block} shift to other indexes, which moved blocks cannot mend",
            place,
            details=tuple(f"{source} -> {target}" for source, target in shift.pairs),
            help="for_each is needed first: put it in place of count, plan, and run tf moved again",
        )
    for sources, targets in ambiguous:
        yield Finding(
            "ambiguous-move",
            "warning",
            f"values do not tell whether or where {counted(len(sources), 'object')} moved",
            place,
            details=(
                *(f"destroyed: {source}" for source in sources),
                *(f"created:   {target}" for target in targets),
            ),
            help="if these are the same objects, write their moved blocks yourself",
        )
