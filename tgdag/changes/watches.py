"""All the places on the disk where a change can alter what a unit does."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import InputError, Location
from tgdag.config.config import Bound, Config, Member, text
from tgdag.config.model import Read
from tgdag.config.reads import all_reads, may_read, reads_in
from tgdag.config.settings import SKIPPED_DIRECTORIES, UNIT_FILE, VALUES_FILE
from tgdag.config.stacks import autoincluded, generated_by
from tgdag.hcl.values import Unknown
from tgdag.terraform.modules import Module
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit

GLOB_MARK = "mark_glob_as_read"
"""The one listing for which the content of the files counts too."""

_Chain = tuple[Location, ...]
_UNREADABLE = ("syntax-error", "limit", "outside-repository")
_MODULE_READER = re.compile(r"\bmodule\b|file\w*\(")


class Watch(NamedTuple):
    kind: Literal["content", "presence", "listing", "directory", "unknown"]
    """As for a `Read`. `directory` is all the files below `path` that are not another unit's."""
    path: str
    """Absolute, on the disk."""
    via: str
    """The function that reads it, or `unit`, `stack`, `include`, `module`, `var file`..."""
    chain: _Chain
    matches: Callable[[str], bool] | None = None
    linked: bool = False
    """It is where a symbolic link leads."""

    def through(self, chain: _Chain) -> Watch:
        return self._replace(chain=self.chain + chain) if chain else self


