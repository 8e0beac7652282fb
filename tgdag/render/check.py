"""A check as text: each run's units, its replay, its edges and the verdict."""

from __future__ import annotations

from tgdag.base.diagnostics import counted, some
from tgdag.render.formats.terminal import Painter, duration, lines, table
from tgdag.render.timing import headings, paragraphs
from tgdag.runlog.check import Check, CheckedRun
from tgdag.runlog.replay import Replay
from tgdag.runlog.runs import Run

_VERDICT_COLOURS = {"ok": "green", "violation": "red", "inconclusive": "yellow"}
_RESULT_COLOURS = {"failed": "red", "unfinished": "yellow"}
_DIRECTION_BASES = {
    "--as": "as given",
    "header": "by its header",
    "arguments": "by the tool's arguments",
    "output": "by the tool's output",
    "command line": "by the echoed command line",
    "assumed": "assumed",
}
_BASES = {
    "debug": "Times are those at which units took and freed their slots.",
    "report": "Times are the report's, which leave out parsing and fetching outputs.",
    "output": "Times are those of the tool's lines; an overlap in hooks or init cannot be seen.",
    "starts": "The log shows only the order of starts; an overlap cannot be seen.",
}


def render_check(check: Check, paint: Painter) -> str:
    blocks = [block for run in check.runs for block in _run(run, paint)]
    if len(check.runs) > 1:
        tally = ", ".join(run.verdict for run in check.runs)
        blocks.append([f"{_painted(check.verdict, paint)} {len(check.runs):,} runs ({tally})"])
    return lines(paragraphs(*blocks))


def _painted(verdict: str, paint: Painter) -> str:
    return paint(f"{verdict}:", "bold", _VERDICT_COLOURS[verdict])


def run_title(run: Run) -> str:
    """The files, and the line of the header where the run is not the first thing in them."""
    line = run.header.line if run.header and len(run.files) == 1 else 0
    return some(run.files, 3) + (f":{line}" if line > 1 else "")


def describe(run: Run) -> str:
    """`destroy, reverse (by its header), pretty format`."""
    if run.form is None:
        return "no Terragrunt records"
    direction, format = run.direction, run.form.format
    way = "reverse" if direction.reverse else "forward"
    parts = [
        direction.verb,
        f"{way} ({_DIRECTION_BASES[direction.basis]})",
        format if format.endswith("report") else f"{format} format",
        f"run from {run.root}" if run.root != "." else None,
    ]
    return ", ".join(filter(None, parts))


def conclusion(checked: CheckedRun) -> str:
    """How many edges were out of order, in order and not checked."""
    respected, violated, unchecked = map(len, checked.edges)
    if not respected + violated + unchecked:
        return "there are no edges to check"
    counts = [f"{counted(violated, 'edge')} out of order"] if violated else []
    counts.append(
        f"{respected:,} in order" if violated else f"{counted(respected, 'edge')} in order"
    )
    return ", ".join([*counts, f"{unchecked:,} not checked"])


def _run(checked: CheckedRun, paint: Painter) -> list[list[str]]:
    run = checked.run
    title = f"{paint(run_title(run) + ':', 'bold')} {paint(describe(run))}"
    notes = [paint(_BASES[run.basis], "dim")] if run.basis in _BASES else []
    if checked.edges.unchecked and run.spans:
        edges = [" -> ".join(checked.ends(link)) for link in checked.edges.unchecked]
        notes.append(paint(f"Not checked: {some(edges)}", "dim"))
    return [
        [title],
        _units(checked, paint),
        _replay(checked, checked.replay, paint) if checked.replay else [],
        [*notes, f"{_painted(checked.verdict, paint)} {conclusion(checked)}"],
    ]


def _units(checked: CheckedRun, paint: Painter) -> list[str]:
    run = checked.run
    if not run.spans:
        return []
    turns = checked.replay.schedule.turns if checked.replay else ()
    predicted = {turn.name: (number, turn) for number, turn in enumerate(turns, 1)}
    timing = ("START", "END", "PREDICTED #", "START", "END") if turns else ()
    rows = [headings(paint, "#", "UNIT", "RESULT", *timing)]
    numbers = {path: str(number) for number, path in enumerate(run.spans, 1)}
    for path in numbers | run.units:
        result = run.units[path].result
        times = [""] * len(timing)
        if path in predicted:
            number, turn = predicted[path]
            seen, foreseen = run.seconds[path], (turn.start, turn.end)
            times = [*map(duration, seen), str(number), *map(duration, foreseen)]
        style = [_RESULT_COLOURS[result]] if result in _RESULT_COLOURS else []
        rows.append([numbers.get(path, ""), paint(path), paint(result, *style), *times])
    return table(rows, right=(0, 3, 4, 5, 6, 7))


def replay_rows(checked: CheckedRun, replay: Replay) -> list[tuple[str, str, str]]:
    """(measure, observed, predicted)."""
    predicted = replay.schedule
    peak = len(checked.peak.nodes) if checked.peak else 0
    idle = (duration(replay.idle(total)) for total in (replay.makespan, predicted.makespan))
    return [
        ("Total time", duration(replay.makespan), duration(predicted.makespan)),
        ("Peak concurrency", str(peak), str(predicted.peak)),
        ("Idle slot time", next(idle), next(idle)),
    ]


def start_order(checked: CheckedRun, replay: Replay) -> str:
    slots = f"parallelism {replay.schedule.rules.parallelism}"
    replayed = f"Replayed at {slots}{' (the peak seen)' if replay.assumed_parallelism else ''}"
    if replay.out_of_turn:
        return f"{replayed}: {some(replay.out_of_turn)} started sooner than predicted."
    if not checked.run.pool:
        return f"{replayed}; before Terragrunt 0.89 that is one of several possible orders."
    return f"{replayed}: same start order, but for units that start together."


def _replay(checked: CheckedRun, replay: Replay, paint: Painter) -> list[str]:
    rows = [headings(paint, "", "OBSERVED", "PREDICTED"), *replay_rows(checked, replay)]
    return [*table(rows, right=(1, 2)), paint(start_order(checked, replay))]
