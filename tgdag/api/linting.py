"""The defects of a tree, by the team's settings."""

import os
from collections.abc import Iterable
from typing import get_args

from tgdag.base.diagnostics import InputError, Progress, advise, suggest
from tgdag.base.limits import collecting_seldom
from tgdag.base.textio import StrPath, comma_separated, several
from tgdag.linting.baseline import read_baseline
from tgdag.linting.catalog import RULES
from tgdag.linting.other_findings import OtherFinding, other_findings
from tgdag.linting.report import LintReport, run_rules
from tgdag.linting.rule import Rule
from tgdag.linting.settings import FailOn
from tgdag.linting.settings_file import lint_settings
from tgdag.workspace.leaving_out import refuse_nothing_live, roles_of
from tgdag.workspace.loading import LoadedGraph

__all__ = ["RULES", "FailOn", "lint", "rule"]


@collecting_seldom()
def lint(
    graph: LoadedGraph,
    *,
    files: StrPath | Iterable[StrPath] | None = None,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    fail_on: FailOn | None = None,
    notes: bool = False,
    baseline: StrPath | None = None,
    progress: Progress = lambda done, total: None,
) -> LintReport:
    """Run the rules on the selected units. The keywords win over `[lint]` in `tgdag.toml`.

    With `files`, only on the units that those reach, and on the edges that lead to these.
    """
    if fail_on is not None and fail_on not in get_args(FailOn):
        raise InputError(f"fail_on cannot be {fail_on}", help=advise(fail_on, get_args(FailOn)))
    graph.refuse_unmatched()
    settings = lint_settings(graph.invocation.settings)
    settings = settings.with_flags(_names(select), _names(ignore), fail_on, notes)
    accepted = None if baseline is None else read_baseline(os.fspath(baseline))
    if files is None:
        report = run_rules(graph, settings, accepted, progress)
    else:
        from tgdag.changes.reach import reach_of

        units, removed = reach_of(graph, several(files))
        changed = {*units, *removed}
        report = run_rules(graph.narrowed(units), settings, accepted, progress, changed=changed)
    if not report.units:
        refuse_nothing_live(graph.tree, roles_of(graph).idle)
    return report


def rule(name: str) -> Rule:
    if name not in RULES:
        raise InputError(f'there is no rule "{name}"', help=advise(name, RULES))
    return RULES[name]


def explain(name: str) -> Rule | OtherFinding:
    """Any finding of any command."""
    known: dict[str, Rule | OtherFinding] = {each.name: each for each in other_findings()}
    known |= RULES
    if name not in known:
        raise InputError(f'there is no finding "{name}"', help=suggest(name, known))
    return known[name]


def _names(given: Iterable[str]) -> frozenset[str]:
    return frozenset(rule(name).name for name in comma_separated(given))
