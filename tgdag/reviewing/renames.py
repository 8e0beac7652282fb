"""Which new object is a dropped one under another address."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from math import inf
from typing import NamedTuple

from tgdag.hcl.unknowns import terms
from tgdag.hcl.values import Unknown, Value
from tgdag.reviewing.fates import Dropped, Fates
from tgdag.reviewing.marks import Marks
from tgdag.units.objects import Declared, Path

_ALIKE = 0.5
_MOST_PAIRS = 40_000
_IDENTIFIES = re.compile(r"(?:.*_)?(?:name|name_prefix|identifier|bucket|id|key)|source").fullmatch


class Rename(NamedTuple):
    old: Dropped
    new: Declared


class _Arguments(NamedTuple):
    marks: Mapping[str, str | None]
    identity: Mapping[str, Value]
    """Those that say which real thing it is, or belongs to. With others, it is another thing."""
    name: str | None
    """The mark of its own name."""


def pair_up(
    old: Sequence[Declared], new: Sequence[Declared], *, across_units: bool = False
) -> dict[int, Declared]:
    """By index in `old`, the new object that is most like it, where each is the other's only best.

    Arguments are compared by value, so `user[0]` with `name = var.users[count.index]` finds
    `user["ann"]` with `name = each.key`.
    """
    mark = Marks()
    arguments = cache(lambda side, index: _arguments((old, new)[side][index], mark))
    scores: dict[tuple[int, int], tuple[float, ...]] = {}
    theirs = _by_type(new)
    for kind, ours in _by_type(old).items():
        others = theirs.get(kind, ())
        for a, b in product(ours, others) if len(ours) * len(others) <= _MOST_PAIRS else ():
            first, second = arguments(0, a), arguments(1, b)
            likeness = _likeness(first, second, mark)
            named_alike = first.name is not None and first.name == second.name
            if likeness >= _needed(old[a], new[b], named_alike, across_units):
                scores[a, b] = named_alike, likeness, *_nearness(old[a], new[b])
    return {a: new[b] for a, b in _mutual(scores)}


def _arguments(each: Declared, mark: Marks) -> _Arguments:
    values = each.module.arguments(each.path[-1])
    if each.type == "module":
        values["source"] = each.module.module.calls[each.block.labels[0]].source
    last = each.type.rpartition("_")[2]
    names = ("name", "identifier", last, f"{last}_name", f"{last}_identifier")
    name = next((mark(values[x]) for x in names if isinstance(values.get(x), str | Unknown)), None)
    identity = {x: values[x] for x in values if _IDENTIFIES(x)}
    return _Arguments({x: mark(values[x]) for x in values}, identity, name)


def _needed(old: Declared, new: Declared, named_alike: bool, across_units: bool) -> float:
    """The share of their arguments that must be equal."""
    same_block = old.block_names == new.block_names
    if across_units:
        if old.module.module.directory == new.module.module.directory:
            # Units of one module have much in common, and are mostly other environments.
            return 1 if named_alike or old.path == new.path else inf
        if not (named_alike or old.path[-1] == new.path[-1]):
            return inf
    elif same_block and _same_kinds(old.path, new.path):
        return 1  # two keys of one block mostly differ in just the argument that tells them apart
    return 0 if named_alike else _ALIKE


def _nearness(old: Declared, new: Declared) -> tuple[int, int]:
    """How many names and keys their addresses share, and how many names their units' paths."""
    ours, theirs = ({x for part in each.path for x in part} for each in (old, new))
    here, there = (set(each.module.unit.path.split("/")) for each in (old, new))
    return len(ours & theirs), len(here & there)


def _by_type(objects: Iterable[Declared]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for index, each in enumerate(objects):
        found.setdefault(each.type, []).append(index)
    return found


def _same_kinds(first: Path, second: Path) -> bool:
    return all(type(a.key) is type(b.key) for a, b in zip(first, second, strict=True))


def _likeness(first: _Arguments, second: _Arguments, mark: Marks) -> float:
    """Below 0 for two that are certainly different things."""
    both = first.identity.keys() & second.identity.keys()
    if any(mark.other_text(first.identity[name], second.identity[name]) for name in both):
        return -1
    names = {*first.marks, *second.marks}
    equal = sum(first.marks.get(x, "") == second.marks.get(x, "") for x in names)
    return equal / len(names) if names else 1


def _mutual(scores: Mapping[tuple[int, int], tuple[float, ...]]) -> list[tuple[int, int]]:
    ranked: dict[tuple[int, int], list[tuple[float, ...]]] = {}
    for pair, score in scores.items():
        for end in enumerate(pair):
            ranked.setdefault(end, []).append(score)
    best = {end: top for end, all in ranked.items() if all.count(top := max(all)) == 1}
    return [x for x, score in scores.items() if all(best.get(y) == score for y in enumerate(x))]


def renames_in(fates: Fates) -> list[Rename]:
    """The dropped objects of one unit that look like new ones of the same unit."""
    sure = [each for each in fates.dropped if each.certain]
    partners = pair_up([each.object for each in sure], fates.added)
    uses = {index: _owners(sure[index].object, new) for index, new in partners.items()}
    new = {each.path for each in fates.added}
    # What belongs to an object that is really gone goes with it, however like a new one it is.
    while True:
        gone = [each for index, each in enumerate(sure) if index not in partners]
        ends = (end for x in gone for end in (x.object.path, x.object.path[: x.depth + 1]))
        named = {(*end[:-1], end[-1].name) for end in ends}
        inside: dict[Path, list[Path]] = {}
        for each in gone:
            inside.setdefault(each.path[: each.depth + 1], []).append(each.path[each.depth + 1 :])
        stays = {}
        for index, target in partners.items():
            old = sure[index]
            way = target.path[: max(len(target.path) - len(old.path) + old.depth + 1, 0)]
            rest = inside.get(old.path[: old.depth + 1], ())
            if named.isdisjoint(uses[index]) and not any((*way, *x) in new for x in rest):
                stays[index] = target
        if len(stays) == len(partners):
            return [Rename(sure[index], target) for index, target in partners.items()]
        partners = stays


def _owners(each: Declared, new: Declared) -> set[tuple[object, ...]]:
    """The blocks that it may belong to: those that it refers to, unless its name speaks for it."""
    name, new_name = (_arguments(x, Marks()).name for x in (each, new))
    if name is not None and name == new_name:
        return set()
    values = terms([*each.module.arguments(each.path[-1]).values()])
    names = (str(term.operands[0]) for term in values if term.operator == "reference")
    return {(*each.path[:-1], name.partition("[")[0]) for name in names}
