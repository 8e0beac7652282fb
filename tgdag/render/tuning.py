"""What would shorten a run, as text and as JSON data."""

from __future__ import annotations

from collections.abc import Sequence

from tgdag.base.diagnostics import counted
from tgdag.render.formats.json import findings_data
from tgdag.render.formats.terminal import Painter, duration, lines, table
from tgdag.render.timing import (
    bar,
    critical_path_lines,
    headings,
    indented,
    paragraphs,
    timing_data,
    timing_lines,
)
from tgdag.runs.tuning import Tuning
from tgdag.schedule.sweeps import NEAR_BEST, ladder

_WIDEST_BAR = 60


def render_tuning(tuning: Tuning, paint: Painter, columns: int = 80, top: int = 10) -> str:
    """`top` is the most rows of each list."""
    if not tuning.queue.needs:
        return "No unit would run.\n"
    return lines(
        paragraphs(
            _curve(tuning, paint, columns),
            _advice(tuning, paint),
            critical_path_lines(tuning.critical_path, tuning.timing.seconds, paint),
            _slack(tuning, paint, top),
            _unit_savings(tuning, paint, top),
            _edge_savings(tuning, paint, top),
            timing_lines(tuning.timing, paint),
        )
    )


def _curve(tuning: Tuning, paint: Painter, columns: int) -> list[str]:
    marked = (tuning.recommended, tuning.best)
    steps = {*ladder(tuning.curve[-1].parallelism), *(point.parallelism for point in marked)}
    slowest = max(point.makespan for point in tuning.curve) or 1
    room = max(min(columns - 38, _WIDEST_BAR), 10)
    rows = [headings(paint, "PARALLELISM", "TOTAL", "")]
    for point in tuning.curve:
        if point.parallelism in steps:
            drawn = bar(point.makespan / slowest, room)
            chosen = point == tuning.recommended
            chart = paint(f"{drawn} recommended", "green") if chosen else paint(drawn, "blue")
            rows.append([str(point.parallelism), duration(point.makespan), chart])
    return table(rows, right=(0, 1))


def _advice(tuning: Tuning, paint: Painter) -> list[str]:
    chosen, best = tuning.recommended, tuning.best
    rows = [
        f"{paint('Recommended', 'bold')}: --parallelism {chosen.parallelism} takes "
        f"{duration(chosen.makespan)}, the smallest within {NEAR_BEST:.0%} of the best "
        f"({duration(best.makespan)} at {best.parallelism})"
    ]
    if tuning.schedule.rules.legacy:
        seed = tuning.schedule.rules.seed
        rows.append(f"  each total is for one possible order of the legacy scheduler (seed {seed})")
    return rows


def _slack(tuning: Tuning, paint: Painter, top: int) -> list[str]:
    slack, on_path = tuning.critical_path.slack, set(tuning.critical_path.names)
    others = sorted((unit for unit in slack if unit not in on_path), key=slack.__getitem__)
    if not others:
        return []
    rows = [[duration(slack[unit]), paint(unit)] for unit in others]
    title = (
        f"{paint('Slack', 'bold')}: how much longer each other unit may take before it is critical"
    )
    return [title, *_list(rows, top)]


def _unit_savings(tuning: Tuning, paint: Painter, top: int) -> list[str]:
    seconds = tuning.timing.seconds
    rows = [
        [duration(saves), paint(unit), f"takes {duration(seconds[unit])}"]
        for unit, saves in tuning.unit_savings
    ]
    title = _title("Saved if one unit took half its time", tuning, paint)
    return [title, *_list(rows, top), *_sampled(tuning.units_tried, len(seconds), "unit")]


def _edge_savings(tuning: Tuning, paint: Painter, top: int) -> list[str]:
    if not (edges := sum(map(len, tuning.queue.needs.values()))):
        return []
    rows = [
        [
            duration(saves),
            paint(f"{dependent} -> {edge.target}"),
            "order only" if edge.order_only else "outputs",
            paint(str(edge.location), "dim"),
        ]
        for dependent, edge, saves in tuning.edge_savings
    ]
    title = _title("Saved if one edge were removed", tuning, paint)
    return [title, *_list(rows, top), *_sampled(tuning.edges_tried, edges, "edge")]


def _title(text: str, tuning: Tuning, paint: Painter) -> str:
    base = tuning.schedule
    run = f"{duration(base.makespan)} at parallelism {base.rules.parallelism}"
    return f"{paint(text, 'bold')}, of {run}"


def _list(rows: Sequence[Sequence[str]], top: int) -> list[str]:
    rest = [f"and {len(rows) - top:,} more (see --top)"] if len(rows) > top else []
    return indented([*table(rows[:top], right=(0,)), *rest] or ["nothing"])


def _sampled(tried: int, total: int, noun: str) -> list[str]:
    return [f"  tried the likeliest {tried:,} of {counted(total, noun)}"] if tried < total else []


def tuning_data(tuning: Tuning) -> dict[str, object]:
    critical = tuning.critical_path
    return {
        "command": str(tuning.queue.command),
        "scheduler": "legacy" if tuning.schedule.rules.legacy else "pool",
        "curve": [point._asdict() for point in tuning.curve],
        "recommended": tuning.recommended._asdict(),
        "best": tuning.best._asdict(),
        "critical_path": critical.names,
        "critical_path_time": critical.seconds,
        "units": [
            {"path": unit, "duration": tuning.timing.seconds[unit], "slack": slack}
            for unit, slack in critical.slack.items()
        ],
        "savings": {
            "parallelism": tuning.schedule.rules.parallelism,
            "makespan": tuning.schedule.makespan,
            "units": [saving._asdict() for saving in tuning.unit_savings],
            "edges": [
                {
                    "dependent": dependent,
                    "dependency": edge.target,
                    "saves": saves,
                    "order_only": edge.order_only,
                    "file": edge.location.file,
                    "line": edge.location.line,
                }
                for dependent, edge, saves in tuning.edge_savings
            ],
            "units_tried": tuning.units_tried,
            "edges_tried": tuning.edges_tried,
        },
        "durations": timing_data(tuning.timing),
        "findings": findings_data(tuning.findings),
    }
