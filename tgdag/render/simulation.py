"""The output of `simulate`: the order, a timeline by slot, the total and the critical path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from tgdag.base.diagnostics import counted, first_rows, some
from tgdag.render.formats import markdown
from tgdag.render.formats.csv import Cell, render_csv
from tgdag.render.formats.json import findings_data
from tgdag.render.formats.markdown import code, escape
from tgdag.render.formats.terminal import PLAIN, Painter, duration, lines, table
from tgdag.render.passages import Passage, Row, passage_lines
from tgdag.render.timing import (
    NO_UNIT,
    critical_path_passage,
    headings,
    paragraphs,
    step_text,
    timing_data,
    timing_passage,
    total_passage,
)
from tgdag.runs.simulation import Simulation
from tgdag.runs.spread import ASSUMED_SIGMA
from tgdag.schedule.timeline import Turn

_MOST_SLOTS = 32
_WIDEST = 160
_COLUMNS = (
    *("path", "start", "end", "slot", "result", "reason", "cause"),
    *("duration", "ready", "waited_for", "after", "slack", "basis"),
)


def render_simulation(simulation: Simulation, paint: Painter, columns: int = 80) -> str:
    lists = [passage_lines(passage, paint) for passage in unit_lists(simulation)]
    closing = [row for passage in summary(simulation) for row in passage_lines(passage, paint)]
    if not simulation.schedule.turns:
        return lines(paragraphs(closing, *lists))
    timeline = _timeline(simulation, paint, min(columns, _WIDEST))
    return lines(paragraphs(_order(simulation, paint), timeline, *lists, closing))


def summary(simulation: Simulation) -> list[Passage]:
    """The total, and what it rests on."""
    if not simulation.schedule.turns:
        return [Passage("", NO_UNIT)]
    total = total_passage(simulation.queue.command, simulation.schedule, total_text(simulation))
    notes = [
        *longest_step(simulation),
        *_left_out(simulation),
        *_stale(simulation),
        *_results(simulation),
    ]
    return [
        total._replace(notes=[*notes, *_spread(simulation)]),
        timing_passage(simulation.timing),
        _certainty(simulation),
    ]


def total_text(simulation: Simulation) -> str:
    """`14m00s (9m10s to 25m30s)`. A lower bound has no upper end."""
    total, likely = duration(simulation.makespan), simulation.range
    if simulation.at_least:
        return f"at least {total}"
    return f"{total} ({duration(likely.low)} to {duration(likely.high)})" if likely else total


def longest_step(simulation: Simulation) -> list[str]:
    if not (steps := simulation.critical_steps):
        return []
    unit, step = max(steps, key=lambda each: each[1].seconds)
    return [f"of which {duration(step.seconds)} is {step_text(step)} in {unit}"]


def _left_out(simulation: Simulation) -> Iterator[str]:
    """Why the total is a lower bound."""
    if types := simulation.unknown_types:
        yield f"no time is known for {some(types)}; see [resource_times] in tgdag.toml"
    causes: dict[str, list[str]] = {}
    for unit, estimate in simulation.estimates.items():
        if estimate.unseen:
            causes.setdefault(estimate.unseen, []).append(unit)
    yield from first_rows([f"{some(x, 3)} may do more: {why}" for why, x in causes.items()], 3)


def _stale(simulation: Simulation) -> Iterator[str]:
    if units := [unit for unit, estimate in simulation.estimates.items() if estimate.stale]:
        yield f"{some(units, 3)} may do more than planned: this run changes the inputs"


def unit_lists(simulation: Simulation) -> Iterator[Passage]:
    schedule = simulation.schedule
    exits = [
        Row(name, [f"at {duration(at)}, when {cause} fails"])
        for name, at, cause in schedule.early_exits
    ]
    yield from _listed("Early exit", exits)
    excluded = simulation.queue.excluded.items()
    yield from _listed("Excluded", [Row(x, [why.told(x), why.location]) for x, why in excluded])
    if not schedule.turns:
        return
    if simulation.fresh:
        mocked = [
            Row(unit, ["for " + some([block.target or block.name for block in blocks])])
            for unit, blocks in simulation.fresh.mocked.items()
        ]
        yield from _listed("Mock outputs", mocked) or [
            Passage("", "No unit would use mock outputs.")
        ]
    seconds = {turn.name: turn.seconds for turn in schedule.turns}
    yield critical_path_passage(simulation.critical_path, seconds, simulation.timing)


def failure_list(simulation: Simulation) -> list[Passage]:
    """For the page. The terminal has them in its table of the order."""
    return _listed("Failed", [Row(unit, [why]) for unit, why in simulation.failures.items()])


def _listed(label: str, rows: Sequence[Row]) -> list[Passage]:
    return [Passage(label, f": {counted(len(rows), 'unit')}", rows)] if rows else []


def _order(simulation: Simulation, paint: Painter) -> list[str]:
    estimates = simulation.timing.estimates
    mixed = len({each.basis for each in estimates.values()}) > 1
    titles = ("#", "UNIT", "START", "END", "SLOT", *["BASIS"] * mixed, "WAITED FOR", "")
    rows = [headings(paint, *titles)]
    for number, turn in enumerate(simulation.schedule.turns, 1):
        waited = {"slot": "a slot", "blocker": turn.after or "", None: ""}[turn.waited_for]
        failure = simulation.failures.get(turn.name)
        rows.append(
            [
                str(number),
                paint(turn.name),
                duration(turn.start),
                duration(turn.end),
                str(turn.slot),
                *[estimates[turn.name].basis] * mixed,
                paint(waited, "dim"),
                paint(f"failed ({failure})", "red") if failure else "",
            ]
        )
    return table(rows, right=(0, 2, 3, 4))


def _timeline(simulation: Simulation, paint: Painter, columns: int) -> list[str]:
    schedule = simulation.schedule
    if not schedule.makespan:
        return []
    slots: dict[int, list[Turn]] = {}
    for turn in schedule.turns:
        slots.setdefault(turn.slot, []).append(turn)
    shown = min(len(slots), _MOST_SLOTS)
    margin = len(f"slot {shown} ")
    room = max(columns - margin, 20)
    scale, critical = room / schedule.makespan, set(simulation.critical_path.names)
    rows = [
        f"{f'slot {slot}':{margin}}{_lane(slots[slot], scale, critical, paint)}"
        for slot in range(1, shown + 1)
    ]
    axis = " " * margin + paint("0s" + duration(schedule.makespan).rjust(room - 2), "dim")
    rest = [f"and {counted(len(slots) - shown, 'more slot')}"] if len(slots) > shown else []
    return [*rows, axis, *rest]


def _lane(turns: Sequence[Turn], scale: float, critical: set[str], paint: Painter) -> str:
    pieces, column = [], 0
    for turn in turns:
        first, last = max(round(turn.start * scale), column), round(turn.end * scale)
        if last > first:
            colour = "yellow" if turn.name in critical else "blue"
            box = _box(turn.name, last - first)
            pieces += [
                " " * (first - column),
                paint(box, "red" if turn.result == "failed" else colour),
            ]
            column = last
    return "".join(pieces)


def _box(name: str, columns: int) -> str:
    """`[prod/db====]`, or as much of the end of the name as fits."""
    inner = columns - 2
    if inner < 0:
        return "|"
    # Other characters may not be one column wide.
    label = "".join(each if " " <= each < "\u0300" and each.isprintable() else "?" for each in name)
    if len(label) > inner:
        label = "…" + label[-inner + 1 :] if inner > 2 else ""
    return f"[{label:=<{inner}}]"


def _results(simulation: Simulation) -> list[str]:
    if not simulation.failures:
        return []
    results = Counter(turn.result for turn in simulation.schedule.turns)
    return [
        f"{results['succeeded']:,} succeeded, {results['failed']:,} failed, "
        f"{counted(len(simulation.schedule.early_exits), 'early exit')}; Terragrunt would exit 1"
    ]


def _spread(simulation: Simulation) -> list[str]:
    if (spread := simulation.spread) is None:
        return []
    totals = f"p50 {duration(spread.p50)}, p90 {duration(spread.p90)}"
    rows = [f"{totals} over {counted(spread.runs, 'run')} (seed {spread.seed})"]
    if spread.assumed:
        units = counted(spread.assumed, "unit")
        rows.append(f"assumed a variation of {ASSUMED_SIGMA:.0%} for {units} seen once or never")
    return rows


def _certainty(simulation: Simulation) -> Passage:
    rules = simulation.schedule.rules
    if rules.legacy:
        claim = (
            f"one possible order (seed {rules.seed}); the legacy scheduler breaks ties at random"
        )
    elif simulation.exact_order:
        claim = "exact at parallelism 1, whatever the durations"
    else:
        claim = "exact only at parallelism 1; here it holds as far as the durations do"
    return Passage("Order", f": {claim}")


def render_simulation_markdown(simulation: Simulation) -> str:
    """For a pull request: the total and what is wrong come first, so that they are never cut."""
    schedule, path = simulation.schedule, simulation.critical_path
    errors = sum(finding.severity == "error" for finding in simulation.findings)
    units = f"{escape(str(simulation.queue.command))} of {counted(len(schedule.turns), 'unit')}"
    total_time = f"{'at least ' * simulation.at_least}{duration(schedule.makespan)}"
    title = f"{units} in {total_time}" if simulation.timing.is_known else units
    title = title if schedule.turns else "no unit would run"
    head = [f"## tgdag simulate: {title}" + f", with {counted(errors, 'error')}" * bool(errors)]
    if schedule.turns:
        chain = f"Critical path: {duration(path.seconds)}, through {some(path.names, 10)}"
        total, *basis = (passage_lines(passage, PLAIN) for passage in summary(simulation))
        facts = [*total, chain, *(row for rows in basis for row in rows)]
        head += ["", *("  " * row.startswith(" ") + f"- {escape(row)}" for row in facts)]
    sections = [markdown.Section(head)]
    if simulation.findings:
        sections += [markdown.findings_table(simulation.findings)]
        sections += markdown.details(
            each for each in simulation.findings if each.severity == "error"
        )
    return markdown.render_document([*sections, *_markdown_tables(simulation)])


def _markdown_tables(simulation: Simulation) -> Iterator[markdown.Section]:
    critical = set(simulation.critical_path.names)

    def row(number: int, turn: Turn) -> list[str]:
        waited = "a slot" if turn.waited_for == "slot" else code(turn.after) if turn.after else ""
        failure = simulation.failures.get(turn.name)
        note = f"**fails** ({failure})" if failure else "critical path" * (turn.name in critical)
        basis = simulation.timing.estimates[turn.name].basis
        times = map(duration, (turn.start, turn.seconds))
        return [str(number), code(turn.name), *times, basis, waited, note]

    if turns := simulation.schedule.turns:
        columns = ("\\#", "Unit", "Start", "Takes", "Basis", "Waits for", "")
        rows = (row(*each) for each in enumerate(turns, 1))
        yield markdown.table(columns, rows, noun="unit", right=(0, 2, 3), title="Order")
    idle = [
        (code(name), f"early exit, when {code(cause)} fails")
        for name, _, cause in simulation.schedule.early_exits
    ]
    idle += [
        (code(path), escape(why.reason) + f" of {code(why.cause)}" * (why.cause != path))
        for path, why in simulation.queue.excluded.items()
    ]
    if idle:
        yield markdown.table(("Unit", "Why"), idle, noun="unit", title="Will not run")
    if simulation.fresh and simulation.fresh.mocked:
        mocked = (
            (code(unit), ", ".join(code(block.target or block.name) for block in blocks))
            for unit, blocks in simulation.fresh.mocked.items()
        )
        yield markdown.table(("Unit", "For"), mocked, noun="unit", title="Mock outputs")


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
        "range": simulation.range._asdict() if simulation.range else None,
        "at_least": simulation.at_least,
        "unknown_types": simulation.unknown_types,
        "peak_concurrency": schedule.peak,
        "critical_path": simulation.critical_path.names,
        "critical_path_time": simulation.critical_path.seconds,
        "critical_operations": [
            {"unit": unit, **step._asdict()} for unit, step in simulation.critical_steps
        ],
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
            "basis": simulation.timing.estimates[turn.name].basis,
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
