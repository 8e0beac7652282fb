"""A unit or a stack. Everything about it is worked out on first use, and then kept."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, Location
from tgdag.config.config import Config
from tgdag.config.config_file import flag, text
from tgdag.config.context import STACK_FILE, UNIT_FILE
from tgdag.config.exposed import declares_dependencies
from tgdag.config.model import Declaration, Dependency, Edge, Exclude, Include, Read
from tgdag.hcl.values import Unknown
from tgdag.terraform.declarations import EXTENSIONS
from tgdag.units import blocks, surprises
from tgdag.units.links import Link, Links
from tgdag.units.walk import Kind

if TYPE_CHECKING:
    from tgdag.units.tree import Tree

_BEGINS_WITH_TEXT = re.compile(r'"[\w./]').match


class Summary(NamedTuple):
    """All that a listing needs of a unit. It is plain data, so another process can supply it."""

    dependencies: tuple[str, ...]
    findings: tuple[Finding, ...]


class Unit:
    def __init__(self, tree: Tree, directory: str, kind: Kind) -> None:
        self.tree = tree
        self.directory = directory
        """Absolute."""
        self.path = tree.files.shown(directory)
        """Relative to the working directory."""
        self.kind = kind

    def __repr__(self) -> str:
        return f"Unit({self.path!r})"

    @property
    def external(self) -> bool:
        return not paths.is_within(self.directory, self.tree.root)

    @property
    def config_path(self) -> str:
        context = self.tree.context
        if self.kind == "unit" and context.unit_files != [UNIT_FILE]:
            return context.unit_file(self.directory) or paths.child(self.directory, UNIT_FILE)
        return paths.child(self.directory, UNIT_FILE if self.kind == "unit" else STACK_FILE)

    @property
    def location(self) -> Location:
        """Its configuration file; for a unit generated in memory, the one it is copied from."""
        return Location(self.tree.files.shown(self.tree.files.origin(self.config_path)))

    @cached_property
    def config(self) -> Config:
        config = self._discovered
        if any(file.exposed and declares_dependencies(file) for file in config.includes):
            return Config(self.tree.context, self.config_path)
        return config

    @cached_property
    def _discovered(self) -> Config:
        return Config(self.tree.context, self.config_path, partial=True)

    @cached_property
    def summary(self) -> Summary:
        targets, findings = self._resolved
        shown = sorted(map(self.tree.files.shown, targets))
        return Summary(tuple(shown), tuple(replace(found, unit=self.path) for found in findings))

    @property
    def dependencies(self) -> tuple[str, ...]:
        """The targets of its edges, sorted. They need not be units."""
        return self.summary.dependencies

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Errors for edges that cannot be worked out, and warnings for surprises."""
        return self.summary.findings

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        enabled: dict[str | None, list[Dependency]] = {}
        for block in self.dependency_blocks:
            if block.enabled is not False:
                enabled.setdefault(block.target, []).append(block)
        edges = []
        for directory, links in self._resolved[0].items():
            target = self.tree.files.shown(directory)
            written = dict.fromkeys(self._target_of(link.path) for link in links)
            leading = tuple(block for path in written for block in enabled.get(path, ()))
            edges.append(Edge(target, tuple(map(_declaration, links)), leading))
        return tuple(sorted(edges, key=lambda edge: edge.target))

    @cached_property
    def edges_by_target(self) -> dict[str, Edge]:
        return {edge.target: edge for edge in self.edges}

    @cached_property
    def dependency_blocks(self) -> tuple[Dependency, ...]:
        return blocks.dependency_blocks(self.config, self._target_of)

    @cached_property
    def exclude(self) -> Exclude | None:
        return blocks.exclude_block(self.config)

    @property
    def prevent_destroy(self) -> bool | Unknown:
        return flag(self.config.attribute(None, "prevent_destroy"), False)

    @property
    def skip(self) -> bool | Unknown:
        written = self.config.attribute(None, "skip")
        counts = written and (written.file is self.config.own or self.tree.release.inherits_skip)
        return flag(written if counts else None, False)

    @property
    def source(self) -> str | Unknown | None:
        """The merged `terraform.source`, or what `--source` puts in its place."""
        written = text(self.config.attribute("terraform", "source")) or None
        override = self.tree.context.settings.source
        if override and not isinstance(written, Unknown):
            from tgdag.sources.addresses import overridden

            return overridden(written, override)
        return written

    @cached_property
    def module_directory(self) -> str | None:
        """Where its Terraform files are: its own directory if it has no source, and None if the
        source is remote or unknown."""

        source = self.source
        if isinstance(source, str):
            return self.tree.context.local_source(source, self.directory)
        return self.directory if source is None and self._known else None

    @property
    def runnable(self) -> bool:
        """False if `run --all` would fail it for having no source and no Terraform files."""
        written = self.config.attribute("terraform", "source")
        if written and _BEGINS_WITH_TEXT(written.attribute.text):  # no need to evaluate it
            return True
        if self.source is not None or not self._known or self.config.problems:
            return True
        for file, block in self.config.blocks("generate"):
            path = text(file.bind(block.body, "path"))
            if isinstance(path, Unknown) or (path or "").endswith(EXTENSIONS):
                return True
        if self.config.attribute("remote_state", "generate"):
            return True
        names = self.tree.files.entries(self.directory)
        return any(name.endswith(EXTENSIONS) for name in names)

    @cached_property
    def ordinary(self) -> bool:
        """Every run that selects it queues it, and has something to run."""
        plain = self.exclude is None and self.skip is False and self.prevent_destroy is False
        return plain and self.runnable

    @property
    def includes(self) -> tuple[Include, ...]:
        return tuple(
            Include(file.label, file.path, file.merge_strategy, file.exposed, written.location)
            for file in self.config.includes
            if (written := file.included_by)
        )

    @cached_property
    def reads(self) -> tuple[Read, ...]:
        """Every way in which any part of its configuration depends on a file."""
        from tgdag.config.reads import all_reads

        return all_reads(self.config)

    @cached_property
    def reading(self) -> tuple[str, ...]:
        """The absolute paths that Terragrunt counts as read."""
        from tgdag.config.reads import reported_reads

        return reported_reads(self.config, self.module_directory if self.source else None)

    @property
    def generated_by(self) -> tuple[Location, ...]:
        """The stack blocks that generate it in memory, innermost first."""
        from tgdag.config.stacks import generated_by

        return tuple(
            item.block.location for item in generated_by(self.tree.context, self.directory)
        )

    def release_memory(self) -> None:
        """Drop the parsed files, keeping the summary. Whatever is asked later parses them again."""
        for name in ("config", "_discovered", "_resolved"):
            vars(self).pop(name, None)
        self.tree.files.forget(self.config_path)

    @property
    def _known(self) -> bool:
        return self.directory not in self.tree.unknown_contents

    def _target_of(self, written: str) -> str:
        return self.tree.files.shown(self.tree.resolve(self.directory, written))

    @cached_property
    def _resolved(self) -> tuple[dict[str, list[Link]], list[Finding]]:
        """The links by the absolute path that they lead to, and all there is to say of them."""
        if self.kind == "stack":
            return {}, []
        if not self._known:
            return {}, [self.tree.unknown_contents[self.directory]]
        links = Links(self._discovered)
        findings: list[Finding] = []
        if links.problems and links.config.hid_inputs:
            lost, links = links.problems, Links(self.config)
            remaining = {problem.location for problem in links.problems}
            places = [problem.location for problem in lost if problem.location not in remaining]
            findings += map(surprises.of_hidden_inputs, filter(None, places))
        findings += links.config.problems + links.problems
        targets: dict[str, list[Link]] = {}
        for link in links.found:
            for target in self._targets(link, findings):
                targets.setdefault(target, []).append(link)
        findings += surprises.of_merge(self.tree.files, targets)
        findings += surprises.of_layout(links.config)
        if links.config.blocks("exclude") and self.exclude:
            findings += surprises.of_exclude(self.exclude)
        return targets, list(dict.fromkeys(findings))

    def _targets(self, link: Link, findings: list[Finding]) -> list[str]:
        tree = self.tree
        target = tree.resolve(self.directory, link.path)
        kind = tree.kind_at(target)
        if kind == "stack" and tree.release.stack_dependencies:
            from tgdag.config.stacks import unit_directories

            directories, problems = unit_directories(tree.context, target)
            findings += problems
            return directories
        if kind != "unit" and (warning := surprises.of_target(tree.files, target, link)):
            findings.append(warning)
        return [target]


def _declaration(link: Link) -> Declaration:
    return Declaration(
        link.location, link.name, link.shadowed_by.location if link.shadowed_by else None
    )
