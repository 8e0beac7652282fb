"""What becomes of a unit's objects under its new code.

The state is taken to hold what the old code declares. Each of those objects goes through the new
code's `moved` blocks, and is then looked for in the new code, one step of its address at a time.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from tgdag.base.diagnostics import Location
from tgdag.hcl.values import Unknown
from tgdag.reviewing.data_types import HOME_ARGUMENTS, NAME_ARGUMENTS
from tgdag.reviewing.marks import Marks
from tgdag.reviewing.statements import Proposed, Statements, destroys, is_spared
from tgdag.terraform.declarations import Declaration
from tgdag.units.objects import MODULE, Declared, Expansion, Keys, Part, Path, path_text

_WORDS = {"one": "enabled", "count": "count", "for_each": "for_each"}


class Dropped(NamedTuple):
    """An object that the new code does not declare, or may not."""

    object: Declared
    """As the old code has it."""
    path: Path
    """After the `moved` blocks."""
    depth: int
    """The step of `path` that the new code lacks."""
    reason: str
    location: Location
    certain: bool = True
    by_key: bool = False
    """Its block is still there."""

    def only(self, condition: str) -> Dropped:
        """As a doubt, since it takes something that may not come to pass."""
        return self._replace(certain=False, reason=f"{condition}, {self.reason}")


class Unread(NamedTuple):
    """A module that has changed, and whose code is not at hand in both revisions."""

    message: str
    location: Location
    fetchable: bool = False
    help: str | None = None

    def only(self, condition: str) -> Unread:
        return self._replace(message=f"{condition}, {self.message}")


@dataclass(slots=True)
class Fates:
    dropped: list[Dropped] = field(default_factory=list)
    replaced: list[Dropped] = field(default_factory=list)
    """They get a name or a home that only a new object can have, or `-replace` names them."""
    forgotten: list[Declared] = field(default_factory=list)
    """A `removed` block or `destroy = false` takes them out of the state, and they live on."""
    added: list[Declared] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)


def fates_of(
    old: Expansion, new: Expansion, extra: Proposed = (), mark: Marks | None = None
) -> Fates:
    return _Follower(old, new, extra, mark or Marks()).follow()


class _Follower:
    def __init__(self, old: Expansion, new: Expansion, extra: Proposed, mark: Marks) -> None:
        self._state, self._new = list(old.objects()), new
        self._statements = Statements(new, [each.path for each in self._state], extra)
        self._mark = mark
        self._runs_opentofu = new.unit.binary_name.startswith("tofu")
        self._fates = Fates()
        self._kept: set[Path] = set()
        self._unclear: set[tuple[str, ...]] = set()
        """The blocks in which it cannot be told what is new."""

    def follow(self) -> Fates:
        for each in self._state:
            self._follow(each)
        self._fates.added = [
            each
            for each in self._new.objects()
            if each.path not in self._kept and self._unclear.isdisjoint(_starts(each.path))
        ]
        return self._fates

    def _follow(self, old: Declared) -> None:
        path = self._statements.moved(old.path)
        # A `removed` block names no keys, so it also decides where a module's key is dropped.
        removal = self._statements.removal(path)
        if removal and len(self._new.keys_along(path)) < len(path):
            return self._removed(old, path, removal)
        module, doubt = self._new, None
        for depth, step in enumerate(path):
            if step.name not in module.blocks:
                return self._block_is_gone(old, path, depth)
            part = self._implied(old, path, depth, module.keys(step.name))
            path = (*path[:depth], part, *path[depth + 1 :])
            if part != step and part.name.startswith(MODULE) and not self._runs_opentofu:
                place = module.place(_repetition(module, part))
                reason = f"{step} becomes {part}, for which Terraform needs a moved block"
                doubt = doubt or Dropped(old, path, depth, reason, place, False, by_key=True)
            if dropped := self._without_its_key(old, path, depth, module):
                if part.key is ... or module.keys(part.name).has(part.key) is False:
                    return self._drop(dropped)
                doubt = doubt or dropped  # a block further down may be gone for certain
            if not part.name.startswith(MODULE):
                self._compare_names(old, path, module)
            elif (child := module.child(part)) and depth < len(path) - 1:
                module = child
            else:
                self._compare_calls(old, module, part)
                self._unclear.add(_starts(path)[depth])
                break
        self._kept.add(path)
        return self._drop(doubt) if doubt else None

    def _without_its_key(
        self, old: Declared, path: Path, depth: int, module: Expansion
    ) -> Dropped | None:
        part = path[depth]
        keys = module.keys(part.name)
        there = keys.has(part.key)
        if there or (there is None and self._as_before(old, keys)):
            return None
        unmoved = path[: depth + 1] == old.path[: depth + 1]
        then = old.keys[depth] if unmoved else None
        # Whatever the keys were, a number is no string.
        swapped = then is not None and {then.kind, keys.kind} == {"count", "for_each"}
        certain = (there is False or swapped) and not self._statements.may_move(path)
        reason = _why(part, keys, then) if certain else _why_perhaps(keys)
        reason = f"in {part.name}, {reason}" if part.name.startswith(MODULE) else reason
        place = module.place(_repetition(module, part))
        return Dropped(old, path, depth, reason, place, certain, by_key=True)

    def _implied(self, old: Declared, path: Path, depth: int, keys: Keys) -> Part:
        """Adding or removing `count` moves an object to or from `[0]`, with no block. That holds
        only for an object that no block has moved, of a block that none names."""
        part = path[depth]
        to = 0 if (keys.kind, part.key) == ("count", None) else part.key
        to = None if (keys.kind, part.key) == ("one", 0) else to
        start = path[: depth + 1]
        if to == part.key or start != old.path[: depth + 1]:
            return part
        if part.name.startswith(MODULE):
            stays = self._statements.selects(start) or not self._moves_its_module(old, depth)
        else:
            stays = self._statements.names(start)
        return part if stays else Part(part.name, to)

    def _moves_its_module(self, old: Declared, depth: int) -> bool:
        """Terraform moves no module by itself. OpenTofu does since 1.11, but it finds a module in
        the state only if that has a resource or a data source of its own."""
        if self._new.unit.runs_terraform:
            return False
        modules = old.module.root.modules_along(old.path)
        if len(modules) <= depth + 1:  # its code is not at hand
            return True
        inner = modules[depth + 1]
        stored = (x for x, block in inner.module.resources.items() if block.type != "ephemeral")
        return any(inner.keys(name).possible for name in stored)

    def _as_before(self, old: Declared, keys: Keys) -> bool:
        """Whether the unknown keys take in all that the block had before."""
        return isinstance(keys.value, Unknown | list) and any(
            then.kind == keys.kind and self._mark.keeps_keys(then.value, keys.value)
            for then in old.keys
        )

    def _removed(self, old: Declared, path: Path, removal: Declaration) -> None:
        destroyed = destroys(removal, self._new)
        if destroyed is False:
            return self._fates.forgotten.append(old)
        depth = len(self._new.keys_along(path))
        reason = "a removed block destroys it"
        if destroyed is None:
            reason = "its removed block lacks destroy = false, so Terraform would destroy it"
        certain = bool(destroyed) and not self._statements.may_move(path)
        place = _old_place(old, depth)
        return self._note(Dropped(old, path, depth, reason, place, certain))

    def _block_is_gone(self, old: Declared, path: Path, depth: int) -> None:
        if path != old.path:
            reason = f"it is moved to {path_text(path)}, which is not declared"
        else:
            reason = (
                "its block is gone" if depth == len(path) - 1 else f"{path[depth].name} is gone"
            )
        certain = not self._statements.may_move(path)
        reason += "" if certain else ", but moved blocks may keep it"
        return self._drop(Dropped(old, path, depth, reason, _old_place(old, depth), certain))

    def _drop(self, dropped: Dropped) -> None:
        if not self._is_spared(dropped.object, dropped.path):
            self._note(dropped)
        elif dropped.certain:
            self._fates.forgotten.append(dropped.object)

    def _is_spared(self, old: Declared, path: Path) -> bool:
        modules = self._new.modules_along(path)
        block = modules[-1].blocks.get(path[-1].name) if len(modules) == len(path) else None
        return is_spared(old.block, old.module) or bool(block and is_spared(block, modules[-1]))

    def _note(self, dropped: Dropped) -> None:
        old = dropped.object
        if dropped.certain and not old.certain and all(x.key is not ... for x in old.path):
            dropped = dropped._replace(reason=f"{dropped.reason} (if it exists today)")
        self._fates.dropped.append(dropped)
        if not dropped.certain:
            self._unclear.add(_starts(dropped.path)[dropped.depth])

    def _compare_names(self, old: Declared, path: Path, module: Expansion) -> None:
        written = module.blocks[path[-1].name].attributes
        own, home = NAME_ARGUMENTS.get(old.type), HOME_ARGUMENTS.get(old.type.partition("_")[0])
        names = [name for name in (own, home) if name and name in written]
        if not names or self._is_spared(old, path):
            return
        then, now = old.module.arguments(old.path[-1]), module.arguments(path[-1])
        if name := next((x for x in names if self._mark.other_text(then.get(x), now[x])), None):
            place, reason = module.place(written[name].location), f"its {name} changes"
            dropped = Dropped(old, path, len(path) - 1, reason, place, certain=name == own)
            self._fates.replaced.append(dropped)

    def _compare_calls(self, old: Declared, module: Expansion, part: Part) -> None:
        """With the same source and arguments, a module that cannot be read declares the same."""
        call = module.module.calls[part.name.removeprefix(MODULE)]
        then = old.module.module.calls.get(old.path[-1].name.removeprefix(MODULE))
        what = "its source or version changes" if call.source else "its source is unknown"
        if then and call.source and (then.source, then.version) == (call.source, call.version):
            before, after = old.module.arguments(old.path[-1]), module.arguments(part)
            names = (
                x for x in before | after if self._mark(before.get(x)) != self._mark(after.get(x))
            )
            name = next(names, None)
            if name is None and (then.directory is None) == (call.directory is None):
                return
            what = f"its argument {name} changes" if name else "its code changes"
        remote = any(each and each.remote for each in (then, call))
        why = "is not fetched" if remote else "cannot be read"
        message = f"{path_text((*module.path, Part(part.name)))} {why}, and {what}"
        self._fates.unread.append(Unread(message, module.place(call.location), remote))


def _starts(path: Path) -> list[tuple[str, ...]]:
    return [tuple(part.name for part in path[:end]) for end in range(1, len(path) + 1)]


def _old_place(old: Declared, depth: int) -> Location:
    """The block of that step of its address, in the old code."""
    level = min(depth, len(old.path) - 1)
    module = old.module.root.modules_along(old.path)[level]
    return module.place(module.blocks[old.path[level].name].location)


def _repetition(module: Expansion, part: Part) -> Location:
    block = module.blocks[part.name]
    return (block.attributes.get("count") or block.attributes.get("for_each") or block).location


def _why(part: Part, now: Keys, then: Keys | None) -> str:
    kinds: dict[type, str] = {int: "count", str: "for_each"}
    was = then.kind if then else kinds.get(type(part.key), "one")
    if was == now.kind:
        return {
            "one": "enabled is now false",
            "count": "count is now lower" if any(now.options) else "count is now 0",
            "for_each": "for_each no longer has the key",
        }[was]
    if was == "one":
        return f"{now.kind} is added"
    return f"{was} is removed" if now.kind == "one" else f"{was} becomes {now.kind}"


def _why_perhaps(now: Keys) -> str:
    if isinstance(now.value, Unknown):
        return f"{_WORDS[now.kind]} may differ now: it {now.value.cause.message}"
    return "its keys were unknown, and may differ now"
