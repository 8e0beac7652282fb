"""From an invocation to the graph of the units that it selects, for any command and revision."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Self

from tgdag.base import limits, paths
from tgdag.base.boundary import Boundary, refuse_links_out, repository_top
from tgdag.base.diagnostics import Finding, InputError
from tgdag.base.files import Disk
from tgdag.config.explain import REFUSED
from tgdag.config.settings import UNIT_FILE, Settings
from tgdag.graph.filters import is_for_stacks
from tgdag.graph.selection import Selection, is_unmatched
from tgdag.graph.unit_graph import UnitGraph
from tgdag.invocation import assumptions
from tgdag.invocation.command import Command
from tgdag.invocation.options import Invocation
from tgdag.invocation.releases import Release
from tgdag.invocation.resolving import anchored, environment, passed_value, release_of, source_maps
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit
from tgdag.workspace import queries

InRange = Callable[["Workspace", Tree, str | None, str], tuple[list[str], list[Finding]]]
"""Gives the units that the commits from a base to a head affect, for a Git range in a filter."""


class Workspace:
    """An invocation applied to a repository. A `listing` shows stacks too."""

    def __init__(
        self,
        invocation: Invocation,
        in_range: InRange,
        *,
        listing: bool = False,
        expand_stacks: bool = True,
        notes: dict[Finding, None] | None = None,
        forks: bool = False,
    ) -> None:
        self._typed, self._typed_in, self._anchored = invocation, os.getcwd(), anchored(invocation)
        self._in_range, self._listing, self._expand_stacks = in_range, listing, expand_stacks
        self._forks = forks
        self.chosen_profile = invocation.profile
        """The user's own choice. It stays, whatever profile a unit is then evaluated in."""
        self.notes = {} if notes is None else notes
        """What its graphs rest on: a branch's commit, or a local copy in place of a ref."""

    @property
    def invocation(self) -> Invocation:
        """Its paths are as they were typed, unless the current directory has changed since."""
        return self._typed if os.getcwd() == self._typed_in else self._anchored

    def under(self, invocation: Invocation, **changes: Any) -> Workspace:
        """The same repository under another invocation. It shares the `notes`."""
        same = {"listing": self._listing, "expand_stacks": self._expand_stacks, "notes": self.notes}
        other = Workspace(
            invocation, forks=self._forks, **{"in_range": self._in_range, **same, **changes}
        )
        other.chosen_profile = self.chosen_profile
        return other

    def graph(
        self, command: object = None, revision: Disk | None = None, *, may_be_empty: bool = False
    ) -> LoadedGraph:
        """As a run of `command` sees it, by default the invocation's. No unit is parsed yet."""
        limits.allow_recursion()
        words = tuple(str(command or self.invocation.run_command).split()) or ("apply",)
        tree = Tree(_root(self.invocation), self._settings(words), revision)
        if left_out := self._not_generated(tree):
            tree = Tree(tree.root, tree.context.settings._replace(not_generated=left_out), revision)
        return self.select(tree, may_be_empty=may_be_empty)

    def _not_generated(self, tree: Tree) -> frozenset[str]:
        """A run generates only the stacks that its queries with `type=stack` select, if any."""
        if self._listing or not (tree.context.generated and tree.release.filters_generation):
            return frozenset()
        asked = list(filter(is_for_stacks, queries.queries_of(self.invocation, tree, [])))
        if not asked:
            return frozenset()
        in_range, imitate = partial(self._in_range, self), bool(self.invocation.command_line)
        chosen = set(Selection(tree, asked, in_range, imitate=imitate).units)
        stacks = (unit for unit in tree.units.values() if unit.kind == "stack")
        return frozenset(stack.directory for stack in stacks if stack not in chosen)

    def select(self, tree: Tree, *, may_be_empty: bool = True) -> LoadedGraph:
        """The units that the invocation chooses from a tree that is loaded already."""
        invocation, listing = self.invocation, self._listing
        in_range, boundary = partial(self._in_range, self), invocation.discovery_boundary
        by_flags, left_out = queries.flag_queries(invocation, tree)
        asked = queries.queries_of(invocation, tree, by_flags)
        selection = Selection(tree, asked, in_range, boundary, bool(invocation.command_line))
        # Each is asked of the whole tree, so that `...` follows edges through any unit.
        narrowing = [
            Selection(tree, queries.narrowing_queries(each, tree), in_range, boundary)
            for each in invocation.narrow
        ]
        every = [selection, *narrowing]
        kept = set(selection.units).intersection(*(each.units for each in narrowing))
        doubts = [*invocation.notices, *queries.missing_filters(invocation)]
        doubts += queries.misread_filters(tree, invocation)
        doubts += _about_release(invocation, tree.release)
        doubts += () if listing else (x for each in every for x in each.unmatched())
        doubts += [x.finding for x in tree.gaps if all(y.may_reach(x.directory) for y in every)]
        if not may_be_empty and (error := _if_empty(tree, invocation.working_dir)):
            if not listing:
                raise error
            doubts.append(Finding("empty-tree", "warning", error.message, help=error.help))
        if invocation.filter_allow_destroy and not listing:
            _refuse_removed_units(selection.doubts)
        graph = LoadedGraph(
            tree,
            [unit for unit in selection.units if unit in kept and (listing or unit.kind == "unit")],
            doubts + [doubt for each in every for doubt in each.doubts],
            allow_incomplete=invocation.allow_incomplete,
            traversed=selection.traversed,
            widened=selection.widened and not invocation.graph,
            left_out=left_out,
        )
        graph.workspace = self
        return graph

    def files_read(self) -> list[str]:
        """Those that the invocation names, or that are read unless it says otherwise."""
        invocation = self.invocation
        names = filter(None, queries.query_files(invocation))
        lists = [os.path.join(invocation.working_dir, name) for name in names]
        return [*lists, *invocation.env_files, *invocation.durations]

    def _settings(self, command: tuple[str, ...]) -> Settings:
        invocation = self.invocation
        own, theirs = source_maps(invocation)
        copies = {url: paths.absolute(local) for url, local in own.items()}
        readable = [*copies.values(), *filter(os.path.isabs, theirs.values())]
        variables, settled = environment(invocation)
        root = paths.absolute(invocation.working_dir)
        return Settings(
            release=release_of(invocation, self.notes),
            environment=variables,
            features=dict(invocation.features),
            assumed=assumptions.normalized(invocation.assume),
            source_map=copies,
            command=command,
            hidden=not invocation.no_hidden,
            expand_stacks=self._expand_stacks and not invocation.no_stack_generate,
            boundary=Boundary(root, invocation.untrusted, readable),
            source_notes=self.notes,
            config=invocation.config or UNIT_FILE,
            source=invocation.source,
            settled=settled,
            listing=self._listing,
            behind_link=paths.as_typed(invocation.working_dir) != root,
            validate_stacks=not invocation.no_stack_validate,
            terragrunt_source_map=theirs,
            reads_outputs=not invocation.no_dependency_outputs,
            tf_path=passed_value(
                invocation, "tf_path", {**invocation.process, **invocation.variables}
            ),
            forks=self._forks,
        )


