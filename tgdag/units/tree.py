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
        """The working directory, absolute."""
        self.files = HclFiles(root, disk, settings.boundary)
        self.context = Context(self.files, settings, Language(variables.variable, functions.call))
        self.release = settings.release
        self.unknown_contents: dict[str, Finding] = {}
        self.summaries: dict[str, Summary] = {}
        """By directory, those that another process or revision has worked out."""
        self._by_directory: dict[str, Unit] = {}
        walk = Walk(self.context, root)
        self.gaps = sorted(walk.gaps, key=lambda gap: gap.directory)
        self.units = {unit.path: unit for unit in self._adopt(walk)}
        """Stacks too, in Terragrunt's path order."""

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
        return Tree(self.root, settings._replace(any_environment=True), self.files.disk)

    def reuse(self, twins: Iterable[Unit]) -> None:
        """Spare parsing the units that are known to come out as `twins` of another revision did."""
        self.summaries |= {unit.directory: unit.summary for unit in twins}

    @cached_property
    def modules(self) -> ModuleReader:
        from tgdag.terraform.modules import ModuleReader

        return ModuleReader(self.files, lambda *call: self.context.copies.of_call(*call))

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
        target = paths.join(directory, written)
        walked = target in self._by_directory and not self.release.follows_links
        return target if walked else self.files.resolve(target)

    @property
    def checkout(self) -> str:
        """Where a CI system's paths start: the top of the repository, or the current directory."""
        return self.context.repository_root(self.root) or paths.absolute(".")

    @cached_property
    def neighbours(self) -> list[Unit]:
        """The units in the rest of the Git repository, where dependents are looked for too."""
        top = self.context.repository_root(self.root)
        if top is None or top == self.root:
            return []
        return self._adopt(Walk(self.context, top, skipping=self.root))

    def _adopt(self, walk: Walk) -> list[Unit]:
        self.unknown_contents |= walk.unknown_contents
        return [
            self._by_directory.setdefault(
                folder, Unit(self, folder, self.files.shown(folder), walk.components[folder])
            )
            for folder in sorted(walk.components, key=paths.byte_order)
        ]