class Watcher:
    """Works out what units share, such as a module or a stack file, only once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._files = tree.files
        self._modules = tree.modules
        self._resolved = cache(tree.files.disk.resolve)
        self._links_below = cache(self._find_links)
        self._of_directory = cache(lambda path: self._of_module(self._modules.read(path)))
        self._of_stack = cache(self._stack_watches)

    def watches(self, unit: Unit) -> Iterator[Watch]:
        """The plainest first."""
        for watch in self._as_written(unit):
            if watch.kind == "unknown":
                yield watch
                continue
            origin = self._files.origin(watch.path)
            if origin != watch.path:
                yield from self._with_links(watch._replace(path=origin))
            yield from self._with_links(watch)

    def _as_written(self, unit: Unit) -> Iterator[Watch]:
        members = generated_by(self._tree.context, unit.directory)
        blocks = tuple(member.block.location for member in members)
        yield Watch("directory", unit.directory, "unit", blocks)
        yield from self._of_members(members)
        if unit.directory not in self._tree.unknown_contents:
            reads = (*unit.reads, *unit.argument_reads)
            own = (*_of_reads(reads), *self._of_source(unit), *_unreadable(unit.config))
            yield from (watch.through(blocks) for watch in (*own, *self._of_values(unit.reads)))
        elif members and (wanted := self._missing_source(members[0])):
            yield Watch("content", wanted, "source", blocks)

    def _of_members(self, members: Sequence[Member]) -> Iterator[Watch]:
        blocks = tuple(member.block.location for member in members)
        for depth, member in enumerate(members):
            config = member.file.config
            yield Watch("content", config.own.path, "stack", blocks[depth:])
            yield from (watch.through(blocks[depth:]) for watch in self._of_stack(config))

    def _of_values(self, reads: Iterable[Read]) -> Iterator[Watch]:
        """A generated values file changes with the stacks that write it."""
        for read in reads:
            if paths.name(read.path) == VALUES_FILE:
                members = generated_by(self._tree.context, paths.parent(read.path))
                yield from (watch.through(read.chain) for watch in self._of_members(members))

    def _missing_source(self, member: Member) -> str | None:
        source = text(member.file.bind(member.block.body, "source"))
        if not isinstance(source, str):
            return None
        local = self._tree.context.local_source(source, member.file.config.directory)
        return local and paths.child(local, UNIT_FILE)

    def _stack_watches(self, config: Config) -> list[Watch]:
        watches = [*_of_reads(all_reads(config)), *_unreadable(config)]
        if beside := autoincluded(config):
            path, file = beside
            watches += [Watch("content", path, "autoinclude", ())]
            watches += _of_reads(reads_in(file)) if file else ()
        return watches

    def _of_source(self, unit: Unit) -> Iterator[Watch]:
        written = unit.config.attribute("terraform", "source") if unit.source else None
        chain = written.chain if written else ()
        directory = unit.module_directory
        if written and isinstance(unit.source, Unknown) and not self._is_remote(written, unit):
            yield Watch("unknown", "", "source", chain)
        if directory is not None:
            if directory != unit.directory:
                yield Watch("directory", directory, "module", chain)
            yield from (watch.through(chain) for watch in self._of_directory(directory))
        overlaid = directory != unit.directory and self._modules.read(unit.directory).files
        if overlaid or _generates_readers(unit):
            whole = unit.module
            for watch in self._of_module(whole.module):
                yield watch._replace(chain=tuple(map(whole.placed, watch.chain)))

    def _is_remote(self, source: Bound, unit: Unit) -> bool:
        """`"git::https://host/x?ref=${unknown}"` is a download, whatever the rest comes to."""
        start = re.match(r'"([^"$%\\]+)', source.attribute.text)
        context = self._tree.context
        if start is None or context.settings.source_map:
            return False
        return context.local_source(start[1], unit.directory) is None

    def _of_module(self, root: Module) -> list[Watch]:
        found = []
        for module, chain in self._modules.reachable(root):
            if chain and self._files.fetched_top(module.directory):
                continue  # no change to the repository alters it
            if chain:
                found.append(Watch("directory", module.directory, "module", chain))
            for kind, path, function, location, matches in self._modules.reads(
                module, root.directory
            ):
                if kind == "named":
                    found.append(Watch("content", path, "path", (location, *chain)))
                else:
                    found.append(Watch(kind, path, function, (location, *chain), matches))
            doubts = [call.location for call in module.calls.values() if call.source is None]
            doubts += [e.location for e in module.errors if e.location and e.rule in _UNREADABLE]
            found += [Watch("unknown", "", "module", (place, *chain)) for place in doubts]
        return found

    def _with_links(self, first: Watch) -> Iterator[Watch]:
        """A link counts twice: as itself, and as what it leads to."""
        pending, seen = [first], {first.path}
        for watch in pending:
            yield watch
            real = self._resolved(watch.path)
            if real != watch.path:
                following = [watch._replace(path=real, linked=True)]
            elif watch.kind == "presence":
                continue
            else:
                following = [self._at_link(watch, link) for link in self._links_below(real)]
            for each in following:
                if each.path not in seen:
                    seen.add(each.path)
                    pending.append(each)

    def _at_link(self, watch: Watch, link: str) -> Watch:
        place = Location(self._files.shown(link))
        found = Watch("content", link, "link", (place, *watch.chain))
        if watch.kind == "listing" and watch.via != GLOB_MARK:
            return found._replace(kind="presence")
        return found._replace(kind="directory") if self._files.kind(link) == "dir" else found

    def _find_links(self, top: str) -> list[str]:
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


def _of_reads(reads: Iterable[Read]) -> Iterator[Watch]:
    return (Watch(*read) for read in reads)


def _unreadable(config: Config) -> Iterator[Watch]:
    """What cannot be parsed may read anything."""
    for problem in config.problems:
        if problem.rule in _UNREADABLE and problem.location:
            yield Watch("unknown", "", "configuration", (problem.location,))
    for file in config.files:
        for attribute in file.body.all_attributes():
            value = file.lazy_value(attribute) if may_read(attribute) else None
            if isinstance(value, Unknown) and value.cause.rule in _UNREADABLE:
                yield Watch("unknown", "", "configuration", Bound(file, attribute).chain)


def _generates_readers(unit: Unit) -> bool:
    """Whether a generated file may call a module or read a file. Few do; parsing all is slow."""
    parts = (file.contents for file in unit.generated_files if file.contents)
    texts = (x.value if isinstance(x.value, str) else x.bound.attribute.text for x in parts)
    return any(map(_MODULE_READER.search, texts))
