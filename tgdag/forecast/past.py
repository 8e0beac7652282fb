"""What past runs say: of each unit's fixed cost, of each operation, and of whole runs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from statistics import median, median_low

from tgdag.forecast.work import Task
from tgdag.runs.crowding import Crowding
from tgdag.runs.durations import Source
from tgdag.runs.estimates import OTHER_WORK, SAME_WORK, Span, pooled_variance
from tgdag.runs.history import RECENT, RecordedUnit, RunRecord, in_order

CHANGING = ("apply", "destroy")
"""The commands that have operations. The whole time of any other is fixed cost."""
_RECENT_ELSEWHERE = 50
_Key = tuple[str, ...]


class History:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.records = in_order(record for source in sources for record in source.runs)
        self._spans: dict[_Key, Span] = {}

    def runs_of(self, command: str, units: Collection[str]) -> list[RunRecord]:
        """The runs that timed any of `units`; failing those, the runs of no known command.

        A run that failed or was cut short is no picture of a whole one, unless all were.
        """
        timed = [
            record
            for record in self.records
            if any(x.seconds is not None and path in units for path, x in record.units.items())
        ]
        own = [x for x in timed if x.command == command] or [x for x in timed if not x.command]
        return [record for record in own if record.is_whole] or own

    @cached_property
    def crowding(self) -> Crowding:
        """Fitted on the command that has the most runs, since others cost more or less.

        Where a run does not show its operations, most of its units are taken to have had none.
        """
        counted = [record for record in self.records if record.peak]
        commands = [record.command for record in counted]
        fits = (
            Crowding.fit((x.peak or 1, _fixed_or_whole(x)) for x in counted if x.command == command)
            for command in sorted(dict.fromkeys(commands), key=commands.count, reverse=True)
        )
        return next((fit for fit in fits if fit.levels), Crowding())

    def most_like(self, records: Sequence[RunRecord], level: int) -> list[RunRecord]:
        """The recent ones; where crowding matters, of those about as crowded as `level`."""
        wanted = self.crowding.slowdown(level)
        alike = [x for x in records if 1 / SAME_WORK <= self.slowdown_in(x) / wanted <= SAME_WORK]
        return [*(alike or records)][-RECENT:]

    def slowdown_in(self, record: RunRecord) -> float:
        return self.crowding.slowdown(record.peak or 1)

    def fixed_cost(self, path: str) -> Span | None:
        """With the fewest units at once that were seen. None if no run has timed any unit."""
        measured, least = self._fixed_costs
        if path in measured:
            if ("fixed", path) not in self._spans:
                self._spans["fixed", path] = Span.of(measured[path][-RECENT:])
            return self._spans["fixed", path]
        if (usual := self._usual_fixed_cost) is None:
            return None
        return Span.of([min(usual, least.get(path, usual))])

    @cached_property
    def _fixed_costs(self) -> tuple[dict[str, list[float]], dict[str, float]]:
        """The samples by unit; and from runs that hide their operations, its shortest time."""
        applied: dict[str, list[float]] = {}
        planned: dict[str, list[float]] = {}
        wholes: dict[str, list[float]] = {}
        for record in self.records:
            slowdown = self.slowdown_in(record)
            for path, unit in record.units.items():
                if unit.seconds is not None and record.command == "plan":
                    planned.setdefault(path, []).append(unit.seconds / slowdown)
                elif unit.fixed is not None and record.command in CHANGING:
                    applied.setdefault(path, []).append(unit.fixed / slowdown)
                elif unit.seconds is not None:
                    wholes.setdefault(path, []).append(unit.seconds / slowdown)
        # Of several applies, the quickest most likely changed nothing.
        several = {path: [min(times)] for path, times in wholes.items() if len(times) > 2}
        return several | planned | applied, {path: min(times) for path, times in wholes.items()}

    @cached_property
    def _usual_fixed_cost(self) -> float | None:
        """The median of the units that have one; else what the quickest quarter of them take."""
        measured, least = self._fixed_costs
        if measured:
            return median(map(median_low, measured.values()))
        return sorted(least.values())[len(least) // 4] if least else None

    def own_time(self, path: str, task: Task) -> Span | None:
        """Of this operation in this unit, or of other instances of its block there."""
        keys = ("own", path, task.address, task.action), ("unit", path, task.block, task.action)
        return self._first(keys, lambda times: Span.among(times[-RECENT:], self._variance))

    def time_elsewhere(self, task: Task) -> Span | None:
        """Of its block in any unit, as in another environment; else of its type."""
        block, kind = ("block", task.block, task.action), ("type", task.type, task.action)
        alone = SAME_WORK if block in self._operations else OTHER_WORK
        return self._first((block, kind), lambda times: Span.of(times[-_RECENT_ELSEWHERE:], alone))

    def _first(self, keys: Sequence[_Key], span_of: Callable[[list[float]], Span]) -> Span | None:
        if (key := next((key for key in keys if key in self._operations), None)) is None:
            return None
        if key not in self._spans:
            self._spans[key] = span_of(self._operations[key])
        return self._spans[key]

    @cached_property
    def _variance(self) -> float:
        """How much an operation differs from run to run here. The quickest show only noise."""
        own = (times[-RECENT:] for key, times in self._operations.items() if key[0] == "own")
        return pooled_variance(times for times in own if min(times) >= 1)

    @cached_property
    def _operations(self) -> dict[_Key, list[float]]:
        found: dict[_Key, list[float]] = {}
        parsed: dict[str, Task | None] = {}
        for record in self.records:
            for path, unit in record.units.items():
                for each in unit.operations:
                    if each.address not in parsed:
                        parsed[each.address] = Task.named(each.address, "")
                    if task := parsed[each.address]:
                        names = ("own", path, task.address), ("unit", path, task.block)
                        for name in (*names, ("block", task.block), ("type", task.type)):
                            found.setdefault((*name, each.action), []).append(each.seconds)
        return found


def _fixed_or_whole(record: RunRecord) -> dict[str, float]:
    def cost(unit: RecordedUnit) -> float | None:
        return unit.seconds if unit.fixed is None else unit.fixed

    return {path: x for path, unit in record.units.items() if (x := cost(unit)) is not None}
