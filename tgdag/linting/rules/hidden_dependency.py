"""What a unit takes from another behind the graph's back: its state, or an object by its name."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, Location
from tgdag.linting import lookups
from tgdag.linting.lookup_types import Pair
from tgdag.linting.lookups import Named
from tgdag.linting.project import Project, is_applied, states
from tgdag.linting.rule import Outcomes, Rule, Unjudged
from tgdag.terraform.module_reads import ModuleReads
from tgdag.units.backends import state_address
from tgdag.units.texts import texts_of
from tgdag.units.unit import Unit
from tgdag.workspace.stages import look_apart, region_of


class _Supplier(NamedTuple):
    unit: Unit
    location: Location
    remark: str
    """What it does at that line."""


class _Need(NamedTuple):
    """An edge to any of the suppliers meets it."""

    unit: Unit
    location: Location
    words: str
    """The name of the supplier follows them."""
    suppliers: Sequence[_Supplier]


def check(project: Project) -> Outcomes:
    yield from project.results(_unjudged)
    lookers = (project.whole.units[path] for path in project.results(_lookers))
    units = [variant for each in lookers for variant in each.variants]
    needs = list(_by_name(project, units))
    for unit in units:
        needs += _state_files(project, unit)
        for block in lookups.blocks_of(unit, "data", [lookups.REMOTE_STATE]):
            name = block.declaration.labels[1]
            if (address := lookups.state_read_by(block)) is None:
                yield Unjudged(unit.path, f'the state that "{name}" reads is unknown')
            elif owners := project.state_owners.get(address):
                words = f'{lookups.REMOTE_STATE} "{name}" reads the state of'
                suppliers = [_Supplier(*each, "sets the place of its state") for each in owners]
                needs.append(_Need(unit, block.line(), words, suppliers))
    for need in needs:
        waits = project.waits_for(need.unit.path, [each.unit.path for each in need.suppliers])
        if waits is None:
            yield Unjudged(need.unit.path, "the units that it waits for are not all known")
        elif not waits:
            yield _finding(project, need)


def _unjudged(project: Project) -> Outcomes:
    units = (variant for each in project.units for variant in each.variants)
    return (Unjudged(unit.path, unit.module.doubt) for unit in units if unit.module.doubt)


def _lookers(project: Project) -> list[str]:
    """The units that read a file or look something up. Only they can have a hidden dependency."""
    types = {*lookups.LOOKUP_TYPES, lookups.REMOTE_STATE}
    return [
        unit.path
        for unit in project.units
        if any(
            any(lookups.blocks_of(x, "data", types)) or any(_files_read(x)) for x in unit.variants
        )
    ]


def _by_name(project: Project, units: Sequence[Unit]) -> Iterator[_Need]:
    blocks = (x for unit in units for x in lookups.blocks_of(unit, "data", lookups.LOOKUP_TYPES))
    asked = [each for block in blocks for each in lookups.names_of(block)]
    pairs = {each.pair for each in asked}
    types = {pair.resource for pair in pairs}
    made: dict[tuple[Pair, Hashable], list[Named]] = {}
    for unit in filter(is_applied, project.all_units) if asked else ():
        for block in (
            x for each in unit.variants for x in lookups.blocks_of(each, "resource", types)
        ):
            for each in lookups.names_of(block, pairs):
                made.setdefault((each.pair, each.name), []).append(each)
    for each in asked:
        if makers := [x for x in made.get((each.pair, each.name), ()) if _can_find(each, x)]:
            suppliers = [
                _Supplier(x.unit, x.block.line(x.pair.named), f"makes it as {x.block.part}")
                for x in makers
            ]
            words = f"{each.block.part.name} looks up by name what is made in"
            yield _Need(each.unit, each.block.line(each.pair.asked), words, suppliers)


def _can_find(asked: Named, made: Named) -> bool:
    """Where the providers do not tell, the folders do."""
    regions = {x.scope.get("region") or region_of(x.unit) for x in (asked, made)} - {None}
    if "region" in asked.pair.within and len(regions) > 1:
        return False
    together = lookups.in_one_place(asked, made)
    return not look_apart(asked.unit, made.unit) if together is None else together


def _state_files(project: Project, unit: Unit) -> Iterator[_Need]:
    for path, function, place in dict.fromkeys(_files_read(unit)):
        address = state_address("local", {"path": path})
        owners = (
            [_Supplier(*x, "keeps its state there") for x in project.state_owners.get(address, ())]
            if address
            else []
        )
        beside = project.whole.units.get(project.files.shown(paths.parent(path)))
        if not owners and beside and path.endswith(".tfstate"):
            owners = [_Supplier(beside, beside.location, "keeps its state beside its file")]
        if owners:
            yield _Need(unit, place.bare, f"{function} reads the state of", owners)


def _files_read(unit: Unit) -> Iterator[tuple[str, str, Location]]:
    """With `file` and its kin. Following reads is slow, and most units call none of them."""
    tree, code = unit.tree, unit.module
    own = texts_of(unit) if unit.at_hand else []
    reads = unit.reads if any(map(_reads_a_file, own)) else ()
    found = [(x.kind, x.path, x.function, x.chain[0]) for x in reads if x.chain]
    texts = [x.text for module, _ in tree.modules.reachable(code.module) for x in module.sources]
    if any(map(_reads_a_file, texts)) and any(
        "state" in text for text in (*texts, unit.config.own.body.source.text)
    ):
        finder = ModuleReads(tree.modules, tree.context.reach(tree.root))
        for use in finder.of(code.module, unit.variables.values):
            found += ((x.kind, x.path, x.function, code.placed(x.location)) for x in use.reads)
    return (x[1:] for x in found if x[0] == "content" and x[2].startswith("file"))


@lru_cache(maxsize=1024)
def _reads_a_file(text: str) -> bool:
    return "file" in text and re.search(r"\bfile\w*\s*\(", text) is not None


def _finding(project: Project, need: _Need) -> Finding:
    """Of several suppliers, the nearest in the tree is the likeliest to be meant."""
    unit = need.unit
    other, line, remark = max(
        need.suppliers, key=lambda x: len(os.path.commonpath([x.unit.directory, unit.directory]))
    )
    details = [f"{other.path} {remark}, at {line}" + f": {line.text.strip()}" * bool(line.text)]
    way = json.dumps(paths.relative(other.directory, unit.directory), ensure_ascii=False)
    way = way.replace("${", "$${").replace("%{", "%%{")
    if project.waits_for(other.path, [unit.path]):
        details.append(f"an edge would make a cycle, since {other.path} waits for {unit.path}")
        help = "make it in a third unit that both wait for, or in this one"
    elif unit.config.own.body.blocks_of("dependencies"):
        help = f"add {way} to dependencies.paths in {unit.location.file}"
    else:
        help = f"add to {unit.location.file}: dependencies {{ paths = [{way}] }}"
    message = f"{need.words} {other.path}, which {unit.path} does not wait for"
    return RULE.finding(
        message, need.location, unit.path, details=tuple(details), help=help, related=(line.bare,)
    )


RULE = Rule(
    "hidden-dependency",
    "warning",
    summary="A unit reads another's state, or looks up what it makes, and does not wait for it.",
    why="Terragrunt does not look inside modules, so it can run both units at once. The reader "
    "fails on a first apply, and later gets values from before the run.",
    fix="Add the other unit to dependencies.paths, or replace the data source with a dependency "
    "block.",
    check=check,
    steps=(_unjudged, _lookers, states),
)
