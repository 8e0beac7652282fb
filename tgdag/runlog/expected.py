"""Real runs beside the prediction that was made of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tgdag.base.diagnostics import Finding, counted, first_rows, some
from tgdag.runlog.order import CheckedRun
from tgdag.runlog.runs import Run
from tgdag.runs.expectation import Expectation, other_command

_MOST_ROWS = 20


@dataclass(frozen=True, slots=True)
class Comparison:
    expected: Expectation
    unexpected: tuple[str, ...]
    """They ran, and were not predicted."""
    missing: tuple[str, ...]
    """They were predicted, and did not run."""
    out_of_order: tuple[tuple[str, str], ...] | None
    """Each (unit, one that it overtook). None if the order was not exact, or cannot be seen."""
    makespan: float | None
    """As observed, if there is one run with times."""
    findings: tuple[Finding, ...] = ()

    @property
    def holds(self) -> bool:
        return not (self.unexpected or self.out_of_order)

    @property
    def error(self) -> float | None:
        """The seconds by which the prediction was too long; negative if it was too short."""
        if self.makespan is None or self.expected.makespan is None:
            return None
        return round(self.expected.makespan - self.makespan, 6)


def compare(expected: Expectation, runs: Sequence[CheckedRun]) -> Comparison:
    """Of several runs, such as an init, a plan and an apply, those of the predicted command."""
    runs = [each for each in runs if each.run.units]
    runs = [each for each in runs if each.run.direction.verb in (expected.verb, None)] or runs
    ran = dict.fromkeys(path for each in runs for path in each.outcome.ran)
    place = {path: number for number, path in enumerate(expected.order)}
    unexpected = tuple(path for path in ran if path not in place)
    missing = tuple(path for path in expected.order if path not in ran)
    overtaken = None
    if expected.exact and any(each.run.spans for each in runs):
        overtaken = tuple(pair for each in runs for pair in _overtaken(each.run, place))
    makespan = runs[0].replay.makespan if len(runs) == 1 and runs[0].replay else None
    comparison = Comparison(expected, unexpected, missing, overtaken, makespan)
    return replace(comparison, findings=tuple(_findings(comparison, [x.run for x in runs])))


def _overtaken(run: Run, place: dict[str, int]) -> Iterator[tuple[str, str]]:
    """A failure takes units out of the queue and so regroups the rest: the comparison ends there.

    Equal starts, as a clock of whole seconds gives, are in order either way.
    """
    failed = [place[p] for p, unit in run.units.items() if unit.result == "failed" and p in place]
    last = min(failed, default=len(place))
    seen = (path for path in run.spans if path in place and run.units[path].sure_start)
    latest = None
    for path in sorted(seen, key=place.__getitem__):
        start = run.spans[path].start
        if latest is not None and start < run.spans[latest].start:
            yield path, latest
        elif place[path] <= last:
            latest = path


def _findings(comparison: Comparison, runs: Sequence[Run]) -> Iterator[Finding]:
    place, unexpected, missing = (
        comparison.expected.place,
        comparison.unexpected,
        comparison.missing,
    )
    if unexpected:
        message = f"{counted(len(unexpected), 'unit')} ran and had not been predicted"
        details = first_rows([f"+ {path}" for path in unexpected], _MOST_ROWS)
        root, help = runs[0].root, None
        if {path.removeprefix(f"{root}/") for path in unexpected} <= {*missing}:
            help = f"if the prediction was made in {root}, pass --working-dir {root}"
        yield Finding("unexpected-unit", "error", message, place, details=details, help=help)
    if rows := [f"{unit} started before {other}" for unit, other in comparison.out_of_order or ()]:
        message = "the units did not start in the order that was predicted for parallelism 1"
        details = first_rows(rows, _MOST_ROWS)
        yield Finding("unexpected-order", "error", message, place, details=details)
    if missing:
        message = f"{counted(len(missing), 'predicted unit')} did not run: {some(missing, 10)}"
        yield Finding("expected-unit", "warning", message, place)
    for verb in dict.fromkeys(run.direction.verb for run in runs):
        yield from other_command(comparison.expected, verb)