class LoadedGraph(UnitGraph):
    """A graph that knows where it came from. It is what `tgdag.load` gives."""

    workspace: Workspace

    @property
    def invocation(self) -> Invocation:
        return self.workspace.invocation

    def _of(self, units: Iterable[Unit], doubts: Iterable[Finding]) -> Self:
        graph = super()._of(units, doubts)
        graph.workspace = self.workspace
        return graph

    @property
    def loaded_for(self) -> str:
        """The command that its units are evaluated for."""
        return " ".join(self.tree.context.settings.command)

    def reloaded(self, command: object = None, revision: Disk | None = None) -> LoadedGraph:
        """The graph that the same invocation gives for another command, or at another revision."""
        command = " ".join(str(command or self.loaded_for).split())
        if command == self.loaded_for and revision is None:
            return self
        return self.workspace.graph(command, revision, may_be_empty=True)

    def for_command(self, command: str | None) -> tuple[LoadedGraph, Command]:
        """The graph for a run of `command`; without one, of the command that it was loaded for."""
        run = Command.parse(self.loaded_for if command is None else command)
        run = run.read_by(self.tree.release)
        return self.reloaded(run), run

    def refuse_unmatched(self) -> None:
        """For a gate, which must not pass because a mistyped filter left it nothing to look at."""
        for doubt in filter(is_unmatched, self._doubts):
            raise InputError(doubt.message, help=doubt.help)

    def refuse_empty(self) -> None:
        """For one that was loaded with `may_be_empty`, once it is known that it may not."""
        if error := _if_empty(self.tree, paths.relative(self.tree.root, paths.absolute("."))):
            raise error


def _about_release(invocation: Invocation, release: Release) -> Iterator[Finding]:
    if release.is_newer:
        message = f"Terragrunt {release} is newer than tgdag knows, so it is read as {Release()}"
        yield Finding("newer-release", "note", message, help="upgrade tgdag")
    used = {
        "--no-dependency-outputs": invocation.no_dependency_outputs,
        "--no-hooks": passed_value(invocation, "no_hooks", {}),
        "discovery boundaries": invocation.discovery_boundary,
    }
    for refusal in filter(None, map(release.refusal, filter(used.get, used))):
        yield Finding(REFUSED, "error", refusal.message, help=refusal.help)


def _if_empty(tree: Tree, directory: str) -> InputError | None:
    message = f"there is no {tree.context.settings.config} in or below {directory}"
    help = "run from the top of the live tree, or pass --working-dir"
    return None if tree.units or tree.gaps else InputError(message, help=help)


def _root(invocation: Invocation) -> str:
    root = paths.absolute(invocation.working_dir)
    if not os.path.isdir(root):
        problem = "is not a directory" if os.path.exists(root) else "does not exist"
        raise InputError(f"the working directory {invocation.working_dir} {problem}")
    for named in (
        (invocation.working_dir, *invocation.source_map.values()) if invocation.untrusted else ()
    ):
        refuse_links_out(named)
    # Terragrunt follows the path as it was typed. A link above the repository changes nothing.
    typed = paths.as_typed(invocation.working_dir)
    if typed == root or os.path.islink(typed):
        return root
    top = repository_top(typed)
    return typed if top is None else paths.absolute(top) + typed[len(top) :]


def _refuse_removed_units(doubts: Iterable[Finding]) -> None:
    for doubt in (doubt for doubt in doubts if doubt.rule == "absent-unit"):
        message = f"--filter-allow-destroy would also destroy removed units: {doubt.message}"
        raise InputError(message, help="leave the flag out to predict the rest of the run")
