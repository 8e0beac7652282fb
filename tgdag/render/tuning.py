"""What would shorten a run, as text and as JSON data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from tgdag.base.diagnostics import counted, some
from tgdag.render.formats.json import findings_data
from tgdag.render.formats.terminal import Painter, duration, lines, table
from tgdag.render.passages import Passage, Row, passage_lines
from tgdag.render.timing import (
    NO_UNIT,
    bar,
    critical_path_passage,
    headings,
    paragraphs,
    timing_data,
    timing_passage,
)
from tgdag.runs.tuning import EdgeSaving, Tuning
from tgdag.schedule.sweeps import NEAR_BEST, ladder

_WIDEST_BAR = 60


def render_tuning(tuning: Tuning, paint: Painter, columns: int = 80, top: int = 10) -> str:
    """`top` is the most rows of each list."""
    if not (tuning.queue.needs and tuning.recommended):
        return lines(passage_lines(advice(tuning), paint))
    critical = critical_path_passage(tuning.critical_path, _seconds(tuning), tuning.timing)
    return lines(
        paragraphs(
            _curve(tuning, paint, columns),
            passage_lines(advice(tuning), paint),
            passage_lines(critical, paint),
            *(passage_lines(each, paint, top) for each in (*_slack(tuning), *savings(tuning))),
            passage_lines(timing_passage(tuning.timing), paint),
        )
    )


def _curve(tuning: Tuning, paint: Painter, columns: int) -> list[str]:
    observed = {each.parallelism: each for each in tuning.observed}
    marked = (point.parallelism for point in (tuning.recommended, tuning.best) if point)
    steps = {*ladder(tuning.curve[-1].parallelism), *marked, *observed}
    slowest = max(point.makespan for point in tuning.curve) or 1
    room = max(min(columns - 38 - 16 * bool(observed), _WIDEST_BAR), 10)
    rows = [headings(paint, "PARALLELISM", "TOTAL", *["OBSERVED"] * bool(observed), "")]
    for point in tuning.curve:
        if point.parallelism in steps:
            drawn = bar(point.makespan / slowest, room)
            chosen = point == tuning.recommended
            chart = paint(f"{drawn} recommended", "green") if chosen else paint(drawn, "blue")
            seen = observed.get(point.parallelism)
            real = f"{duration(seen.makespan)} ({counted(seen.runs, 'run')})" if seen else ""
            cells = [str(point.parallelism), duration(point.makespan), *[real] * bool(observed)]
            rows.append([*cells, chart])
    return table(rows, right=(0, 1))


def advice(tuning: Tuning) -> Passage:
    if not tuning.queue.needs:
        return Passage("", NO_UNIT)
    if not tuning.recommended:
        return Passage("Recommended", ": nothing, as no unit's time is known")
    chosen, best, rules = tuning.recommended, tuning.best, tuning.schedule.rules
    text = (
        f": --parallelism {chosen.parallelism} takes {duration(chosen.makespan)}, the smallest "
        f"within {NEAR_BEST:.0%} of the best ({duration(best.makespan)} at {best.parallelism})"
    )
    legacy = f"each total is for one possible order of the legacy scheduler (seed {rules.seed})"
    return Passage("Recommended", text, notes=[*_basis(tuning), *[legacy] * rules.legacy])


def _basis(tuning: Tuning) -> Iterator[str]:
    """How far the past runs bear the curve out."""
    crowding = tuning.timing.crowding
    if crowding.levels:
        fewest, most = tuning.measured_levels
        growth = f"{crowding.slowdown(most):.1f} times as long with {most} at once as with {fewest}"
        yield f"in past runs, a unit's fixed cost was {growth}"
        if any(tuning.is_extrapolated(point.parallelism) for point in tuning.curve):
            yield f"outside {fewest} to {most} the curve is extrapolated"
    else:
        yield "extrapolated: each unit is taken to be as fast at any parallelism"
        yield "to measure that, record one run at twice or half the usual parallelism"


def _seconds(tuning: Tuning) -> Mapping[str, float]:
    return {turn.name: turn.seconds for turn in tuning.schedule.turns}


def _slack(tuning: Tuning) -> list[Passage]:
    slack, on_path = tuning.critical_path.slack, set(tuning.critical_path.names)
    others = sorted((unit for unit in slack if unit not in on_path), key=slack.__getitem__)
    text = ": how much longer each other unit may take before it is critical"
    rows = [Row(unit, seconds=slack[unit]) for unit in others]
    return [Passage("Slack", text, rows)] if rows else []


def savings(tuning: Tuning) -> Iterator[Passage]:
    """By unit, and if there are edges, by edge."""
    base, seconds = tuning.schedule, _seconds(tuning)
    text = f", of {duration(base.makespan)} at parallelism {base.rules.parallelism}"

    def passage(label: str, rows: list[Row], tried: int, total: int, noun: str) -> Passage:
        sampled = [f"tried the likeliest {tried:,} of {counted(total, noun)}"] * (tried < total)
        return Passage(label, text, rows, ["nothing"] * (not rows) + sampled)

    rows = [Row(x, [f"takes {duration(seconds[x])}"], saves) for x, saves in tuning.unit_savings]
    label = "Saved if one unit took half its time"
    yield passage(label, rows, tuning.units_tried, len(seconds), "unit")
    if edges := sum(map(len, tuning.queue.needs.values())):
        rows = [
            _edge_row(saving, tuning.schedule.rules.parallelism) for saving in tuning.edge_savings
        ]
        yield passage("Saved if one edge were removed", rows, tuning.edges_tried, edges, "edge")


def _edge_row(saving: EdgeSaving, usual: int | None) -> Row:
    dependent, edge, saves, also, slots = saving
    outputs = not all(each.order_only for _, each in ((dependent, edge), *also))
    twins = some([f"{x} -> {each.target}" for x, each in also], 1)
    kind = "outputs" if outputs else "order only"
    needs = [f"with {twins}"] * bool(twins) + [f"at parallelism {slots}"] * (slots != usual)
    return Row(dependent, [kind, edge.location, ", ".join(needs)], saves, edge.target)


def tuning_data(tuning: Tuning) -> dict[str, object]:
    critical, seconds = tuning.critical_path, _seconds(tuning)
    return {
        "command": str(tuning.queue.command),
        "scheduler": "legacy" if tuning.schedule.rules.legacy else "pool",
        "curve": [point._asdict() for point in tuning.curve],
        "observed": [each._asdict() for each in tuning.observed],
        "extrapolated": [x for x, _ in tuning.curve if tuning.is_extrapolated(x)],
        "recommended": tuning.recommended._asdict() if tuning.recommended else None,
        "best": tuning.best._asdict(),
        "critical_path": critical.names,
        "critical_path_time": critical.seconds,
        "units": [
            {"path": unit, "duration": seconds[unit], "slack": slack}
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
                    "also": [{"dependent": x, "dependency": each.target} for x, each in also],
                    "parallelism": slots,
                }
                for dependent, edge, saves, also, slots in tuning.edge_savings
            ],
            "units_tried": tuning.units_tried,
            "edges_tried": tuning.edges_tried,
        },
        "durations": timing_data(tuning.timing),
        "findings": findings_data(tuning.findings),
    }
