"""A predicted run as JSON data and as CSV."""

from __future__ import annotations

from dataclasses import asdict

from tgdag.render.formats.csv import Cell, render_csv
from tgdag.render.formats.json import findings_data
from tgdag.render.timing import timing_data
from tgdag.runs.simulation import Simulation

_COLUMNS = (
    *("path", "start", "end", "slot", "result", "reason", "cause"),
    *("duration", "ready", "waited_for", "after", "slack"),
)


def simulation_data(simulation: Simulation) -> dict[str, object]:
    schedule, fresh = simulation.schedule, simulation.fresh
    return {
        "command": str(simulation.queue.command),
        "parallelism": schedule.rules.parallelism,
        "scheduler": "legacy" if schedule.rules.legacy else "pool",
        "seed": schedule.rules.seed,
        "order": schedule.order,
        "exact_order": simulation.exact_order,
        "makespan": schedule.makespan,
        "peak_concurrency": schedule.peak,
        "critical_path": simulation.critical_path.names,
        "critical_path_time": simulation.critical_path.seconds,
        "units": _units(simulation),
        "durations": timing_data(simulation.timing),
        "spread": asdict(simulation.spread) if simulation.spread else None,
        "fresh": fresh
        and {
            "mocked": [
                {"path": unit, "dependencies": [block.target or block.name for block in blocks]}
                for unit, blocks in fresh.mocked.items()
            ],
            "failed": fresh.failing,
        },
        "findings": findings_data(simulation.findings),
    }


def render_simulation_csv(simulation: Simulation) -> str:
    return render_csv(_COLUMNS, (list(unit.values()) for unit in _units(simulation)))


def _units(simulation: Simulation) -> list[dict[str, Cell]]:
    """Those that run, in dispatch order; then those that exit early; then the excluded."""
    blank = dict.fromkeys(_COLUMNS)
    ran: list[dict[str, Cell]] = [
        {
            "path": turn.name,
            "start": turn.start,
            "end": turn.end,
            "slot": turn.slot,
            "result": turn.result,
            "reason": simulation.failures.get(turn.name),
            "duration": turn.seconds,
            "ready": turn.ready,
            "waited_for": turn.waited_for,
            "after": turn.after,
            "slack": simulation.critical_path.slack[turn.name],
        }
        for turn in simulation.schedule.turns
    ]
    reason = "fail-fast" if simulation.schedule.rules.stops_at_failure else "ancestor error"
    cancelled: list[dict[str, Cell]] = [
        {"path": name, "result": "early exit", "reason": reason, "cause": cause}
        for name, _, cause in simulation.schedule.early_exits
    ]
    excluded: list[dict[str, Cell]] = [
        {"path": path, "result": "excluded", "reason": why.reason, "cause": why.cause}
        for path, why in simulation.queue.excluded.items()
    ]
    return [{**blank, **unit} for unit in (*ran, *cancelled, *excluded)]
