"""How much the total time varies, from many runs with durations drawn at random."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from math import ceil
from random import Random

from tgdag.base import dag, limits
from tgdag.base.diagnostics import InputError, Progress
from tgdag.runs.durations import Timing
from tgdag.schedule.event_loop import run_events
from tgdag.schedule.policy import Queue, Rules
from tgdag.schedule.trace import in_seconds, in_ticks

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


def spread(
    needs: dag.Needs,
    timing: Timing,
    rules: Rules,
    runs: int,
    failing: Collection[str] = (),
    progress: Progress | None = None,
) -> Spread:
    """Each run draws every unit's duration independently, from its samples where it has several."""
    if runs < 1:
        raise InputError(f"the number of runs must be 1 or more, not {runs}")
    limits.SIMULATED_RUNS.check(runs)
    queue = Queue.of(needs)
    failed = queue.nodes(failing)
    varied = {unit: values for unit, values in timing.samples.items() if len(values) > 1}
    random = Random(rules.seed)

    def draw() -> Mapping[str, float]:
        return {
            unit: random.choice(varied[unit])
            if unit in varied
            else seconds * random.lognormvariate(0, ASSUMED_SIGMA)
            for unit, seconds in timing.seconds.items()
        }

    totals = []
    for run in range(runs):
        reseeded = replace(rules, seed=random.getrandbits(32))
        totals.append(run_events(queue, in_ticks(queue, draw()), reseeded, failed).end)
        if progress:
            progress(run + 1, runs)
    totals.sort()
    p50, p90 = (in_seconds(totals[ceil(runs * percent / 100) - 1]) for percent in (50, 90))
    return Spread(runs, rules.seed, p50, p90, len(timing.seconds) - len(varied))
