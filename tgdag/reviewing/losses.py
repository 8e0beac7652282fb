"""The resources that a change would destroy, told from the code alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from tgdag.base.diagnostics import InputError, Location
from tgdag.base.files import AbsentContent
from tgdag.changes.differences import GUESS, Change
from tgdag.changes.impact import Impact
from tgdag.changes.profiles import Versions, unit_in
from tgdag.reviewing.comparing import Roots, compare_unit, lost_on_adoption
from tgdag.reviewing.data_types import HOLD_DATA
from tgdag.reviewing.fates import Dropped, Fates, Unread
from tgdag.reviewing.moved_blocks import MovedBlock, contested, moved_blocks
from tgdag.reviewing.other_environments import Environments
from tgdag.reviewing.renames import pair_up, renames_in
from tgdag.units.objects import Declared, Expansion, path_text
from tgdag.units.unit import Unit

_GIVES_NO_VALUES = re.compile(
    r"\.(?:tf|tofu|md|lock\.hcl)$|(?:^|/)(?:terragrunt\.hcl$|\.git)"
).search


class Loss(NamedTuple):
    """An object that an apply would destroy."""

    address: str
    """`[*]` stands for keys that are unknown, and `module.x` for all in a module not at hand."""
    reason: str
    location: Location | None = None
    holds_data: bool = False
    certain: bool = True
    becomes: str | None = None
    """The address of a new object that looks like the same one."""
    appears_in: str | None = None
    """The unit that has `becomes`, if it is another."""
    replaced: bool = False
    """It is made again, empty."""
    profile: str | None = None
    """Set if it is lost only in a profile that deploys the unit again, in a later turn."""


@dataclass(frozen=True, slots=True)
class Resources:
    """What a change does to the objects of one unit."""

    added: tuple[str, ...] = ()
    lost: tuple[Loss, ...] = ()
    """Those that hold data come first."""
    forgotten: tuple[str, ...] = ()
    moved_blocks: tuple[MovedBlock, ...] = ()
    """They would keep the objects that look renamed."""
    unread: tuple[Unread, ...] = ()
    """Why there may be more."""
    undeclared: frozenset[str] = frozenset()
    """The addresses, without keys, of the blocks that are gone whatever the inputs are."""

    @property
    def removed(self) -> list[str]:
        return [each.address for each in self.lost if each.certain and not each.replaced]


def compare_resources(
    impact: Impact, units: Iterable[str], removed: Iterable[str]
) -> dict[str, Resources]:
    """For the affected `units`. All that a `removed` one declared is given as lost."""
    fates: dict[str, tuple[Fates, Roots | None]] = {}
    later: dict[str, dict[str | None, Resources]] = {}
    environments = Environments(impact)
    for path in units:
        changes = changes_of(impact, path)
        if changes:
            versions = versions_of(impact, path)
            compared = [compare_unit(x.old, x.new, changes, impact.moved) for x in versions]
            for (_, old, new), (today, roots) in zip(versions, compared, strict=True):
                if old and new and Change("added", path) not in changes:
                    environments.add_doubts(today, old, new, roots)
                elif new and not old and impact.before:
                    today.dropped += lost_on_adoption(impact.before, new)
            first, *others = compared
            fates[path] = first
            names = (each.profile for each in versions[1:])
            later[path] = {x: as_resources(*y) for x, y in zip(names, others, strict=True)}
    for path in removed:
        with suppress(AbsentContent):
            if (unit := versions_of(impact, path)[0].old) and unit.at_hand:
                objects = Expansion(unit).objects()
                left = [
                    Dropped(x, x.path, 0, "its unit is removed", unit.location) for x in objects
                ]
                fates[path] = Fates(left), None
    found = {x: _with_later(as_resources(*y), later.get(x, {})) for x, y in fates.items()}
    dropped = contested(block for each in found.values() for block in each.moved_blocks)
    found = {
        path: replace(each, moved_blocks=tuple(x for x in each.moved_blocks if x not in dropped))
        for path, each in found.items()
    }
    return _with_crossings(found, {path: each for path, (each, _) in fates.items()})


def changes_of(impact: Impact, path: str) -> list[Change]:
    """A path that cannot be worked out may name any changed file. But code, documents and the
    files of CI are not where a unit takes its keys from."""
    changes = impact.differences.get(path, ())
    names = map(impact.after.files.shown, impact.changes.files) if GUESS in changes else ()
    plausible = any(not _GIVES_NO_VALUES(name) for name in names)
    return [each for each in changes if plausible or each != GUESS]


def versions_of(impact: Impact, path: str) -> list[Versions]:
    """A unit before and after, in each profile that deploys it."""
    origin = next((old for old, new in impact.moved.items() if new == path), path)
    if impact.profiles.exist:
        return impact.profiles.versions(origin, path)
    if Change("setting", "tgdag.toml") in impact.differences.get(path, ()):
        with suppress(InputError):  # an old tgdag.toml that cannot be used
            versions = impact.profiles.versions(origin, path)
            if all(x.old and x.new and same_variables(x.old, x.new) for x in versions):
                return versions
    return [Versions(None, unit_in(impact.before, origin), unit_in(impact.after, path))]


def same_variables(old: Unit, new: Unit) -> bool:
    """By name. One that tgdag.toml gives for the first time had some value in CI before."""
    had, has = (each.tree.context.settings.environment.keys() for each in (old, new))
    return had == has


def _with_later(first: Resources, later: Mapping[str | None, Resources]) -> Resources:
    """Adds what only a later profile loses. A `moved` block with keys would hold for all of them,
    so it stays only if each needs just that one."""
    lost, unread, blocks = list(first.lost), list(first.unread), first.moved_blocks
    for profile, each in later.items():
        said = {loss.address for loss in lost if loss.certain} | {*lost}
        lost += (
            loss._replace(reason=f"in {profile}, {loss.reason}", profile=profile)
            for loss in each.lost
            if said.isdisjoint((loss, loss.address))
        )
        unread += (x for x in each.unread if x not in unread)
        theirs = {x[:3] for x in each.moved_blocks}
        blocks = tuple(x for x in blocks if x[:3] in theirs or "[" not in x.source + x.target)
    return replace(first, lost=tuple(lost), unread=tuple(unread), moved_blocks=blocks)


def _address(each: Declared) -> str:
    """A key that comes from a variable may be a secret, and is given by the variable's name."""
    hidden = each.module.unit.tree.context.secrets.hidden
    path = tuple(x._replace(key=hidden(x.key)) if isinstance(x.key, str) else x for x in each.path)
    return str(each) if path == each.path else path_text(path).replace("$${", "${")


