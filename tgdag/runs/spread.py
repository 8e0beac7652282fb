"""How much the total time varies: its likely range, and runs with random durations."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, exp, log, sqrt
from random import Random
from typing import NamedTuple

from tgdag.base import dag, limits
from tgdag.base.diagnostics import InputError, Progress
from tgdag.runs.durations import Timing
from tgdag.runs.estimates import P90
from tgdag.schedule.event_loop import run_events
from tgdag.schedule.policy import Queue, Rules
from tgdag.schedule.timeline import Schedule, schedule
from tgdag.schedule.trace import in_seconds, in_ticks

_TOGETHER = 0.1
"""The correlation between units: a busy runner or a slow region slows them all."""
ASSUMED_SIGMA = 0.2
"""Of the log-normal factor on a unit with fewer than two samples: about 20% either way."""


@dataclass(frozen=True, slots=True)
class Spread:
    runs: int
    seed: int
    p50: float
    p90: float
    assumed: int
    """How many units had too few samples to show their own variation."""


class Range(NamedTuple):
    low: float
    high: float


def total_time(
    needs: dag.Needs, seconds: Mapping[str, float], rules: Rules, failing: Collection[str] = ()
) -> float:
    queue = Queue.of(needs)
    return in_seconds(run_events(queue, in_ticks(queue, seconds), rules, queue.nodes(failing)).end)


def likely_range(
    needs: dag.Needs, timing: Timing, rules: Rules, total: float, failing: Collection[str] = ()
) -> Range:
    """It should hold four times in five. Each end starts from a run with every unit at that end of
    its own range, and is then drawn in, since the units will not all be slow on the same day."""

    def end(seconds: Mapping[str, float]) -> float:
        run = schedule(needs, seconds, rules, failing)
        gaps = {unit: abs(seconds[unit] - timing.seconds[unit]) for unit in _deciding_units(run)}
        # A figure that was never measured here is wrong in the same way wherever it is used.
        guessed = sum(gaps.pop(unit) for unit in list(gaps) if timing.estimates[unit].is_guessed)
        return total + (run.makespan - total) * _share_together([guessed, *gaps.values()])

    low = end({unit: each.time.low for unit, each in timing.estimates.items()})
    high = end({unit: each.time.high for unit, each in timing.estimates.items()})
    low, high = min(low, total) * timing.swing[0], max(high, total) * timing.swing[1]
    return Range(round(low, 6), round(high, 6))


def _deciding_units(run: Schedule) -> Iterator[str]:
    """The last to end, the one whose end let that start, and so on. They add up to the total."""
    turns = {turn.name: turn for turn in run.turns}
    name = max(turns, key=lambda each: turns[each].end, default=None)
    while name is not None and name in turns:
        yield name
        name = turns.pop(name).after


def _share_together(gaps: Sequence[float]) -> float:
    """How much of their sum the gaps come to. Four units that may each be 10s late make the run
    40s late if they always move together, 20s if they never do, and 23s at `_TOGETHER`."""
    if not (whole := sum(gaps)):
        return 1.0
    return sqrt(_TOGETHER + (1 - _TOGETHER) * sum(gap * gap for gap in gaps) / whole**2)


def spread(
    needs: dag.Needs,
    timing: Timing,
    rules: Rules,
    runs: int,
    failing: Collection[str] = (),
    progress: Progress | None = None,
) -> Spread:
    """Each run draws one whole past run; any other unit draws from its samples, or its range."""
    if runs < 1:
        raise InputError(f"the number of runs must be 1 or more, not {runs}")
    limits.SIMULATED_RUNS.check(runs)
    queue = Queue.of(needs)
    failed = queue.nodes(failing)
    past = timing.runs if timing.runs[1:] else [{}]
    rest = {unit: each for unit, each in timing.estimates.items() if unit not in past[0]}
    walked = {unit for unit, each in rest.items() if each.steps or each.basis == "plan"}
    stated = (unit for unit in rest if unit not in walked and not timing.records)
    varied = {unit: timing.samples[unit] for unit in stated if timing.samples.get(unit, ())[1:]}
    random = Random(rules.seed)

    def draw_one(unit: str) -> float:
        seconds, low, high = rest[unit].time
        if unit in varied:
            return random.choice(varied[unit])
        if unit in walked and low:
            normal = random.normalvariate(0, 1)
            return seconds * exp(abs(normal) / P90 * log((high if normal > 0 else low) / seconds))
        return seconds * random.lognormvariate(0, ASSUMED_SIGMA)

    def draw() -> Mapping[str, float]:
        return {**(random.choice(past) if past[0] else {}), **{x: draw_one(x) for x in rest}}

    totals = []
    for run in range(runs):
        reseeded = replace(rules, seed=random.getrandbits(32))
        totals.append(run_events(queue, in_ticks(queue, draw()), reseeded, failed).end)
        if progress:
            progress(run + 1, runs)
    totals.sort()
    p50, p90 = (in_seconds(totals[ceil(runs * percent / 100) - 1]) for percent in (50, 90))
    return Spread(runs, rules.seed, p50, p90, len(rest) - len(varied) - len(walked))
