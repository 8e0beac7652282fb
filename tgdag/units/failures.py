"""What makes a unit fail, whatever its infrastructure is like, and how sure that is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, InputError, TgdagError, suggest
from tgdag.config.failures import MISSING_FILE, MISSING_VALUE, Failure, failures_of
from tgdag.config.settings import VALUES_FILE
from tgdag.config.stacks import generated_by
from tgdag.hcl.unknowns import is_chosen_by_variables
from tgdag.hcl.values import Unknown
from tgdag.units.blocks import clashing_generates
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit

MISSING_SOURCE, ABSENT_FILE = "missing-source", "absent-file"
OUTPUT_IN_SOURCE, DUPLICATE_GENERATE = "output-in-source", "duplicate-generate"
_FETCHING_HOOKS = ("init-from-module", "read-config")


class Verdict(NamedTuple):
    finding: Finding
    """An error if it is certain, and a warning if a file that CI supplies would mend it."""
    early: bool
    always: bool
    """It does not depend on the environment."""


_of_stack = lru_cache(maxsize=64)(failures_of)


def raw_failures(unit: Unit, *, quick: bool = False) -> list[Failure]:
    """In the environment of its tree, with the files that are here."""
    if unit.kind != "unit":
        return []
    members = generated_by(unit.tree.context, unit.directory)
    found = [x._replace(early=True) for each in members for x in _of_stack(each.file.config)]
    if unit.directory in unit.tree.unknown_contents:
        return found
    found += failures_of(unit.config, quick=quick)
    found += filter(None, [_output_in_source(unit), missing_source(unit)])
    for label, section in clashing_generates(unit.config).items():
        help = 'rename one of the two, or set merge_strategy = "deep" on the include'
        message = f'generate "{label}" is declared twice'
        place = section.location.bare
        found.append(Failure(DUPLICATE_GENERATE, message, place, help, of_the_text=True))
    return found


def _output_in_source(unit: Unit) -> Failure | None:
    source = unit.config.attribute("terraform", "source")
    if source is None or "dependency" not in source.attribute.text:
        return None
    for file, use in unit.dependency_uses:
        if use.attribute is source.attribute and use.must_succeed(file):
            message = "terraform.source uses a dependency, which Terragrunt has not read by then"
            help = "write the source out, or take it from a local"
            return Failure(OUTPUT_IN_SOURCE, message, use.location, help, True, of_the_text=True)
    return None


def missing_source(unit: Unit) -> Failure | None:
    written, files = unit.config.attribute("terraform", "source"), unit.tree.files
    local = unit.module_directory if written else None
    directory = local or (unit.source_directory if written and unit.remote else None)
    if not (written and directory) or files.kind(directory):
        return None
    if any(word in text for text in unit.hook_texts for word in _FETCHING_HOOKS):
        return None
    message = f"the source {files.shown(directory)} does not exist"
    absent = (paths.child(directory, "main.tf"),) if local else ()
    help = _nearest_directory(unit.tree, directory)
    return Failure(MISSING_SOURCE, message, written.location.bare, help, absent=absent)


def _nearest_directory(tree: Tree, missing: str) -> str | None:
    """The same path with its first missing name mended."""
    files = tree.files
    first = next(x for x in reversed(paths.ancestors(missing)) if not files.kind(x))
    with suppress(InputError):
        folders = (paths.child(paths.parent(first), x) for x in files.entries(paths.parent(first)))
        fitting = [x for x in folders if files.kind(x + missing[len(first) :]) == "dir"]
        if close := suggest(paths.name(first), map(paths.name, fitting)):
            return close
    return None


def lacks_values(unit: Unit) -> bool:
    """A unit or stack that is written to be copied: it needs `values`, and no stack makes it."""
    tree = unit.tree
    if unit.directory in tree.context.generated or "values" not in unit.config.own.body.source.text:
        return False
    if tree.files.kind(paths.child(unit.directory, VALUES_FILE)):
        return False
    own = unit.location.file
    return any(x.rule == MISSING_VALUE and x.location.file == own for x in failures_of(unit.config))


def verdicts(units: Iterable[Unit], *, quick: bool = False) -> Iterator[Verdict]:
    """Unless it is `quick`, also those in the other arm of a choice that a variable makes."""
    found = [(unit, failure, always) for unit in units for failure, always in _judged(unit, quick)]
    if not found:
        return
    wanted = {unit: _looked_for(unit) for unit in {unit for unit, _, _ in found}}
    absent = set().union(*wanted.values(), *(failure.absent for _, failure, _ in found))
    supplied = _supplied(found[0][0].tree, absent)
    for unit, failure, always in found:
        rule, details = failure.rule, []
        if always is None or not supplied.isdisjoint(failure.absent):
            rule, details = ABSENT_FILE, [_may_be_supplied(always)]
        elif not (failure.of_the_text or failure.absent or supplied.isdisjoint(wanted[unit])):
            name = unit.tree.files.shown(min(supplied & wanted[unit]))
            rule, details = ABSENT_FILE, [f"that may be because {name} is not here"]
        elif not always:
            details = ["that is so for some values of the variables that it reads"]
        finding = Finding(
            rule,
            "warning" if rule == ABSENT_FILE else "error",
            failure.message,
            failure.location,
            unit.path,
            tuple(details),
            failure.help,
        )
        yield Verdict(finding, failure.early, bool(always))


def _may_be_supplied(always: bool | None) -> str:
    if always is None:
        return "a variable names it, and may name another in a run"
    return "Git ignores it, or it is outside the repository, so a run may be given it"


def _judged(unit: Unit, quick: bool) -> Iterator[tuple[Failure, bool | None]]:
    """With True if it fails in any environment, and None if a variable names the missing file."""
    here = [each for each in raw_failures(unit, quick=quick) if not each.conditions]
    asked = unit.tree.context.asked_environment and (here or not quick)
    twin = unit.tree.in_any_environment.unit_at(unit.path) if asked else None
    if twin is None:
        yield from ((each, True) for each in here)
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
            yield each, True
        elif all(map(is_chosen_by_variables, each.conditions)) and _is_no_assertion(each):
            yield each, False
        else:
            continue
        seen.add(each.location)
    for each in here:
        if each.location not in seen and each.absent and _is_no_assertion(each):
            yield each, None


def _is_no_assertion(failure: Failure) -> bool:
    """People make an arm fail on purpose, as with `file("ERROR: set STAGE")` or `tobool("no")`."""
    named = failure.rule in (MISSING_FILE, MISSING_SOURCE)
    return failure.of_the_text or (named and not any(" " in paths.name(x) for x in failure.absent))


def _looked_for(unit: Unit) -> set[str]:
    """The files in the repository that it would read, or test for, if they were there."""
    if unit.directory in unit.tree.unknown_contents:
        return set()
    files, top = unit.tree.files, unit.tree.context.reach(unit.directory)
    reads = (x for x in unit.reads if x.kind in ("content", "presence") and x.function != "run_cmd")
    return {x.path for x in reads if paths.is_within(x.path, top) and not files.kind(x.path)}


def _supplied(tree: Tree, absent: set[str]) -> set[str]:
    """Those that may be there in a run, though no commit has them."""
    files, top = tree.files, tree.context.repository_root(tree.root)
    reach = tree.context.reach(tree.root)
    found = {path for path in absent if not paths.is_within(path, reach)}
    real = {path: files.disk.resolve(files.origin(path)) for path in absent if path not in found}
    inside = {x: place for x, place in real.items() if top and paths.is_within(place, top)}
    if top and inside:
        from tgdag.base.git import Repository

        with suppress(TgdagError):
            repository = Repository(top)
            ignored = repository.ignored(sorted(set(inside.values())))
            ignored |= set(repository.submodules_not_here())
            found |= {x for x, to in inside.items() if not ignored.isdisjoint(paths.ancestors(to))}
    return found
