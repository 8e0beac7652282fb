"""A live tree: the units and stacks below a working directory, and those that they reach."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from tgdag.base import paths
from tgdag.base.diagnostics import Finding
from tgdag.base.files import Disk
from tgdag.config import functions, variables
from tgdag.config.config import Context, Language
from tgdag.config.settings import STACK_FILE, Settings
from tgdag.hcl.files import HclFiles
from tgdag.units.unit import Summary, Unit
from tgdag.units.walk import Kind, Walk

if TYPE_CHECKING:
    from tgdag.terraform.modules import ModuleReader


class Tree:
    """Walks on construction, and parses nothing until a unit is asked."""

    def __init__(self, root: str, settings: Settings, disk: Disk | None = None) -> None:
        self.root = root
        """The working directory, absolute. It may lead through a link, as it was typed."""
        self.real_root = paths.absolute(root)
        self.files = HclFiles(root, disk, settings.boundary)
        self.context = Context(self.files, settings, Language(variables.variable, functions.call))
        self.release = settings.release
        self.unknown_contents: dict[str, Finding] = {}
        self.summaries: dict[str, Summary] = {}
        """By directory, those that another process or revision has worked out."""
        self._by_directory: dict[str, Unit] = {}
        self._stack_units: dict[str, dict[str, str]] = {}
        self._neighbours: dict[str, list[Unit]] = {}
        walk = Walk(self.context, root)
        self.units = {unit.path: unit for unit in self._adopt(walk)}
        """Stacks too, in Terragrunt's path order."""
        self.no_scaffolds = walk.no_scaffolds
        outside = self.files.outside_text
        outside.is_public = self._is_named
        gaps = sorted(walk.gaps, key=lambda gap: gap.directory)
        self.gaps = [gap._replace(finding=outside.in_finding(gap.finding)) for gap in gaps]

    def expanded(self) -> Tree:
        """The same tree with the units of its stacks."""
        settings = self.context.settings
        if settings.expand_stacks or all(unit.kind == "unit" for unit in self.units.values()):
            return self
        return Tree(self.root, settings._replace(expand_stacks=True), self.files.disk)

    def on_disk(self, disk: Disk) -> Tree:
        """The tree at the same place and with the same settings on another disk."""
        return Tree(self.root, self.context.settings, disk)

    @cached_property
    def in_any_environment(self) -> Tree:
        """The same tree, in which a variable that the user has not settled is unknown, so that a
        choice made by one has all its arms. Worth asking only if `context.asked_environment`."""
        settings = self.context.settings
        if settings.any_environment:
            return self
        return self.with_settings(settings._replace(any_environment=True))

    def with_settings(self, settings: Settings) -> Tree:
        """The same files, evaluated afresh. They are not parsed again."""
        other = Tree(self.root, settings, self.files.disk)
        other.files.share(self.files)
        return other

    def reuse(self, twins: Iterable[Unit]) -> None:
        """Spare parsing the units that are known to come out as `twins` of another revision did."""
        self.summaries |= {unit.directory: unit.summary for unit in twins}

    @cached_property
    def modules(self) -> ModuleReader:
        """As OpenTofu reads them. For a unit's, ask `Unit.modules`."""
        return self._module_reader(terraform=False)

    @cached_property
    def terraform_modules(self) -> ModuleReader:
        return self._module_reader(terraform=True)

    def _module_reader(self, terraform: bool) -> ModuleReader:
        from tgdag.terraform.modules import ModuleReader

        def locate(source: str, version: str) -> str | None:
            return self.context.copies.of_call(source, version, terraform)

        return ModuleReader(self.files, locate, terraform=terraform)

    def unit_at(self, path: str) -> Unit | None:
        """The unit or stack at a path from the working directory, inside it or not."""
        if path in self.units:
            return self.units[path]
        directory = paths.join(self.root, path)
        if directory not in self._by_directory and (kind := self.kind_at(directory)):
            self._by_directory[directory] = Unit(self, directory, self.files.shown(directory), kind)
        return self._by_directory.get(directory)

    def kind_at(self, directory: str) -> Kind | None:
        if unit := self._by_directory.get(directory):
            return unit.kind
        if self.context.unit_file(directory):
            return "unit"
        return "stack" if self.files.kind(paths.child(directory, STACK_FILE)) else None

    def resolve(self, directory: str, written: str) -> str:
        """Where a path written in a unit leads, with links resolved."""
        if written[:3] == "../" and not self.release.follows_links:  # most edges lead next door
            beside = directory[: directory.rfind("/")] + written[2:]
            if beside in self._by_directory:
                return beside
        target = paths.join(directory, written)
        walked = target in self._by_directory and not self.release.follows_links
        if walked:
            return target
        real = self.files.resolve(target)
        if self.real_root != self.root and paths.is_within(real, self.real_root):
            return self.root + real[len(self.real_root) :]
        return real

    def target(self, directory: str, written: str) -> str:
        """`resolve` for an edge. One that leads nowhere does not give away outside text, but in a
        listing, which is as Terragrunt prints it."""
        found, outside = self.resolve(directory, written), self.files.outside_text
        if (
            not outside
            or self.context.settings.listing
            or found in self._by_directory
            or self.files.kind(found)
        ):
            return found
        return self.resolve(directory, outside.hidden(written))

    def units_of_stack(self, path: str | None) -> dict[str, str] | None:
        """The paths of a stack's units by the way to their outputs, if an edge reads those."""
        stack = self.unit_at(path) if path and self.release.stack_dependencies else None
        if stack is None or stack.kind != "stack":
            return None
        if stack.path not in self._stack_units:
            from tgdag.config.stacks import units_by_name

            found = units_by_name(self.context, stack.directory)
            self._stack_units[stack.path] = {name: self.files.shown(found[name]) for name in found}
        return self._stack_units[stack.path]

    @property
    def checkout(self) -> str:
        """Where a CI system's paths start: the top of the repository, or the current directory."""
        return self.context.repository_root(self.root) or paths.absolute(".")

    @cached_property
    def absent_submodules(self) -> list[str]:
        """For a tree in a repository. Git lists every file to tell, so it is asked only once."""
        from tgdag.base.git import Repository

        return Repository(self.checkout).submodules_not_here()

    def from_checkout(self, file: str) -> str:
        """A finding's file as a CI system names it, with links resolved."""
        return paths.relative(self.files.resolve(paths.join(self.root, file)), self.checkout)

    def neighbours(self, top: str | None) -> list[Unit]:
        """The other units below `top`, by default the repository's, where dependents may be."""
        top = top or self.context.repository_root(self.root)
        if top is None or top == self.root:
            return []
        if top not in self._neighbours:
            found = self._adopt(Walk(self.context, top, skipping=self.real_root))
            self._neighbours[top] = [unit for unit in found if unit.external]
        return self._neighbours[top]

    def _is_named(self, text: str) -> bool:
        """Whether it is the name of a unit's directory, or a path in the repository."""
        places = (paths.join(top, text) for top in (self.root, self.files.boundary.top))
        inside = (path for path in places if self.files.boundary.holds(path))
        return text in self._directory_names or (
            "\0" not in text and any(map(self.files.kind, inside))
        )

    @cached_property
    def _directory_names(self) -> set[str]:
        return {name for unit in self.units.values() for name in unit.directory.split("/")}

    def _adopt(self, walk: Walk) -> list[Unit]:
        self.unknown_contents |= walk.unknown_contents
        return [
            self._by_directory.setdefault(
                folder, Unit(self, folder, self.files.shown(folder), walk.components[folder])
            )
            for folder in sorted(walk.components, key=paths.byte_order)
        ]
