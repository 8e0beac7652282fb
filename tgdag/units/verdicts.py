"""How sure it is that a unit fails: a run may have other variables, and more files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, InputError, Location, Severity, TgdagError
from tgdag.base.unit_names import GENERATED_DIRECTORY
from tgdag.config.failures import MISSING_FILE, Failure
from tgdag.hcl.unknowns import is_chosen_by_variables, terms
from tgdag.hcl.values import MISSPELT, Unknown
from tgdag.units.failures import MISSING_SOURCE, missing_source, raw_failures
from tgdag.units.state_places import by_names
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit

ABSENT_FILE, CONDITIONAL = "absent-file", "conditional-failure"
_When = Literal["always", "here", "elsewhere", "by default"]
_PLACEHOLDER = re.compile(r"#\{[\w.-]+\}#").search
"""As the token replacement of Azure Pipelines has them."""
_RUN_SOMETHING = ("hook", "run_cmd")


class Verdict(NamedTuple):
    finding: Finding
    """An error if it is certain, and otherwise a warning."""
    early: bool
    always: bool
    """It does not depend on the environment."""
    ignored: str | None = None
    """The name of the file that it lacks, if Git ignores that."""


def verdicts(units: Iterable[Unit], *, quick: bool = False) -> Iterator[Verdict]:
    """Unless it is `quick`, also those in the other arm of a choice that a variable makes."""
    found = [(unit, failure, when) for unit in units for failure, when in _judged(unit, quick)]
    if not found:
        return
    failing: dict[Unit, set[Location]] = {}
    for unit, failure, _ in found:
        failing.setdefault(unit, set()).add(failure.location.bare)
    wanted = {unit: _looked_for(unit, places) for unit, places in failing.items()}
    absent = set().union(*wanted.values(), *(failure.absent for _, failure, _ in found))
    tree = found[0][0].tree
    outside = {x for x in absent if not paths.is_within(x, tree.context.reach(tree.root))}
    ignored_by_git = ignored_paths(tree, absent - outside)
    supplied = outside | ignored_by_git
    for unit, failure, when in found:
        rule, help, details = failure.rule, failure.help, []
        if excuse := _excuse(unit, failure, when, supplied, supplied & wanted[unit]):
            rule, details = ABSENT_FILE, [excuse]
        elif when == "elsewhere":
            names = {x.operands[0] for x in terms([*failure.conditions]) if x.operator == "get_env"}
            rule, details = (
                CONDITIONAL,
                [f"for another value of {', '.join(sorted(map(str, names)))}"],
            )
            help = help or "if no run takes this arm, settle the choice with --env"
        severity: Severity = "warning" if rule in (ABSENT_FILE, CONDITIONAL, MISSPELT) else "error"
        place = failure.location
        message = by_names(unit, failure.message) if when == "by default" else failure.message
        finding = Finding(rule, severity, message, place, unit.path, tuple(details), help)
        ignored = [x for x in failure.absent if x in ignored_by_git]
        ignored = [x for x in ignored if tree.files.kind(paths.parent(x))]  # or the path is wrong
        name = paths.name(ignored[0]) if ignored and failure.rule == MISSING_FILE else None
        yield Verdict(
            tree.files.outside_text.in_finding(finding), failure.early, when == "always", name
        )


def _excuse(
    unit: Unit, failure: Failure, when: _When, supplied: set[str], lacking: set[str]
) -> str | None:
    """Why a file that is not here may be there in a run."""
    if when == "by default":
        return "a variable names it, and may name another in a run"
    if any(map(_PLACEHOLDER, failure.absent)):
        return "its name has a placeholder, which a pipeline may fill in before the run"
    if not supplied.isdisjoint(failure.absent):
        return "Git ignores it, or it is outside the repository, so a run may be given it"
    if failure.absent and _may_be_made(unit, failure):
        return "a command of this unit, or a unit before it, may make it"
    if lacking and not (failure.of_the_text or failure.absent):
        return f"that may be because {unit.tree.files.shown(min(lacking))} is not here"
    return None


def _may_be_made(unit: Unit, failure: Failure) -> bool:
    """A command names it, or a script that one runs does, or the code of a dependency."""
    files = unit.tree.files
    if not unit.at_hand:
        return False
    missing = [x for x in paths.ancestors(failure.absent[0]) if not files.kind(x)]
    earlier = [] if failure.early else [*filter(None, map(unit.tree.unit_at, unit.dependencies))]
    earlier = [x for x in earlier if x.kind == "unit" and x.at_hand]
    reads = (x for each in (unit, *earlier) for x in (*each.reads, *each.argument_reads))
    named = {x.path for x in reads if x.function in _RUN_SOMETHING and x.kind == "content"}
    texts = [source.text for each in earlier for source in each.module.module.sources]
    texts += (text for text in unit.hook_texts if text.startswith("execute "))
    for script in (path for path in named if files.kind(path) == "file"):
        with suppress(InputError):
            texts.append(files.read(script).decode(errors="replace"))
    name = (
        re.compile(rf"(?<![\w.-]){re.escape(paths.name(missing[-1]))}(?![\w.-])")
        if missing
        else None
    )
    return not named.isdisjoint(missing) or bool(name and any(map(name.search, texts)))


def _judged(unit: Unit, quick: bool) -> Iterator[tuple[Failure, _When]]:
    """With when it fails: `always`, `here` or `elsewhere` by a variable's choice, or `by default`
    where a variable names the missing file."""
    here = [each for each in raw_failures(unit, quick=quick) if not each.conditions]
    twin = unit.twin if here or not quick else None
    if twin is None:
        yield from ((each, "always") for each in here)
        return
    anywhere = raw_failures(twin, quick=quick)
    if isinstance(source := twin.source, Unknown):
        missing = filter(None, map(missing_source, twin.arms))
        # The default of a variable is only one of the names that it may give.
        written = all(isinstance(arm, str | None) for arm in source.arms)
        anywhere += (each._replace(conditions=(source,)) for each in missing if written)
    seen = set()
    for each in anywhere:
        if not each.conditions:
            yield each, "always"
        elif all(map(is_chosen_by_variables, each.conditions)) and _is_no_assertion(each):
            yield each, "here" if any(each[:3] == other[:3] for other in here) else "elsewhere"
        else:
            continue
        seen.add(each.location)
    for each in here:
        if each.location not in seen and each.absent and _is_no_assertion(each):
            yield each, "by default"


def _is_no_assertion(failure: Failure) -> bool:
    """People make an arm fail on purpose, as with `file("ERROR: set STAGE")` or `tobool("no")`."""
    named = failure.rule in (MISSING_FILE, MISSING_SOURCE)
    return failure.of_the_text or (named and not any(" " in paths.name(x) for x in failure.absent))


def _looked_for(unit: Unit, failing: set[Location]) -> set[str]:
    """The files in the repository that it does without. A read that fails gives an unknown value,
    on which no other failure rests."""
    if not unit.at_hand:
        return set()
    files, top = unit.tree.files, unit.tree.context.reach(unit.directory)
    reads = (x for x in unit.reads if x.kind in ("content", "presence") and x.function != "run_cmd")
    reads = (x for x in reads if not (x.chain and x.chain[0].bare in failing))
    return {x.path for x in reads if paths.is_within(x.path, top) and not files.kind(x.path)}


def ignored_paths(tree: Tree, absent: set[str]) -> set[str]:
    """Those that may be there in a run, though no commit has them."""
    files, top = tree.files, tree.context.repository_root(tree.root)
    origins = {path: files.origin(path) for path in absent}
    real = {x: files.disk.resolve(to) for x, to in origins.items() if not _only_generated(tree, to)}
    inside = {x: place for x, place in real.items() if top and paths.is_within(place, top)}
    if top and inside:
        from tgdag.base.git import Repository

        with suppress(TgdagError):
            ignored = Repository(top).ignored(sorted(set(inside.values())))
            ignored.update(tree.absent_submodules)
            return {x for x, to in inside.items() if not ignored.isdisjoint(paths.ancestors(to))}
    return set()


def _only_generated(tree: Tree, path: str) -> bool:
    """Git ignores what stacks generate, but nobody supplies a file there: the stacks decide."""
    folder = paths.parent(path)
    in_memory = tree.files.kind(folder) and not tree.files.disk.kind(folder)
    return bool(in_memory) or GENERATED_DIRECTORY in paths.relative(path, tree.checkout).split("/")
