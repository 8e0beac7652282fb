"""What differs in a unit between two revisions, by name. No value is kept or shown.

Two unknown values are the same only if the same calls make them, with the same arguments. A unit
must be the same for every value of the variables that are not settled. A local that nothing uses
counts only if its `run_cmd` changes, or it starts or ceases to fail.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tgdag.base.files import AbsentContent
from tgdag.changes.comparison import Changes
from tgdag.changes.matching import Matcher
from tgdag.changes.reasons import MOST_REASONS
from tgdag.changes.watch import Watch
from tgdag.config.config import Config
from tgdag.hcl.unknowns import Fingerprints
from tgdag.sources.remotes import Address
from tgdag.units.facets import Effects, Facet, Facets, addresses, facets, may_be_shown, side_effects
from tgdag.units.unit import Unit

_WORDS = {
    "added": "new unit",
    "moved": "moved from {}",
    "input": "input {} {how}",
    "source": "source changed",
    "ref": "module ref {}",
    "module": "module file {} {how}",
    "file": "file {} {how}",
    "generate": "generated file {} {how}",
    "backend": "backend {how}",
    "hook": "hook or arguments {} {how}",
    "dependency": "dependency {} {how}",
    "setting": "{} {how}",
    "unknown": "{} may have changed",
}
_UNKNOWN_INPUTS = Facet("setting", "inputs")
FILES = ("module", "file")
MAY_ALTER_OUTPUTS = ("module", "source", "ref", "generate", "moved")


class Change(NamedTuple):
    kind: str
    """One of the keys of `_WORDS`."""
    name: str

    @property
    def how(self) -> str:
        return "changed"

    def __str__(self) -> str:
        return self.worded(self.name)

    def worded(self, name: str, several: bool = False) -> str:
        """With `name` in the place of its own. It may be a list of `several` of its kind."""
        words = _WORDS[self.kind]
        if several:
            words = re.sub(r"(input|file) ", r"\1s ", words).replace("dependency", "dependencies")
        return words.format(name, how=self.how)


class Addition(Change):
    """Of an input, a generated file, a hook, a dependency or a setting."""

    __slots__ = ()
    how = "added"


class Removal(Change):
    __slots__ = ()
    how = "removed"


GUESS = Change("unknown", "a file that it reads")
"""Its path cannot be worked out, and may be that of any changed file."""
_BY_STATUS = {"added": Addition, "changed": Change, "deleted": Removal}


class Differences:
    def __init__(self, matcher: Matcher, changes: Changes) -> None:
        self._matcher, self._files_changed = matcher, changes.files
        self._fingerprint = Fingerprints()
        self._shared: dict[Config, Effects] = {}

    def between(self, old: Unit, new: Unit, watches: Iterable[Watch]) -> tuple[Change, ...]:
        """Empty only if the unit is certainly the same, in any environment."""
        files = self._files(new, seen := list(watches))
        if files and all(x.role == "module" and x.via != "unit" and not x.guess for x in seen):
            return tuple(files)  # no file that its configuration reads has changed
        try:
            found = [*self._configuration(old, new), *files]
            if not found and any(x.tree.context.asked_environment for x in (old, new)):
                then, now = (x.tree.in_any_environment.unit_at(x.path) for x in (old, new))
                found += self._configuration(then, now)
        except AbsentContent:
            found = files or [Change("unknown", "configuration")]
        return tuple(dict.fromkeys(found))

    def _files(self, unit: Unit, watches: list[Watch]) -> list[Change]:
        """The changed files that no value of the configuration speaks for."""
        files = unit.tree.files
        evaluated = {x.path for x in watches if x.role == "value" and x.path.endswith(".hcl")}
        evaluated |= {unit.config_path, files.origin(unit.config_path)}
        found: dict[str, Change] = {}
        guessed = []
        for watch in watches:
            for path in self._matcher.seen_by(watch) if watch.role != "value" else ():
                if watch.guess:
                    guessed = [GUESS]
                    break
                if len(found) == MOST_REASONS:
                    break
                if not (watch.via == "unit" and path in evaluated):
                    kind = "module" if watch.role == "module" else "file"
                    found.setdefault(
                        path, _BY_STATUS[self._files_changed[path]](kind, files.shown(path))
                    )
        return [*found.values()] or guessed

    def _configuration(self, old: Unit | None, new: Unit | None) -> Iterator[Change]:
        if not (old and new and old.at_hand and new.at_hand):
            yield Change("unknown", "configuration")
            return
        found = list(self._compared(facets(old), facets(new)))
        for change in found or self._compared(*(side_effects(x, self._shared) for x in (old, new))):
            yield _of_source(old, new) if change.kind == "source" else change

    def _compared(self, then: Facets, now: Facets) -> Iterator[Change]:
        for facet in now | then:
            before, after = (self._fingerprint(x.get(facet)) for x in (then, now))
            if (facet in then) != (facet in now):
                # An input may have gone into, or come out of, inputs that cannot be worked out.
                hidden = facet.kind == "input" and _UNKNOWN_INPUTS in now | then
                clear = not hidden and facet != _UNKNOWN_INPUTS
                yield ((Removal if facet in then else Addition) if clear else Change)(*facet)
            elif before != after:
                yield Change(*facet)
            elif after is None:
                yield Change("unknown", str(Change(*facet)).removesuffix(" changed"))


def _of_source(old: Unit, new: Unit) -> Change:
    """A new ref of the same module is told as such, whether the unit or its stack names it."""
    for then, now in zip(addresses(old), addresses(new), strict=False):
        if then != now:
            if not (isinstance(then, Address) and isinstance(now, Address)):
                break
            refs = [each.remote.ref or "default" for each in (then, now)]
            same = (then.remote.name, then.subdirectory) == (now.remote.name, now.subdirectory)
            if same and all(may_be_shown(new, ref) for ref in refs):
                return Change("ref", " → ".join(refs))
    return Change("source", "source")
