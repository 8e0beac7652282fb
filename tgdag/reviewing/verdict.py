"""The parts of a review, put together and judged."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from tgdag.base import dag
from tgdag.base.diagnostics import Exit, Finding, Severity, TgdagError, exit_code
from tgdag.changes.affected import Affected
from tgdag.changes.differences import Change
from tgdag.changes.impact import Impact
from tgdag.graph.unit_graph import UnitGraph
from tgdag.invocation.releases import Release
from tgdag.plan_review.gates import Gates
from tgdag.plan_review.review import PlanReview
from tgdag.plan_review.summary import UnitPlan
from tgdag.reviewing.dangers import loss_findings, with_plans
from tgdag.reviewing.indirect import indirect_losses
from tgdag.reviewing.losses import Loss, Resources, compare_resources
from tgdag.reviewing.new_findings import NewFindings
from tgdag.reviewing.scope import OF_UNITS, to_run, usable
from tgdag.runs.simulation import Simulation
from tgdag.workspace.loading import LoadedGraph

Verdict = Literal["safe", "needs-a-look", "broken"]
_SAID_AS_LOSSES = "fail-on-destroy"


class ReviewedUnit(NamedTuple):
    path: str
    changes: tuple[Change, ...] | None
    """Empty for no effective change. None if the change does not touch it, but its plan acts."""
    resources: Resources
    plan: UnitPlan | None
    excluded: bool
    """`run --all` leaves it out."""


@dataclass(frozen=True, slots=True)
class Review:
    units: tuple[ReviewedUnit, ...]
    """In run order."""
    removed: Mapping[str, tuple[Loss, ...]]
    """The units whose state nothing has now, each with the objects that it declared."""
    may_follow: tuple[str, ...]
    """The other dependents, nearest first. They need a run if an output changes."""
    indirect: Mapping[str, Resources]
    """What a unit may lose through another's output or a variable of `tgdag.toml`, run or not."""
    needs: dag.Needs
    """The nearest of `units` and `may_follow` that each of them waits for."""
    dangers: tuple[Finding, ...]
    """What is destroyed, moves or is removed, or may be. They are errors only under a gate."""
    problems: tuple[Finding, ...]
    """What is newly wrong, what stops the run, and what is wrong with the plans."""
    old_errors: int
    """Those of `lint` that the `units` had before."""
    affected: Affected
    prediction: Simulation | None
    """None if the run would not start."""
    plans: PlanReview | None
    verdict: Verdict
    exit: Exit

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.dangers, *self.problems)

    @property
    def at_stake(self) -> list[tuple[str, Resources]]:
        """Each unit with its own resources, and then with its `indirect` ones."""
        return [*((unit.path, unit.resources) for unit in self.units), *self.indirect.items()]


def put_together(
    graph: LoadedGraph,
    impact: Impact,
    affected: Affected,
    lint: NewFindings,
    run: Simulation | TgdagError,
    plans: PlanReview | None,
    gates: Gates,
) -> Review:
    """`run` is the prediction, or why the run would not start."""
    orphaned = [path for path in impact.orphaned if path in affected.removed]
    guesses = compare_resources(impact, affected.units, orphaned)
    removed = {path: guesses.pop(path, Resources()).lost for path in orphaned}
    resources, outdated = with_plans(guesses, usable(plans), graph)
    listed = to_run(graph, affected, plans).units
    acyclic = _without_cycles(graph)
    may_follow = _followers(graph, impact, affected, listed)
    needs = dag.contract(acyclic, {*listed, *may_follow})
    prediction = run if isinstance(run, Simulation) else None
    planned = {each.path: each for each in plans.units} if plans else {}
    units = {
        path: ReviewedUnit(
            path,
            affected.changes.get(path),
            resources.get(path, Resources()),
            planned.get(path),
            prediction is not None and path in prediction.queue.excluded,
        )
        for path in (*dag.order(dag.contract(needs, listed)), *listed)
    }

    by_unit = {path: unit.resources for path, unit in units.items()}
    of_units, breakage = _of_affected(affected, graph)
    indirect = indirect_losses(impact, graph, acyclic, by_unit, usable(plans))
    losses = loss_findings([*by_unit.items(), *indirect.items()], gates, affected.base or "")
    dangers = (*graph.allowing(losses), *of_units)
    new = _elsewhere(lint.findings, breakage)
    told = {path for path in by_unit if by_unit[path].lost} - {each.unit for each in outdated}
    of_plans = [*outdated, *_of_plans(plans, graph, told)]
    of_run = _of_run(run, graph.tree.release) if units else []
    problems = [*breakage, *new, *_elsewhere(of_run, [*breakage, *new]), *of_plans]
    # Whether a finding of lint fails is for its settings to say, not for its severity.
    as_lint = [Finding("lint", "error", "", exit=lint.exit)] if lint.exit else []
    gating = [*dangers, *breakage, *of_run, *of_plans, *as_lint]
    old = (each for each in lint.old if each.severity == "error" and each.unit in units)
    return Review(
        units=tuple(units.values()),
        removed=removed,
        may_follow=may_follow,
        indirect=indirect,
        needs=needs,
        dangers=dangers,
        problems=tuple(sorted(dict.fromkeys(problems), key=lambda each: each.severity != "error")),
        old_errors=len({(each.location, each.message) for each in old}),
        affected=affected,
        prediction=prediction,
        plans=plans,
        verdict=_verdict(dangers, problems, lint.exit),
        exit=exit_code(gating),
    )


