"""The pin files that choose the Terragrunt, OpenTofu and Terraform which run a unit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache

from tgdag.base import paths, textio
from tgdag.base.diagnostics import InputError
from tgdag.invocation.pins import PIN_FILES, pins_in
from tgdag.units.tree import Tree

_NAMES = frozenset(map(paths.name, PIN_FILES))
_Pins = dict[tuple[str, str], tuple[str, str]]
"""By the kind of pin file and the tool: the version, and the file that gives it."""


class ToolPins:
    """A nearer file hides one of its own kind only, since each kind has another reader."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._top = tree.context.reach(tree.root)
        self.at = cache(self._in_force)

    def files(self, directory: str) -> list[str]:
        return list(dict.fromkeys(file for _, file in self.at(directory).values()))

    def _in_force(self, directory: str) -> _Pins:
        if not paths.is_within(directory, self._top):
            return {}
        pins = {} if directory == self._top else dict(self.at(paths.parent(directory)))
        files, root = self._tree.files, self._tree.root
        for name in PIN_FILES:
            file = paths.child(directory, name)
            with suppress(InputError):
                text = textio.decode(files.read(file), name) if files.kind(file) == "file" else ""
                for tool, (version, _) in pins_in(name, text).items() if text else ():
                    # `run --all` is one Terragrunt, started above the units and their own pins.
                    own = tool == "terragrunt" and not paths.is_within(root, directory)
                    pins[name, f"own {tool}" if own else tool] = version, files.origin(file)
        return pins


class ChangedPins:
    """Which of the changed files give a unit another version. One of Node, say, does not."""

    def __init__(self, changed: Mapping[str, str], before: Tree | None, after: Tree) -> None:
        self.changed = {x: how for x, how in changed.items() if paths.name(x) in _NAMES}
        self._then, self._now = ToolPins(before) if before else None, ToolPins(after)
        self._resolve = after.files.disk.resolve

    def above(self, directory: str) -> Iterator[str]:
        for file in self._differing(directory) if self.changed else ():
            yield from filter(self.changed.__contains__, (file, self._resolve(file)))

    def _differing(self, directory: str) -> Iterator[str]:
        if self._then is None:  # files were only named, so any version may be new
            yield from self._now.files(directory)
            places = (
                paths.child(x, name) for x in paths.ancestors(directory) for name in PIN_FILES
            )
            yield from (file for file in places if self.changed.get(file) == "deleted")
            return
        then, now = self._then.at(directory), self._now.at(directory)
        for key in now | then:
            (old, old_file), (new, new_file) = (side.get(key, ("", "")) for side in (then, now))
            if old != new:
                yield from filter(None, (new_file, old_file))
