"""Symbolic links at and below the places that are watched."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from tgdag.base import paths
from tgdag.base.diagnostics import InputError, Location
from tgdag.changes.watch import GLOB_MARK, Watch
from tgdag.config.settings import SKIPPED_DIRECTORIES
from tgdag.hcl.partial_paths import Shape
from tgdag.units.tree import Tree


class Links:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._files = tree.files
        self._top = tree.context.reach(tree.root)
        self._resolved = cache(tree.files.real)
        self._below = cache(self._find)

    def followed(self, first: Watch) -> Iterable[Watch]:
        """A link counts twice: as itself, and as what it leads to."""
        if first.kind == "presence" and self._resolved(first.path) == first.path:  # as most are
            return (first,)
        return self._from(first)

    def _from(self, first: Watch) -> Iterator[Watch]:
        pending, seen = [first], {first.path}
        for watch in pending:
            yield watch
            real = self._resolved(watch.path)
            if real != watch.path:
                following = [watch._replace(path=real, linked=True)]
            elif watch.kind == "presence" or not self._is_near(watch):
                continue
            elif below := self._below(real):
                following = [self._at(watch, x) for x in below if self._fits(watch, x)]
            else:
                continue
            for each in following:
                if each.path not in seen:
                    seen.add(each.path)
                    pending.append(each)

    def _is_near(self, watch: Watch) -> bool:
        """What a pattern starts from may be the whole disk."""
        return not isinstance(watch.matches, Shape) or paths.is_within(watch.path, self._top)

    def _fits(self, watch: Watch, link: str) -> bool:
        if watch.kind != "pattern" or watch.matches is None or self._files.kind(link) == "dir":
            return True
        return watch.matches(paths.relative(link, watch.path))

    def _at(self, watch: Watch, link: str) -> Watch:
        chain = (Location(self._files.shown(link)), *watch.chain)
        found = Watch("content", link, "link", chain, role=watch.role, guess=watch.guess)
        if watch.kind == "listing" and watch.via != GLOB_MARK:
            return found._replace(kind="presence")
        return found._replace(kind="directory") if self._files.kind(link) == "dir" else found

    def _find(self, top: str) -> list[str]:
        links = []
        pending = [top] if self._files.disk.kind(top) == "dir" else []
        for directory in pending:
            try:
                entries = self._files.entries(directory)
            except InputError:  # Git cannot see into it either
                continue
            for name, entry in entries.items():
                if entry != "file" and name not in SKIPPED_DIRECTORIES:
                    path = paths.child(directory, name)
                    if entry == "link":
                        links.append(path)
                    elif not self._tree.kind_at(path):
                        pending.append(path)
        return sorted(links)
