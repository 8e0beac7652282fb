"""What `simulate` and `tune` both say: the total, its durations and the critical path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from tgdag.base.diagnostics import counted, some
from tgdag.invocation.command import Command
from tgdag.render.formats.terminal import Painter, duration
from tgdag.render.passages import Passage, Row
from tgdag.runs.durations import NOMINAL, Source, Timing
from tgdag.runs.estimates import Step
from tgdag.schedule.critical_path import CriticalPath
from tgdag.schedule.timeline import Schedule

NO_UNIT = "No unit would run."
_DOING = {"create": "creating", "update": "updating", "replace": "replacing"}
_DOING |= {"delete": "destroying", "read": "reading"}
_MOST_STEPS = 2
_BLOCKS = " ▏▎▍▌▋▊▉█"


def total_passage(command: Command, schedule: Schedule, total: str | None = None) -> Passage:
    limit = schedule.rules.parallelism
    slots = (
        f"at parallelism {limit}" if limit else f"with no limit, at most {schedule.peak:,} at once"
    )
    run = f"{command} of {counted(len(schedule.turns), 'unit')}"
    return Passage("Total time", f": {total or duration(schedule.makespan)} for {run} {slots}")


def step_text(step: Step) -> str:
    return f"{_DOING[step.action]} {step.address}"


def timing_passage(timing: Timing) -> Passage:
    bases = Counter(each.basis for each in timing.estimates.values())
    if not timing.samples and bases.keys() == {"assumed"}:
        given = "none of those given is for a unit of this run" if timing.sources else "none given"
        equal = f"assumed equal, {duration(timing.fallback)} each (see --durations and --plans)"
        return Passage("Durations", f": {given}; {equal}")
    notes = []
    if any(source.kind in ("report", "log") for source in timing.sources):
        notes.append(_recovery(timing.sources))
    if assumed := timing.assumed:
        seconds = duration(timing.seconds[assumed[0]])
        why = {"given": ", as given,", "median": ", the median of the others,", "equal": ""}
        basis = why[timing.fallback_kind] * (timing.seconds[assumed[0]] == timing.fallback)
        units = counted(len(assumed), "unit")
        notes.append(f"assumed {seconds}{basis} for {units} never seen: {some(assumed, 3)}")
    if not timing.samples and timing.fallback_kind == "equal":
        notes.append(f"init and refresh are taken as {duration(NOMINAL)} a unit (see --durations)")
    files = some(list(dict.fromkeys(map(_source_name, timing.sources))), 2)
    parts = [
        f"the plans of {counted(bases['plan'], 'unit')}" * bool(bases["plan"]),
        f"typical times for {counted(bases['typical'], 'unit')}" * bool(bases["typical"]),
        f"the typical of {len(timing.runs):,} runs in {files}" if timing.runs[1:] else files,
    ]
    return Passage("Durations", f": from {', and '.join(filter(None, parts))}", notes=notes)


def _source_name(source: Source) -> str:
    return f"{source.file} ({source.kind})" if source.file else "the caller"


def _recovery(sources: Sequence[Source]) -> str:
    corrected = [source for source in sources if source.kind in ("report", "log")]
    total = sum(sum(values) for source in corrected for values in source.seconds.values())
    share = sum(source.recovered for source in corrected) / total if total else 0
    return f"corrected for slot time that logs and reports do not show: {share:.0%} of the work"


def timing_data(timing: Timing) -> dict[str, object]:
    return {
        "sources": [
            {
                "file": source.file,
                "kind": source.kind,
                "command": source.command,
                "units": len(source.seconds),
                "recovered": round(source.recovered, 6),
            }
            for source in timing.sources
        ],
        "assumed": timing.assumed,
        "fallback": timing.fallback,
        "fallback_kind": timing.fallback_kind,
    }


def critical_path_passage(
    critical: CriticalPath, seconds: Mapping[str, float], timing: Timing | None = None
) -> Passage:
    def longest_steps(unit: str) -> str:
        chain = timing.estimates[unit].steps if timing and seconds[unit] else ()
        steps = [step for step in chain if step.seconds >= 0.01]
        kept = sorted(steps, key=lambda step: -step.seconds)[:_MOST_STEPS]
        told = (f"{step_text(step)} {duration(step.seconds)}" for step in steps if step in kept)
        return ", ".join(told)

    text = f": {duration(critical.seconds)}, which no parallelism can shorten"
    steps = {name: longest_steps(name) for name in critical.names}
    rows = [Row(name, [steps[name]] * any(steps.values()), seconds[name]) for name in steps]
    return Passage("Critical path", text, rows)


def indented(rows: Sequence[str]) -> list[str]:
    return [f"  {row}" for row in rows]


def headings(paint: Painter, *titles: str) -> list[str]:
    return [paint(title, "bold") for title in titles]


def bar(share: float, columns: int) -> str:
    """`share` of `columns`, to an eighth of a column."""
    whole, eighths = divmod(round(share * columns * 8), 8)
    return (_BLOCKS[-1] * whole + _BLOCKS[eighths]).rstrip()


def paragraphs(*groups: Sequence[str]) -> list[str]:
    """The groups that have lines, with a blank line between them."""
    return [row for group in groups if group for row in ("", *group)][1:]
