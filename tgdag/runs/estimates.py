"""A unit's predicted time, with its basis and its range."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import exp, log, sqrt
from statistics import fmean, median, quantiles, stdev
from typing import Literal, NamedTuple

Basis = Literal["plan", "history", "typical", "assumed"]

SAME_WORK = 1.3
"""The factor within which the same work takes the same time again, four times in five."""
OTHER_WORK = 2.0
"""The factor either way on a time that may have been for different work."""
_WIDEST = 2.0
_STUDENT = (3.08, 1.89, 1.64, 1.53, 1.48, 1.44, 1.41)
"""The 90th percentile of Student's t, for 2 to 8 samples."""
_TICK = 0.001
_BELIEF = 3
P90 = 1.2816
"""Of the standard normal distribution."""


class Span(NamedTuple):
    """A time, and the range that should hold four times in five."""

    seconds: float
    low: float
    high: float

    @classmethod
    def of(cls, samples: Sequence[float], alone: float = SAME_WORK) -> Span:
        """Where the next sample will fall. `alone` is the factor either way if there is only one.

        From nine samples on, the range is from their 10th percentile to their 90th. Fewer do not
        reach that far, so their logarithms are taken to be normal, within twice their extremes.
        """
        middle, count = median(samples), len(samples)
        if count == 1:
            return cls(middle, middle / alone, middle * alone)
        if count - 2 >= len(_STUDENT):
            low, *_, high = quantiles(samples, n=10)
            return cls(middle, low, high)
        logs = [log(max(sample, _TICK)) for sample in samples]
        centre, reach = fmean(logs), _STUDENT[count - 2] * stdev(logs) * sqrt(1 + 1 / count)
        low = max(exp(centre - reach), min(samples) / _WIDEST)
        high = min(exp(centre + reach), max(samples) * _WIDEST)
        return cls(middle, min(low, middle), max(high, middle))

    @classmethod
    def among(cls, samples: Sequence[float], usual: float) -> Span:
        """Like `of`, where others of its kind show the `usual` variance of the logarithm.

        Two samples alone allow almost any third. Beside a hundred operations that repeat within
        10%, they most likely will too.
        """
        reach = P90 * sqrt(pooled_variance([samples], usual) * (1 + 1 / len(samples)))
        middle = median(samples)
        return cls(middle, middle * exp(-reach), min(middle * exp(reach), max(samples) * _WIDEST))

    @classmethod
    def exactly(cls, seconds: float) -> Span:
        return cls(seconds, seconds, seconds)


def pooled_variance(groups: Iterable[Sequence[float]], before: float | None = None) -> float:
    """Of the logarithms of times within their groups. What was believed `before` weighs as much as
    three samples; by default that is `SAME_WORK`."""
    before = (log(SAME_WORK) / P90) ** 2 / 2 if before is None else before
    squares, weight = before * _BELIEF, _BELIEF
    for samples in groups:
        logs = [log(max(sample, _TICK)) for sample in samples]
        centre = fmean(logs)
        squares, weight = squares + sum((x - centre) ** 2 for x in logs), weight + len(logs) - 1
    return squares / weight


class Step(NamedTuple):
    """An operation on a unit's slowest chain."""

    address: str
    action: str
    """`create`, `update`, `replace`, `delete` or `read`."""
    seconds: float


class Expected(NamedTuple):
    """An operation in a unit's walk. Its times count from the end of the fixed cost."""

    address: str
    action: str
    start: float
    seconds: float
    basis: Basis | None
    """None if no figure is known for it, or none for its provisioner."""


class Estimate(NamedTuple):
    time: Span
    basis: Basis
    fixed: float = 0.0
    """The part of the time that is no operation: parsing, `init`, refresh and planning."""
    steps: tuple[Step, ...] = ()
    unknown_types: tuple[str, ...] = ()
    """Those of its operations that have no figure, and count as no time."""
    unseen: str | None = None
    """Why it may do more than was counted."""
    measured: bool = True
    """False if no part of the time comes from a run, a typical time or the user."""
    operations: tuple[Expected, ...] = ()
    stale: bool = False
    """Its plan was made from inputs that are about to change, which its range allows for."""

    @property
    def is_guessed(self) -> bool:
        """Whether some of its time comes from no past run."""
        typical = any(each.basis == "typical" and each.seconds for each in self.operations)
        return typical or self.basis == "assumed" or not self.measured

    @property
    def at_least(self) -> bool:
        return bool(self.unknown_types or self.unseen)
