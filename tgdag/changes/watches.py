"""All the watches of a unit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from tgdag.base import paths
from tgdag.changes.links import Links
from tgdag.changes.module_watches import UNREADABLE, ModuleWatcher
from tgdag.changes.settings import Settings
from tgdag.changes.watch import Watch, of_config
from tgdag.config.config import Bound, Config, Member, text
from tgdag.config.model import Read
from tgdag.config.reads import all_reads, may_read, possible_includes, reads_in
from tgdag.config.settings import UNIT_FILE, VALUES_FILE
from tgdag.config.stacks import autoincluded, generated_by
from tgdag.hcl.named_paths import handed
from tgdag.hcl.partial_paths import Shape, place_of, spellings
from tgdag.hcl.values import Unknown
from tgdag.units.arguments import Places, argument_reads
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit


class Watcher:
    """Works out what units share, such as a module or a stack file, only once."""

    def __init__(self, tree: Tree, settings: Settings) -> None:
        self._tree = tree
        self._settings = settings
        self._files = tree.files
        self._links = Links(tree)
        self._modules = ModuleWatcher(tree)
        self._of_stack = cache(self._stack_watches)

    def watches(self, unit: Unit) -> Iterator[Watch]:
        """The plainest first."""
        declared = self._settings.reads_of(unit)
        for watch in self._in_any_environment(unit):
            watch = watch._replace(guess=True) if _says_little(watch, unit) else watch
            if watch.guess and declared is not None:
                continue
            if watch.kind == "unknown":
                yield watch
                continue
            origin = self._files.origin(watch.path)
            if origin != watch.path:
                yield from self._links.followed(watch._replace(path=origin))
            yield from self._links.followed(watch)
        yield from declared or ()

    def _in_any_environment(self, unit: Unit) -> Iterator[Watch]:
        """Today's watches, then those that other values of the variables would give.

        A variable that could lead anywhere is taken at today's value.
        """
        seen = set()
        for watch in self._as_written(unit):
            seen.add((watch.kind, watch.path, watch.via, watch.matches))
            yield watch
        if twin := unit.twin:
            for watch in self._other._as_written(twin):
                key = watch.kind, watch.path, watch.via, watch.matches
                if watch.kind != "unknown" and key not in seen:
                    yield watch

    @cached_property
    def _other(self) -> Watcher:
        return Watcher(self._tree.in_any_environment, self._settings)

    def _as_written(self, unit: Unit) -> Iterator[Watch]:
        members = generated_by(self._tree.context, unit.directory)
        blocks = tuple(member.block.location for member in members)
        yield Watch("directory", unit.directory, "unit", blocks, role="module")
        yield from self._of_members(members)
        if unit.at_hand:
            yield from (watch.through(blocks) for watch in self._of_unit(unit))
        elif members:
            yield from (watch.through(blocks) for watch in self._missing_source(members[0]))

    def _of_unit(self, unit: Unit) -> Iterator[Watch]:
        yield from of_config(unit.reads)
        yield from (Watch(*read) for read in unit.argument_reads)
        yield from self._modules.watches(unit)
        yield from self._unreadable(unit.config)
        yield from self._of_values(unit.reads)
        top = self._tree.context.reach(unit.directory)
        if binary := unit.config.attribute(None, "terraform_binary"):
            for kind, path, matches in handed(binary.value, [unit.directory], top):
                yield Watch(kind, path, "terraform_binary", binary.chain, matches)
        if unit.config.problems:
            yield from self._of_possible_includes(unit, Places(self._files, [unit.directory], top))

    def _of_possible_includes(self, unit: Unit, places: Places) -> Iterator[Watch]:
        """The sources and hooks of the files that an unknown `include` could bring in."""
        own = unit.config.own
        written = (own.bind(block.body, "path") for block in own.body.blocks_of("include"))
        unknown = (path for path in written if path and isinstance(path.value, Unknown))
        for file in (file for path in unknown for file in possible_includes(unit.config, path)):
            for block in file.body.blocks_of("terraform"):
                hooks = [(file, inner) for inner in block.body.blocks]
                yield from (Watch(*read) for read in argument_reads(hooks, places))
                if source := file.bind(block.body, "source"):
                    found = self._modules.of_source(
                        source.value, unit.directory, unit.variables.values
                    )
                    yield from (watch.through(source.chain) for watch in found)

    def _of_members(self, members: Sequence[Member]) -> Iterator[Watch]:
        blocks = tuple(member.block.location for member in members)
        for depth, member in enumerate(members):
            config = member.file.config
            yield Watch("content", config.own.path, "stack", blocks[depth:], role="value")
            yield from (watch.through(blocks[depth:]) for watch in self._of_stack(config))

    def _of_values(self, reads: Iterable[Read]) -> Iterator[Watch]:
        """A generated values file changes with the stacks that write it."""
        for read in reads:
            if paths.name(read.path) == VALUES_FILE:
                members = generated_by(self._tree.context, paths.parent(read.path))
                yield from (watch.through(read.chain) for watch in self._of_members(members))

    def _missing_source(self, member: Member) -> Iterator[Watch]:
        source = text(member.file.bind(member.block.body, "source"))
        directory = member.file.config.directory
        for spelled in spellings(source):
            if local := self._tree.context.local_source(spelled, directory):
                wanted = paths.child(local, UNIT_FILE) if isinstance(source, str) else local
                kind, path, matches = place_of(wanted, directory, whole=True)
                yield Watch(kind, path, "source", (), matches)

    def _stack_watches(self, config: Config) -> list[Watch]:
        watches = [*of_config(all_reads(config)), *self._unreadable(config)]
        if beside := autoincluded(config):
            path, file = beside
            watches += [Watch("content", path, "autoinclude", (), role="value")]
            watches += of_config(reads_in(file)) if file else ()
        return watches

    def _unreadable(self, config: Config) -> Iterator[Watch]:
        faults = [(x.rule, x.location) for x in config.problems]
        for file in config.files:
            for attribute in file.body.all_attributes():
                value = file.lazy_value(attribute) if may_read(attribute) else None
                if isinstance(value, Unknown) and value.cause.rule:
                    place = value.cause.location or Bound(file, attribute).location
                    faults.append((value.cause.rule, place))
        for rule, where in dict.fromkeys(faults):
            if rule in UNREADABLE and where:
                base = config.directory
                yield from self._modules.unreadable(rule, where, (), base, "configuration")


def _says_little(watch: Watch, unit: Unit) -> bool:
    """All that is known is that the path lies somewhere in a directory that holds the unit."""
    if watch.kind not in ("content", "pattern", "listing"):
        return watch.kind == "unknown"
    above = watch.path != unit.directory and paths.is_within(unit.directory, watch.path)
    vague = watch.matches is None or (isinstance(watch.matches, Shape) and watch.matches.vague)
    return above and vague