def _verdict(dangers: Sequence[Finding], problems: Sequence[Finding], lint: Exit) -> Verdict:
    if lint in (Exit.FINDING, Exit.BAD_INPUT) or any(map(_breaks, problems)):
        return "broken"
    return "needs-a-look" if any(x.severity != "note" for x in (*dangers, *problems)) else "safe"


def _breaks(finding: Finding) -> bool:
    """A gate stops what may well be meant, and a doubt is no defect."""
    gate = finding.rule.startswith("fail-on-")
    return finding.severity == "error" and finding.exit != Exit.UNDECIDED and not gate


def _followers(
    graph: UnitGraph, impact: Impact, affected: Affected, listed: Collection[str]
) -> tuple[str, ...]:
    changed = [path for path in listed if affected.changes.get(path) != ()]
    hops = dag.distances(graph.whole.needs(reverse=True), changed)
    found = [x for x in hops if x in graph.units and x not in listed and x not in impact.parents]
    return tuple(found)


def _without_cycles(graph: UnitGraph) -> dag.Needs:
    needs = graph.whole.needs()
    ordered = set(dag.order(needs))
    return {x: [y for y in needs[x] if y in ordered] for x in needs}


def _of_affected(affected: Affected, graph: UnitGraph) -> tuple[list[Finding], list[Finding]]:
    """Its dangers, and what the change breaks. What discovery warns of is left to `lint`."""
    surprises = {(x.rule, x.location) for x in graph.narrowed(affected.units).findings}
    dangers, problems, guesses = [], [], []
    for each in affected.findings:
        if each.rule in (*OF_UNITS, "shared-state"):
            dangers.append(each)
        elif each.rule == "unknown-read":
            guesses.append(each)
        elif each.severity == "error" or (each.rule, each.location) not in surprises:
            problems.append(each)
    # A guess lists a unit too many, which is no danger. One line says how to settle them.
    return dangers, [*problems, *(replace(each, severity="note") for each in guesses[:1])]


def _of_run(run: Simulation | TgdagError, release: Release) -> list[Finding]:
    """Why the run would not start, or a unit would fail. `lint` says so if that is new."""
    if isinstance(run, Simulation):
        rules = set(run.failures.values())
        failing = (each for each in run.findings if each.rule in rules)
        backwards = (each for each in run.findings if each.rule == "destroy-forward")
        return [*(replace(x, severity=_severity(x, release)) for x in failing), *backwards]
    return [
        replace(each, severity="warning", message=f"the run would not start: {each.message}")
        for each in run.findings
        if each.severity == "error"
    ]


def _severity(failure: Finding, release: Release) -> Severity:
    """A team that writes `skip`, and names no version, most likely runs one that knows it."""
    return "note" if failure.rule == "unsupported-skip" and not release.named else "warning"


def _of_plans(plans: PlanReview | None, graph: UnitGraph, told: Collection[str]) -> list[Finding]:
    known = {(x.rule, x.location) for unit in graph.units.values() for x in unit.findings}
    return [
        each
        for each in (plans.findings if plans else ())
        if (each.rule, each.location) not in known and each.rule != "nothing-selected"
        if not (each.rule == _SAID_AS_LOSSES and each.unit in told)
    ]


def _elsewhere(findings: Iterable[Finding], said: Sequence[Finding]) -> list[Finding]:
    """Two commands may find the same, or word one error differently."""

    def line(each: Finding) -> object:
        return (each.location.file, each.location.line or 1) if each.location else each.message

    errors, rules = {line(x) for x in said if _breaks(x)}, {(x.rule, line(x)) for x in said}
    return [x for x in findings if line(x) not in errors and (x.rule, line(x)) not in rules]
