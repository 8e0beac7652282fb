"""From a run that `check` judged to its view, with the replay beside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from tgdag.base import dag, paths
from tgdag.base.diagnostics import counted, duration, some
from tgdag.render.check import (
    basis_note,
    conclusion,
    describe,
    replay_rows,
    run_headline,
    run_title,
    start_order,
)
from tgdag.render.outcome import NO_ERROR, idle_reasons, troubles
from tgdag.render.pages.views.run import (
    Absence,
    Account,
    Bar,
    Operation,
    RunView,
    Violation,
    curve_of,
)
from tgdag.render.passages import Passage
from tgdag.render.timing import critical_path_passage
from tgdag.runlog.again import command_of
from tgdag.runlog.findings import order_violation
from tgdag.runlog.machine import Sighting
from tgdag.runlog.operations import started_in
from tgdag.runlog.order import CheckedRun
from tgdag.runlog.outcome import with_whole_errors
from tgdag.runlog.replay import Replay
from tgdag.schedule.critical_path import CriticalPath, critical_path
from tgdag.schedule.sweeps import Point

_UNSEEN_TIME = (
    "A bar is the time in which the file shows the unit. It may have held its slot "
    "for longer; the replay's line under it includes an estimate of that."
)
_NO_COMMAND = "It failed before its command began."
_LEFT_OUT = "These figures and the replay leave out the units that failed before their command."
_NO_TIMES = "The file does not show how long units took, so there are no charts."


def observed_run(checked: CheckedRun, others: Sequence[CheckedRun] = ()) -> RunView:
    """`others` are the page's runs. They may have the times of what this one left undone."""
    run, replay = checked.run, checked.replay
    outcome = with_whole_errors(run, checked.outcome)
    reasons = {path: f"{why[0].upper()}{why[1:]}." for path, why in idle_reasons(outcome).items()}
    needs = _queue(checked)
    bars = {bar.unit: bar for bar in _bars(checked, needs)}
    critical = critical_path(replay.needs, replay.seconds) if replay else critical_path({}, {})
    curve, curve_note = _curve(checked, needs, others)
    return RunView(
        heading=f"Observed {run.direction.verb or 'run'}: {run_title(run)}",
        bars=list(bars.values()),
        needs=needs,
        critical_path=critical,
        curve=curve,
        curve_note=curve_note,
        absences=[
            Absence(
                path,
                run.units[path].result if path in run.units else "not seen",
                reasons.get(path, ""),
            )
            for path in {**run.units, **reasons}
            if path not in bars
        ],
        blocked={failure.path: failure.blocked for failure in outcome.failures},
        lists=[_critical_passage(checked, replay, critical)] if replay else [],
        verdict=checked.verdict,
        violations=[
            Violation(each.waiter, each.blocker, order_violation(run, each).details)
            for each in checked.violations
        ],
        account=Account(
            run_headline(checked),
            list(troubles(outcome)),
            {failure.path: failure.error or NO_ERROR for failure in outcome.failures},
            f"{checked.verdict}: {conclusion(checked)}",
            [run.ends(link) for link in checked.edges.unchecked] if run.spans else [],
            basis_note(run),
            replay_rows(checked, replay) if replay else [],
        ),
        remarks=[
            f"Run: {describe(run)}.",
            start_order(checked, replay) if replay else "" if bars else _NO_TIMES,
            *([_LEFT_OUT] if replay and bars.keys() - run.spans.keys() else []),
            *([_UNSEEN_TIME] if replay and run.basis != "debug" else []),
        ],
    )


def _queue(checked: CheckedRun) -> dag.Needs:
    """What each unit waits for, among those that ran and those that were meant to."""
    ran, edges = checked.replay.needs if checked.replay else {}, checked.edges
    if not (idle := {*checked.outcome.left} - ran.keys()):
        return ran
    needs = {x: dict.fromkeys(ran.get(x, ())) for x in sorted({*ran, *idle}, key=paths.byte_order)}
    for waiter, blocker in chain(edges.respected, edges.violated, edges.unchecked):
        if waiter in needs and blocker in needs:
            needs[waiter][blocker] = None
    return {path: list(blockers) for path, blockers in needs.items()}


def _curve(
    checked: CheckedRun, needs: dag.Needs, others: Sequence[CheckedRun]
) -> tuple[list[Point], str]:
    """A unit that failed or never ran has no time of its own, and none is guessed."""
    if checked.replay is None:
        return [], ""
    left, seconds = checked.outcome.left, _whole_times(checked)
    files = []
    for other in others if left else ():
        found = _whole_times(other) if command_of(other.run) == command_of(checked.run) else {}
        if lent := {x: found[x] for x in left if x in found and x not in seconds}:
            seconds |= lent
            files.append(run_title(other.run))
    if recorded := {x: took for x, took in checked.usual.items() if x not in seconds}:
        seconds |= recorded
        files.append("past runs")
    if unknown := [path for path in needs if path not in seconds]:
        return [], (
            f"Not drawn: there is no time for {len(unknown):,} of {counted(len(needs), 'unit')}, "
            "which did not finish. Give the log of the retry too, or past runs with --durations."
        )
    note = (
        f"The times of {counted(len(left), 'unit')} that did not finish are from "
        f"{some(files, 3)}, where there may have been less to do."
    )
    return curve_of(needs, seconds, checked.replay.schedule.rules), note * bool(left)


