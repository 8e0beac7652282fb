"""The findings of `lint` that a change brings in. The old revision is the baseline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from tgdag.base import dag, paths
from tgdag.base.diagnostics import Exit, Finding, Progress
from tgdag.base.files import AbsentContent
from tgdag.changes.impact import Impact
from tgdag.changes.profiles import unit_in
from tgdag.config.reads import configs_read
from tgdag.config.settings import STACK_FILE
from tgdag.invocation.options import without_selection
from tgdag.linting.baseline import identity
from tgdag.linting.catalog import RULES
from tgdag.linting.lookup_types import PAIRS
from tgdag.linting.lookups import blocks_of
from tgdag.linting.report import LintReport, exit_of, folded, run_rules
from tgdag.linting.settings import Settings
from tgdag.linting.settings_file import lint_settings
from tgdag.terraform.declarations import EXTENSIONS
from tgdag.workspace.loading import LoadedGraph

_CODE = (".hcl", ".hcl.json", *EXTENSIONS)
_WITHOUT_AN_EDGE = {"hidden-dependency", "unordered-dependency"}
"""The rules by which a change to one unit gives a finding to another that has no edge to it."""


class NewFindings(NamedTuple):
    findings: tuple[Finding, ...] = ()
    exit: Exit = Exit.OK
    """What `lint` would make of them."""
    old: tuple[Finding, ...] = ()
    """Those that were there before, one for each unit."""


def new_findings(graph: LoadedGraph, impact: Impact, progress: Progress) -> NewFindings:
    """`graph` is of the new revision. A finding in a shared file is new for each unit that did
    not have it. The old revision is linted only for the units and rules that have findings now."""
    emptied = impact.removed and impact.after.units.keys() <= impact.parents.keys()
    if emptied or not impact.changes.files:
        return NewFindings()
    workspace, settings = graph.workspace, lint_settings(graph.invocation.settings)
    reports = _lint_what_is_touched(graph, impact, settings, progress)
    found = [each for report in reports for each in _for_each_unit(report)]
    if not (found and impact.before):
        return NewFindings()
    origins = {new: old for old, new in impact.moved.items()}
    then = workspace.under(without_selection(workspace.invocation)).select(impact.before)
    if all(each.unit for each in found):
        then = then.narrowed(origins.get(x.unit or "", x.unit or "") for x in found)
    rules = frozenset(each.rule for each in found) & RULES.keys()
    earlier = run_rules(then, replace(settings, selected=frozenset(rules)))
    accepted = Counter(_key(each, impact) for each in _for_each_unit(earlier))
    new: list[Finding] = []
    old: list[Finding] = []
    for each in found:
        accepted[key := _key(each, impact)] -= 1
        (new if accepted[key] < 0 else old).append(each)
    reported = {each.rule for report in reports for each in report.findings}
    shown = folded(each for each in new if each.rule in reported)
    exit = exit_of(shown, any(each.exit == Exit.UNDECIDED for each in new), settings)
    return NewFindings(tuple(shown), exit, tuple(each for each in old if each.rule in reported))


def _lint_what_is_touched(
    graph: LoadedGraph, impact: Impact, settings: Settings, progress: Progress
) -> list[LintReport]:
    """The findings that are left out were all there before."""
    touched = _touched(graph, impact)
    if touched is None:
        return [run_rules(graph, settings, progress=progress)]
    reports = [run_rules(graph.narrowed(touched), settings, progress=progress)]
    rules = frozenset(each.name for each in reports[0].rules) & _WITHOUT_AN_EDGE
    others = graph.narrowed(graph.units.keys() - touched)
    if rules and others.units and any(_may_be_looked_for(impact, x) for x in impact.differences):
        report = run_rules(others, replace(settings, selected=rules), progress=progress)
        kept = tuple(each for each in report.acceptable if each.rule in rules)
        reports.append(replace(report, findings=kept, acceptable=kept))
    return reports


def _touched(graph: LoadedGraph, impact: Impact) -> set[str] | None:
    """The units in which any rule could find something new. None if that could be any of them.

    Beside the affected ones, those are their neighbours: a dependent may read an output that is
    gone, and a unit whose file was only included or read may now stand for itself. Where an edge
    comes or goes, all that lies behind it waits for other units than before.
    """
    files, before = impact.after.files, impact.before
    explained = {reason.subject for reasons in impact.units.values() for reason in reasons}
    explained |= {x.location.file for path in impact.removed if (x := unit_in(before, path))}
    code = [file for file in impact.changes.files if file.endswith(_CODE)]
    if any(files.shown(x) not in explained or paths.name(x) == STACK_FILE for x in code):
        return None
    changed = {*impact.units, *impact.removed}
    units = graph.whole.units
    touched = changed | {x for x in units if not changed.isdisjoint(units[x].dependencies)}
    rewired = {path for path, _ in (*impact.edges_added, *impact.edges_removed)}
    rewired |= touched if impact.removed else set()
    touched |= dag.distances(graph.whole.needs(reverse=True), rewired & units.keys()).keys()
    for old in filter(None, (unit_in(before, path) for path in changed)):
        configs = (old.config, *configs_read(old.config)) if old.at_hand else ()
        touched |= {files.shown(paths.parent(x.path)) for config in configs for x in config.files}
    return touched


def _may_be_looked_for(impact: Impact, path: str) -> bool:
    """Whether a unit with no edge to this one may newly need it, for its state or an object."""
    old, new = unit_in(impact.before, path), unit_in(impact.after, path)
    if not (old and new and old.at_hand and new.at_hand):
        return True
    with suppress(AbsentContent):
        types = {pair.resource for pair in PAIRS}
        makes = any(any(blocks_of(each, "resource", types)) for each in new.variants)
        then, now = (x.backend and x.backend.address for x in (old, new))
        return makes or then != now
    return True


def _for_each_unit(report: LintReport) -> Iterator[Finding]:
    unusable = (each for each in report.findings if each.exit == Exit.BAD_INPUT)
    for finding in (*unusable, *report.acceptable):
        for unit in (finding.unit, *finding.other_units):
            yield replace(finding, unit=unit, other_units=())


def _key(finding: Finding, impact: Impact) -> object:
    """The same in both revisions, also where its unit or its file has moved."""
    file, rule, message = identity(finding)
    unit = impact.moved.get(finding.unit or "", finding.unit)
    for old, new in impact.moved.items() if unit in impact.moved.values() else ():
        message = message.replace(new, "\0").replace(old, "\0") if new == unit else message
    if impact.changes.files.get(paths.join(impact.after.root, file)) in ("added", "deleted"):
        file = paths.name(file)
    return unit, file, rule, message
