"""A time for every unit of a run, from the best that is known of what it will do.

| Known                     | A unit takes                                      |
|---------------------------|---------------------------------------------------|
| its plan                  | its fixed cost, and the walk of those operations  |
| a first apply, a destroy  | the same, for its whole module                    |
| runs of the same command  | what it took in the typical one of them           |
| runs of other commands    | its fixed cost                                    |
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median

from tgdag.base.diagnostics import Finding, counted, some
from tgdag.forecast.costing import Costs
from tgdag.forecast.past import CHANGING, History
from tgdag.forecast.typical import set_in
from tgdag.forecast.work import Plans
from tgdag.invocation.options import Invocation
from tgdag.runs.durations import Durations, Timing, time_units
from tgdag.runs.estimates import OTHER_WORK, SAME_WORK, Estimate, Span
from tgdag.runs.history import RunRecord
from tgdag.runs.run_queue import RunQueue
from tgdag.runs.spread import total_time
from tgdag.schedule.policy import Rules
from tgdag.schedule.timeline import schedule
from tgdag.workspace.loading import LoadedGraph


def time_run(
    graph: LoadedGraph,
    queue: RunQueue,
    rules: Rules,
    durations: Durations | None = None,
    default: float | None = None,
    plans: Plans | None = None,
    *,
    fresh: bool = False,
) -> tuple[Timing, list[Finding]]:
    """`default` is for a unit that has neither a plan nor a time on record."""
    timer = _Timer(graph, queue, rules, time_units(queue.needs, durations, default))
    return timer.timing(plans, fresh), timer.findings


def run_variables(invocation: Invocation) -> Mapping[str, str]:
    return {**invocation.default_env, **invocation.process, **invocation.env}


class _Timer:
    def __init__(self, graph: LoadedGraph, queue: RunQueue, rules: Rules, plain: Timing) -> None:
        """`plain` has each unit's median, whatever the command."""
        self.findings: list[Finding] = []
        self._graph, self._queue, self._rules, self._plain = graph, queue, rules, plain
        command = queue.command
        self._verb = command.name
        if command.name == "apply" and command.destroys:
            self._verb = "destroy"
        elif command.name == "apply" and "-refresh-only" in command.words:
            self._verb = "refresh"
        self._history = History(plain.sources)
        self._costs = Costs(self._history, set_in(graph.invocation.settings))
        self._width = 1
        if self._history.crowding.levels:
            self._width = schedule(
                queue.needs, plain.seconds, replace(rules, parallelism=None)
            ).peak
        self._level = min(rules.parallelism or self._width, self._width)
        self._slowdown = self._history.crowding.slowdown(self._level)
        self._stated: dict[str, list[float]] = {}
        for source in plain.sources:
            for path, seconds in source.seconds.items() if not source.runs else ():
                self._stated.setdefault(path, []).extend(seconds)
        self._records = self._history.runs_of(self._verb, queue.needs)
        self._runs = list(
            map(self._seconds_in, self._history.most_like(self._records, self._level))
        )
        self._seen: dict[str, list[float]] = {}
        for run in self._runs:
            for path, took in run.items():
                self._seen.setdefault(path, []).append(took)

    def timing(self, plans: Plans | None, fresh: bool) -> Timing:
        changes = self._verb in CHANGING
        planned = plans.work if plans and changes else {}
        estimates = {
            path: self._costs.estimate(path, planned[path], self._slowdown)
            for path in self._queue.needs
            if path in planned
        }
        if self._verb == "destroy" or (fresh and changes):
            estimates |= self._whole_modules([x for x in self._queue.needs if x not in planned])
        elif plans and changes:
            estimates |= {x: self._unplanned(x) for x in self._queue.needs if x not in planned}
        usual = {path: estimates.get(path) or self._usual(path) for path in self._queue.needs}
        runs, swing = self._whole_runs(usual, estimates)
        for path, seconds in runs[0].items() if runs else ():
            fixed = min(usual[path].fixed, seconds) if changes else seconds
            usual[path] = Estimate(Span.exactly(seconds), "history", fixed)
        return replace(
            self._plain,
            seconds={path: round(each.time.seconds, 6) for path, each in usual.items()},
            estimates=usual,
            runs=runs,
            swing=swing,
            crowding=self._history.crowding,
            level=self._level,
            width=self._width,
            records=self._records,
        )

    def _seconds_in(self, record: RunRecord) -> dict[str, float]:
        """What its units would have taken with as many at once as this run has."""
        growth = self._slowdown / self._history.slowdown_in(record)
        found = {}
        for path, unit in record.units.items():
            if unit.seconds is not None and path in self._queue.needs:
                fixed = unit.fixed if self._verb in CHANGING else unit.seconds
                if fixed is None:
                    fixed = min(self._fixed(path).seconds / growth, unit.seconds)
                found[path] = unit.seconds + fixed * (growth - 1)
        return found

    def _fixed(self, path: str) -> Span:
        cost = self._history.fixed_cost(path) or Span.exactly(0.0)
        return Span(*(each * self._slowdown for each in cost))

    def _usual(self, path: str) -> Estimate:
        """From the unit's own times alone."""
        plain, fixed = self._plain, self._fixed(path)
        if samples := [*self._stated.get(path, ()), *self._seen.get(path, ())]:
            time = Span.of(samples)
            return Estimate(time, "history", min(fixed.seconds, time.seconds))
        if plain.fallback_kind == "given":
            return Estimate(Span.of([plain.fallback]), "assumed")
        if self._runs or self._stated or not self._history.fixed_cost(path):
            time = Span.of([plain.fallback], OTHER_WORK)
            return Estimate(time, "assumed", measured=plain.fallback_kind != "equal")
        unseen = f"no {self._verb} is on record" if self._verb in CHANGING else None
        return Estimate(fixed, "history", fixed.seconds, unseen=unseen)

    def _unplanned(self, path: str) -> Estimate:
        usual = self._usual(path)
        high = max([usual.time.high, *self._seen.get(path, ())])
        return usual._replace(time=usual.time._replace(high=high), unseen="it has no plan")

    def _whole_modules(self, paths: Sequence[str]) -> dict[str, Estimate]:
        """But for the units whose time the user gives, or whose destroy is on record."""
        from tgdag.forecast.finding_work import WorkFinder

        finder = WorkFinder(self._queue.command, run_variables(self._graph.invocation))
        found, guessed = {}, []
        for path in paths:
            if path not in self._graph.whole.units:  # only a log knows of it
                continue
            if path in self._stated or (self._verb == "destroy" and path in self._seen):
                continue
            if self._plain.fallback_kind == "given" and path not in self._seen:
                continue
            work = finder.in_module(self._graph.whole.units[path])
            guessed += [f"{block} in {path}" for block in work.guessed]
            estimate = self._costs.estimate(path, work, self._slowdown)
            longest = max(self._seen.get(path, ()), default=0.0)
            if estimate.at_least and longest > estimate.time.seconds:
                time = Span.of([longest])
                estimate = estimate._replace(time=time, basis="history", steps=(), measured=True)
            found[path] = estimate
        if guessed:
            message = (
                f"only a run can tell how many instances {counted(len(guessed), 'resource')} will "
                f"have; each is taken to be there: {some(guessed, 3)}"
            )
            help = "--plans gives the real numbers"
            self.findings.append(Finding("unknown-count", "note", message, help=help))
        return found

    def _whole_runs(
        self, usual: Mapping[str, Estimate], settled: Mapping[str, Estimate]
    ) -> tuple[list[dict[str, float]], tuple[float, float]]:
        """The past runs of the units that are not `settled`, the typical one first; and the factors
        that take its total to the ends of the range.

        Each unit's median would not do: where every apply changes another unit, all the medians are
        of no-ops, and add up to a run that never happens. So each past run is scheduled again as a
        whole, and the typical one is that with the median total.
        """
        paths = [path for path in self._seen if path not in settled]
        if not paths:
            return [], (1.0, 1.0)
        stated = {path: median(self._stated[path]) for path in paths if path in self._stated}
        middle = {path: each.time.seconds for path, each in usual.items()}
        runs = [
            {path: run.get(path, middle[path]) for path in paths}
            for run in (*self._runs, *([stated] if stated else ()))
        ]
        totals = [total_time(self._queue.needs, middle | run, self._rules) for run in runs]
        ranked = sorted(range(len(runs)), key=totals.__getitem__)
        # Of two in the middle, the later is more like the next.
        typical = max(ranked[(len(runs) - 1) // 2], ranked[len(runs) // 2])
        span = Span.of(totals, OTHER_WORK if self._verb == "apply" else SAME_WORK)
        total = totals[typical]
        swing = (min(span.low / total, 1.0), max(span.high / total, 1.0)) if total else (1.0, 1.0)
        return [runs[typical], *runs[:typical], *runs[typical + 1 :]], swing
