"""One unit in two revisions: what becomes of its objects, or why that cannot be told."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from tgdag.base.files import AbsentContent
from tgdag.changes.differences import GUESS, Change
from tgdag.config.parts import HOLE
from tgdag.hcl.outline import Source, parse_body
from tgdag.hcl.values import Unknown
from tgdag.reviewing.fates import Dropped, Fates, Unread, fates_of
from tgdag.reviewing.marks import Marks
from tgdag.reviewing.run_settings import add_flagged, uncopied_code
from tgdag.units.objects import Expansion
from tgdag.units.root_module import HOOK_ADDS_FILES
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit

Roots = tuple[Expansion, Expansion]
_LEAVE_THE_CODE_ALONE = ("backend", "dependency")
_SETTING_UP = ("provider", "terraform")
_MAY_DECLARE = re.compile(rf'(?m)^\s*(?:(?:resource|module)\s+"|{re.escape(HOLE)}\s*\Z)').search


def compare_unit(
    old: Unit | None, new: Unit | None, changes: Sequence[Change], moved: Mapping[str, str]
) -> tuple[Fates, Roots | None]:
    if new is None:
        return Fates(), None
    try:
        if old is None or any(each.kind == "added" for each in changes):
            return Fates(added=list(Expansion(new).objects()) if new.at_hand else []), None
        redirected = _redirected(old, new, moved)
        if not redirected and all(each.kind in _LEAVE_THE_CODE_ALONE for each in changes):
            return Fates(), None
        blind = [why for unit in (new, old) if (why := why_blind(unit))]
        # With one unfetched source on both sides, the unit's own files can still be compared.
        same_source = new.remote and new.remote == old.remote and not new.source_directory
        if blind and (not same_source or _has_errors(old) or _has_errors(new)):
            return Fates(unread=blind[:1]), None
        roots = Expansion(old), Expansion(new)
        mark = marks_for(changes, redirected)
        fates = fates_of(*roots, mark=mark)
        fates.dropped = [_at_its_input(each, new, changes) for each in fates.dropped]
        if any(each.kind == "hook" for each in changes):
            add_flagged(fates, roots[0], new)
        if not blind:
            fates.unread += [*_hidden_code(old, new, changes), *uncopied_code(old, new)]
        elif redirected or any(_may_give_keys(each, old, new) for each in changes):
            fates.unread.append(blind[0])
        return fates, roots
    except AbsentContent as error:
        return Fates(unread=[Unread(error.findings[0].message, new.location)]), None


def lost_on_adoption(before: Tree, new: Unit) -> list[Dropped]:
    """A directory with a backend that has just become a unit may well keep its state. What it was
    given then is unknown, so only the blocks that are gone count."""
    with suppress(AbsentContent):
        if before.modules.read(new.directory).backend and not why_blind(new):
            old = Unit(before, new.directory, new.path, "unit")
            dropped = fates_of(Expansion(old), Expansion(new)).dropped
            return [x.only("if it keeps its earlier state") for x in dropped if not x.by_key]
    return []


def marks_for(changes: Sequence[Change], redirected: Collection[str] = ()) -> Marks:
    hidden = any(each.kind == "file" for each in changes)
    return Marks(hidden, redirected, unnamed=GUESS in changes)


def _redirected(old: Unit, new: Unit, moved: Mapping[str, str]) -> set[str]:
    """The names of the `dependency` blocks that now take their outputs from another unit."""
    then, now = ({x.name: edge.target for edge in y.edges for x in edge.blocks} for y in (old, new))
    return {x for x in then.keys() & now.keys() if x and moved.get(then[x], then[x]) != now[x]}


def _may_give_keys(change: Change, *units: Unit) -> bool:
    """Whether it could change what a module that stays the same declares."""
    if change.kind == "module":
        return not change.name.endswith((".md", ".lock.hcl"))
    if change.kind == "generate" and change.how == "changed":
        return not all(_only_sets_up(unit, change.name) for unit in units)
    return change.kind not in (*_LEAVE_THE_CODE_ALONE, "setting") or change.name == "inputs"


def _only_sets_up(unit: Unit, name: str) -> bool:
    """Whether that generated file is code with nothing but providers and their settings."""
    file = next((x for x in unit.generated_files if x.path == name), None)
    if not (file and file.contents and name.endswith((".tf", ".tofu"))):
        return False
    body = parse_body(Source(name, name, file.contents.text))
    return not (body.errors or body.attributes) and all(x.type in _SETTING_UP for x in body.blocks)


def why_blind(unit: Unit) -> Unread | None:
    """Why its module's code is not there to compare."""
    if not unit.at_hand:
        return Unread("its files are not at hand", unit.location, fetchable=True)
    if unit.source_directory is None:
        place = (
            unit.written_source.attribute.location.bare if unit.written_source else unit.location
        )
        if isinstance(unit.source, Unknown):
            cause = unit.source.cause
            return Unread(f"its source {cause.message}", place, help=cause.help)
        if unit.remote and unit.remote.remote.kind != "other":
            return Unread("its module is not fetched", place, fetchable=True)
        return Unread(unit.module.doubt or "", place)
    if unit.config.problems or _has_errors(unit):
        return Unread(unit.module.doubt or "its module cannot be read", unit.location)
    return None


def _hidden_code(old: Unit, new: Unit, changes: Sequence[Change]) -> list[Unread]:
    """A changed hook that copies code, or a changed generated file that cannot be read and may
    hold resources. Most of those hold only a provider."""
    doubt = new.module.doubt or old.module.doubt
    if doubt == HOOK_ADDS_FILES:
        return [Unread(doubt, new.location)] if any(x.kind == "hook" for x in changes) else []
    changed = {each.name for each in changes if each.kind == "generate"} if doubt else ()
    return [
        Unread(f"the generated file {each.label} cannot be worked out", each.location.bare)
        for each in (*new.generated_files, *old.generated_files)
        if each.contents and (each.path in changed or each.label in changed)
        if HOLE in each.contents.text and _MAY_DECLARE(each.contents.text)
    ][:1]


def _has_errors(unit: Unit) -> bool:
    """In a real file. One that is generated may only have unknown parts."""
    root = unit.module
    return any(not (x.location and x.location.file in root.generated) for x in root.module.errors)


def _at_its_input(dropped: Dropped, unit: Unit, changes: Sequence[Change]) -> Dropped:
    """Where a changed input drops a key, that input is the line to look at."""
    inputs = [each for each in changes if each.kind == "input"]
    if not (dropped.by_key and inputs):
        return dropped
    root = Expansion(unit)
    root.keys_along(dropped.path[: dropped.depth + 1])
    for change in (each for each in inputs if each.name in root.variables_read):
        lines = (part.location.bare for part in unit.inputs.set_by(change.name))
        place = next(lines, unit.location)
        return dropped._replace(reason=f"{dropped.reason} ({change})", location=place)
    return dropped
