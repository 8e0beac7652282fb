"""From what `simulate` and `tune` predict to the view of that run."""

from __future__ import annotations

from collections.abc import Sequence

from tgdag.render.pages.views.run import Absence, Bar, RunView, curve_of
from tgdag.runs.run_queue import RunQueue
from tgdag.runs.simulation import Simulation
from tgdag.runs.tuning import Tuning
from tgdag.schedule.critical_path import CriticalPath
from tgdag.schedule.sweeps import Point
from tgdag.schedule.timeline import Schedule


def simulated_run(simulation: Simulation) -> RunView:
    queue, schedule = simulation.queue, simulation.schedule
    curve = curve_of(queue.needs, simulation.timing.seconds, schedule.rules)
    return _view(queue, schedule, simulation.critical_path, curve)


def tuned_run(tuning: Tuning) -> RunView:
    return _view(tuning.queue, tuning.schedule, tuning.critical_path, tuning.curve)


def _view(
    queue: RunQueue, schedule: Schedule, critical_path: CriticalPath, curve: Sequence[Point]
) -> RunView:
    bars = [
        Bar(turn.name, turn.start, turn.end, turn.result, turn.ready, turn.waited_for, turn.after)
        for turn in schedule.turns
    ]
    absences = [
        *(
            Absence(unit, "early exit", f"It never starts, because {cause} fails.", at)
            for unit, at, cause in schedule.early_exits
        ),
        *(
            Absence(unit, "excluded", f"It is left out by {why.reason} at {why.location}.")
            for unit, why in queue.excluded.items()
        ),
    ]
    return RunView(
        f"Predicted {queue.command}",
        bars,
        dict.fromkeys(queue.needs, ()) if schedule.rules.ignore_order else queue.needs,
        critical_path,
        schedule.rules.parallelism,
        curve,
        absences,
    )
