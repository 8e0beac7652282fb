"""A judged run as a record, and what is unusual in it beside the records of others."""

from __future__ import annotations

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from statistics import median

from tgdag.base.diagnostics import Finding, TgdagError, counted, duration
from tgdag.base.git import Repository
from tgdag.runlog.operations import operations_in
from tgdag.runlog.runs import Run
from tgdag.runs.durations import Source
from tgdag.runs.history import (
    LONGEST,
    RECENT,
    VERSION,
    RecordedOperation,
    RecordedUnit,
    RunRecord,
    in_order,
)
from tgdag.schedule.timeline import concurrency

_FEWEST_SAMPLES, _FEWEST_OPERATIONS = 3, 2
_TIMES_USUAL, _TIMES_LONGEST, _NOTICEABLE = 2.0, 1.25, 5.0
_LAST_DATE = 253_402_300_799


@dataclass(frozen=True, slots=True)
class SlowUnit:
    path: str
    seconds: float
    usual: float
    """The median of `samples` earlier times."""
    samples: int
    part: str | None = None
    """What took these seconds, if not the whole unit: an operation, or its fixed cost."""

    def finding(self) -> Finding:
        usual = f"{duration(self.usual)}, the median of {counted(self.samples, 'earlier time')}"
        part = f" for {self.part}" if self.part else ""
        message = f"{self.path} took {duration(self.seconds)}{part}; usual is {usual}"
        return Finding("slow-unit", "note", message, unit=self.path)


@dataclass(frozen=True, slots=True)
class FlakyUnit:
    """It failed, succeeded and failed again in its latest `runs` runs."""

    path: str
    failures: int
    runs: int

    def finding(self) -> Finding:
        message = f"{self.path} fails on and off: in {self.failures} of its last {self.runs} runs"
        return Finding("flaky-unit", "note", message, unit=self.path)


def record_of(
    run: Run, held: Mapping[str, float], parallelism: int | None = None, commit: str | None = None
) -> RunRecord | None:
    """`held` is the units' time in their slots. None if no unit of the tree ran."""
    units = {}
    for path in sorted(run.units.keys() - run.strangers):
        result = run.units[path].result
        whole = result in ("succeeded", "ran") and 0 <= held.get(path, -1) <= LONGEST
        if result not in ("excluded", "not seen") and path.isprintable():
            units[path] = _unit(run, path, held[path] if whole else None)
    if not units:
        return None
    # The times alone tell one run from another, whatever the file is called or wrapped in.
    spans = sorted((path, span.start.time, span.end.time) for path, span in run.spans.items())
    began = run.header.time if run.header else min((span[1] for span in spans), default=0.0)
    facts = ascii((began, spans, [(path, unit.result) for path, unit in units.items()]))
    action = run.direction.action
    slots = [(end - held[path], end) for path, (_, end) in run.seconds.items() if path in held]
    # Rounding must not make a unit overlap with the one whose slot it took.
    at_once = concurrency((round(start, 4) + 0.001, round(end, 4)) for start, end in slots)
    total = max(end for _, end in slots) - min(start for start, _ in slots) if slots else -1
    return RunRecord(
        tgdag_record=VERSION,  # type: ignore[arg-type]
        id=hashlib.sha256(facts.encode()).hexdigest()[:16],
        time=datetime.fromtimestamp(_date(run, began), UTC),
        clock=round(began, 3),
        command=action if action and action.isprintable() else None,
        parallelism=parallelism or run.evidence.parallelism,
        peak=max((count for _, count in at_once), default=0) or None,
        seconds=round(total, 3) if 0 <= total <= LONGEST else None,
        commit=commit,
        units=units,
    )


def _unit(run: Run, path: str, held: float | None) -> RecordedUnit:
    done, busy = operations_in(run.units[path].trail.printed)
    operations = tuple(
        RecordedOperation(str(each.address), each.action, round(each.seconds, 3))
        for each in done
        if str(each.address).isprintable() and each.seconds <= LONGEST
    )
    if held is None:
        return RecordedUnit(run.units[path].result, operations=operations)
    fixed = None if busy is None else round(max(held - busy, 0.0), 3)
    return RecordedUnit(run.units[path].result, round(held, 3), fixed, operations)