def _whole_times(checked: CheckedRun) -> dict[str, float]:
    seconds, left = checked.replay.seconds if checked.replay else {}, {*checked.outcome.left}
    return {path: took for path, took in seconds.items() if path not in left}


def _critical_passage(checked: CheckedRun, replay: Replay, critical: CriticalPath) -> Passage:
    """Its times are the replay's, which are longer than the bars unless the log is a debug log."""
    passage = critical_path_passage(critical, replay.seconds)
    seen = {path: end - start for path, (start, end) in checked.run.seconds.items()}
    rows = [row._replace(remarks=[f"observed {duration(seen[row.unit])}"]) for row in passage.rows]
    among = f" among the {counted(len(replay.needs), 'unit')} that ran" * bool(checked.outcome.left)
    note = "These are replayed times: a unit's bar, and the time that it held its slot unseen."
    return passage._replace(label=f"Critical path in the replay{among}", rows=rows, notes=[note])


def _bars(checked: CheckedRun, needs: dag.Needs) -> Iterator[Bar]:
    run, replay = checked.run, checked.replay
    if not (times := _times(checked, needs)):
        return
    # The replay starts as the first unit takes its slot, so the observed clock must too.
    last_end = max((span.end.time for span in run.spans.values()), default=0.0)
    first_start = min(start for start, _ in times.values())
    replay_start = last_end - replay.makespan if replay else first_start
    zero = min(replay_start, first_start)
    spans = {x: (round(start - zero, 6), round(end - zero, 6)) for x, (start, end) in times.items()}
    late = round(replay_start - zero, 3)
    turns = replay.schedule.turns if replay else ()
    predicted = {turn.name: (turn.start + late, turn.end + late) for turn in turns}
    for path, (start, end) in sorted(spans.items(), key=lambda item: item[1][0]):
        blockers = (x for x in needs[path] if x in spans)
        last = max(blockers, key=lambda blocker: spans[blocker][1], default=None)
        ready = 0 if last is None else min(spans[last][1], start)
        yield Bar(
            *(path, start, end, run.units[path].result, ready),
            waited_for=None if last is None else "blocker",
            after=last,
            predicted=predicted.get(path),
            note=_NO_COMMAND * (path not in run.spans),
            operations=list(_operations(run.units[path], *times[path])),
        )


def _operations(unit: Sighting, start: float, end: float) -> Iterator[Operation]:
    """The log does not show when one failed, since the tool reports errors at its end.

    Beside a report, the bar has the report's clock and the operations keep the log's. They are
    then set against the end of the bar, since they are the last thing that a unit does.
    """
    timed = [(x, x.start.time) for x in started_in(unit.trail.printed) if x.start.time is not None]
    last = max((began + each.seconds for each, began in timed), default=end)
    shift = 0.0 if start - 1 <= last <= end + 1 else end - last
    for each, began in timed:
        failed, since = each.result != "complete", max(began + shift - start, 0.0)
        seconds = max(end - start - since, 0.0) if failed else each.seconds
        remark = "never completed" * failed
        yield Operation(str(each.address), each.action, since, seconds, remark, failed)


def _times(checked: CheckedRun, needs: dag.Needs) -> dict[str, tuple[float, float]]:
    """Each unit's start and end by the log's clock.

    A failed unit lasts until its failure, which may be in a hook after the tool's last line. One
    whose tool never started has only its hooks.
    """
    run = checked.run
    if not (run.timed or (run.form and run.form.clock != "none" and not run.spans)):
        return {}
    times = {path: (span.start.time, span.end.time) for path, span in run.spans.items()}
    for path in (failure.path for failure in checked.failures):
        unit = run.units[path]
        if unit.outcome is None or (run.basis == "report" and path not in times):
            continue
        failed = run.moment(unit.outcome).time
        # A hook may also have run earlier, when another unit fetched this one's outputs.
        ready = max((times[x][1] for x in needs[path] if x in times), default=0.0)
        hooks = (
            run.moment(line).time for lines in unit.trail.named("hook").values() for line in lines
        )
        began = min((time for time in hooks if ready <= time <= failed), default=failed)
        start, end = times.get(path, (began, failed))
        times[path] = start, max(end, failed)
    return times