def as_resources(fates: Fates, roots: Roots | None) -> Resources:
    """`lost` starts with those of `fates.dropped`, in their order."""
    pairs = renames_in(fates)
    becomes = {dropped.object.path: _address(new) for dropped, new in pairs}
    plain = [x for x in pairs if all(_address(y) == str(y) for y in (x.old.object, x.new))]
    lost = (
        Loss(
            _address(each.object),
            each.reason,
            each.location,
            each.object.type in HOLD_DATA,
            each.certain,
            becomes.get(each.object.path),
        )
        for each in fates.dropped
    )
    replaced = (
        Loss(
            _address(x.object),
            x.reason,
            x.location,
            x.object.type in HOLD_DATA,
            x.certain,
            replaced=True,
        )
        for x in fates.replaced
    )
    deleted = (each for each in fates.dropped if each.certain and not each.by_key)
    return Resources(
        tuple(map(_address, fates.added)),
        (*lost, *replaced),
        tuple(map(_address, fates.forgotten)),
        tuple(moved_blocks(plain, fates, *roots)) if roots else (),
        tuple(dict.fromkeys(fates.unread)),
        frozenset(".".join(x.object.block_names) for x in deleted if x.path == x.object.path),
    )


def _with_crossings(
    found: Mapping[str, Resources], fates: Mapping[str, Fates]
) -> dict[str, Resources]:
    """Points out what leaves one unit and appears in another, and puts the losses in order."""
    lost = {path: list(each.lost) for path, each in found.items()}
    taken = {(path, each.becomes) for path in lost for each in lost[path]}
    left = [
        (path, index, dropped.object)
        for path, each in fates.items()
        for index, dropped in enumerate(each.dropped)
        if dropped.certain and not lost[path][index].becomes
    ]
    new = [
        x
        for path, each in (fates.items() if left else ())
        for x in each.added
        if (path, _address(x)) not in taken
    ]
    for number, target in pair_up([x for _, _, x in left], new, across_units=True).items():
        path, index, _ = left[number]
        if (there := target.module.unit.path) != path:
            lost[path][index] = lost[path][index]._replace(
                becomes=_address(target), appears_in=there
            )
    return {path: replace(each, lost=in_order(lost[path])) for path, each in found.items()}


def in_order(losses: Iterable[Loss]) -> tuple[Loss, ...]:
    return tuple(sorted(losses, key=lambda each: (not each.certain, not each.holds_data)))