def commit_of(directory: str) -> str | None:
    try:
        return Repository.around(directory).ask("rev-parse", "--verify", "--quiet", "HEAD")
    except TgdagError:
        return None


def _date(run: Run, began: float) -> float:
    if run.evidence.clock == "dated" and 0 < began < _LAST_DATE:
        return began
    file = run.files[0]
    return os.path.getmtime(file) if os.path.isfile(file) else time.time()


class Past:
    """What earlier runs and tables say of each unit, by command."""

    def __init__(self, records: Iterable[RunRecord], others: Sequence[Source]) -> None:
        self._tables = [each for each in others if not each.runs]
        self._seen: dict[tuple[str | None, str], list[tuple[str, RecordedUnit]]] = {}
        for record in in_order([*records, *(run for each in others for run in each.runs)]):
            for path, unit in record.units.items():
                self._seen.setdefault((record.command, path), []).append((record.id, unit))

    def _earlier(self, now: RunRecord, path: str) -> list[RecordedUnit]:
        return [unit for id, unit in self._seen.get((now.command, path), ()) if id != now.id]

    def usual(self, now: RunRecord, paths: Iterable[str]) -> dict[str, float]:
        """The median of each unit's recent times, if it has any."""
        found = {}
        for path in paths:
            times = [x.seconds for x in self._earlier(now, path) if x.seconds is not None][-RECENT:]
            if times := times + [x for each in self._tables for x in each.seconds.get(path, ())]:
                found[path] = median(times)
        return found

    def slow(self, now: RunRecord, *, from_report: bool = False) -> Iterator[SlowUnit]:
        """A unit with a change takes longer than one without, so where the log shows operations,
        each is held against its own past, and the rest against the unit's fixed costs.
        A report of an apply does not even show whether there was a change."""
        comparable = not (from_report and now.command in ("apply", None))
        for path, unit in now.units.items():
            earlier = self._earlier(now, path)
            stated = [took for each in self._tables for took in each.seconds.get(path, ())]
            if unit.seconds is None:
                continue
            if stated:
                yield from _if_slow(path, unit.seconds, stated, 1)
            elif unit.fixed is None:
                blind = (each for each in earlier if each.fixed is None and comparable)
                alike = (each.seconds for each in blind if each.seconds is not None)
                yield from _if_slow(path, unit.seconds, list(alike), _FEWEST_SAMPLES)
            else:
                costs = [each.fixed for each in earlier if each.fixed is not None]
                yield from _if_slow(path, unit.fixed, costs, _FEWEST_SAMPLES, "init and planning")
                yield from self._slow_operations(path, unit, earlier)

    def _slow_operations(
        self, path: str, unit: RecordedUnit, earlier: Sequence[RecordedUnit]
    ) -> Iterator[SlowUnit]:
        times: dict[tuple[str, str], list[float]] = {}
        for each in (operation for run in earlier for operation in run.operations):
            times.setdefault((each.address, each.action), []).append(each.seconds)
        for each in unit.operations:
            before = times.get((each.address, each.action), [])
            part = f"the {each.action} of {each.address}"
            yield from _if_slow(path, each.seconds, before, _FEWEST_OPERATIONS, part)

    def flaky(self, now: RunRecord) -> Iterator[FlakyUnit]:
        for path, unit in now.units.items():
            seen = self._seen.get((now.command, path), ())
            results = [each.result for _, each in seen]
            results += [] if any(id == now.id for id, _ in seen) else [unit.result]
            failed = [r == "failed" for r in results if r in ("succeeded", "failed")][-RECENT:]
            if sum(spell for spell, _ in groupby(failed)) > 1:
                yield FlakyUnit(path, sum(failed), len(failed))


def _if_slow(
    path: str, seconds: float, earlier: Sequence[float], fewest: int, part: str | None = None
) -> Iterator[SlowUnit]:
    if len(times := earlier[-RECENT:]) >= fewest:
        usual = median(times)
        if seconds >= max(usual * _TIMES_USUAL, usual + _NOTICEABLE, max(times) * _TIMES_LONGEST):
            yield SlowUnit(path, seconds, round(usual, 3), len(times), part)
