"""What `watch` expects of a run, from past runs and plans, before and beside what it prints."""

from __future__ import annotations

import os
from collections.abc import Callable

from tgdag.base.diagnostics import Finding, TgdagError
from tgdag.forecast.timing import time_run
from tgdag.forecast.under_way import UnderWay
from tgdag.forecast.work import Plans
from tgdag.invocation.command import Command
from tgdag.plan_review.planned_work import planned_work
from tgdag.runlog.duration_files import read_durations
from tgdag.runs.durations import Source, Timing
from tgdag.runs.run_queue import RunQueue
from tgdag.runs.simulation import Simulation, TimedQueue, predict
from tgdag.schedule.policy import Rules
from tgdag.watching.live import LiveRun
from tgdag.workspace.loading import LoadedGraph


class Predictor:
    """A file that cannot be read costs a warning, and never the run."""

    def __init__(
        self,
        graph: LoadedGraph,
        rules: Rules,
        records: str | None,
        plans: str | None,
        warn: Callable[[Finding], None],
    ) -> None:
        self._graph, self._rules, self._warn = graph, rules, warn
        self._records, self._plans = records, plans
        self._sources: dict[str, list[Source]] = {}
        self._latest: tuple[TimedQueue, UnderWay] | None = None

    def under_way(self, run: LiveRun) -> UnderWay:
        return self._prepared(run)[1]

    def of_run(self, run: LiveRun) -> Simulation:
        return predict(self._graph, self._prepared(run)[0], self._rules, (), False, None, None)

    def of_unit(self, run: LiveRun, path: str) -> Simulation | None:
        """By the plan that it has printed."""
        timed, under_way = self._prepared(run)
        if (reader := run.reader_of(path)) and (work := under_way.work_of(path, reader)):
            queue = RunQueue(timed.queue.command, False, {path: ()}, {}, {}, ())
            alone = TimedQueue(queue, self._timing(queue, Plans({path: work}, ())), ())
            return predict(self._graph, alone, self._rules, (), False, None, None)
        return None

    def _prepared(self, run: LiveRun) -> tuple[TimedQueue, UnderWay]:
        """Again whenever the log has told more of the queue or of the command."""
        command = Command.parse(self._graph.invocation.command or run.direction.action or "apply")
        known = self._latest and self._latest[0].queue
        if not (self._latest and known and known.needs is run.needs and known.command == command):
            queue = RunQueue(command, run.direction.reverse, run.needs, {}, {}, ())
            plans = self._planned(queue)
            timing = self._timing(queue, plans)
            under_way = UnderWay(self._graph, command, timing, plans)
            self._latest = TimedQueue(queue, timing, ()), under_way
        return self._latest

    def _timing(self, queue: RunQueue, plans: Plans | None) -> Timing:
        sources, default = self._past(queue.command), self._graph.invocation.default_duration
        return time_run(self._graph, queue, self._rules, sources, default, plans)[0]

    def _planned(self, queue: RunQueue) -> Plans | None:
        if not self._plans or not self._graph.whole.units.keys() >= queue.needs.keys():
            return None
        try:
            plans = planned_work(self._graph, queue, self._plans)
        except TgdagError as error:
            self._plans = None
            self._warn(error.findings[0])
            return None
        for finding in plans.findings:
            self._warn(finding)
        return plans

    def _past(self, command: Command) -> list[Source]:
        verb = command.action.name
        if verb not in self._sources:
            kept = [self._records] if self._records and os.path.isdir(self._records) else []
            try:
                files = [*self._graph.invocation.durations, *kept]
                self._sources[verb] = read_durations(self._graph, files, command=verb)
            except TgdagError as error:
                self._sources[verb] = []
                self._warn(error.findings[0])
        return self._sources[verb]
