"""The run report. Everything in it is worked out here: its script only selects and sorts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element

from tgdag.base.diagnostics import Finding, counted
from tgdag.render.formats.json import findings_data
from tgdag.render.formats.terminal import duration
from tgdag.render.pages.axes import LABEL_HEIGHT, chart
from tgdag.render.pages.documents import key, page
from tgdag.render.pages.gantt import axis_of, gantt_chart, overview_chart, samples
from tgdag.render.pages.markup import element
from tgdag.render.pages.run_account import Lead, account, overview
from tgdag.render.pages.run_charts import load_chart, parallelism_chart
from tgdag.render.pages.run_table import unit_table
from tgdag.render.pages.views.run import Bar, RunView

_MOST_ROWS_AT_A_GLANCE = 30


def render_run_page(
    runs: Sequence[RunView],
    findings: Iterable[Finding],
    title: str,
    notes: Sequence[str] = (),
    lead: Lead | None = None,
) -> str:
    """`notes` say what the figures rest on."""
    sections = (
        element("section", "run", *_section(run, notes, lead, alone=len(runs) == 1)) for run in runs
    )
    worst = [number for number, run in enumerate(runs, 1) if run.violations]
    worst += [number for number, run in enumerate(runs, 1) if run.is_troubled]
    worst += [number for number, run in enumerate(runs, 1) if run.verdict == "inconclusive"]
    return page(
        "run_page.html",
        title=title,
        data={
            "runs": [_details(run) for run in runs],
            "opening": (worst or [1])[0],
            "findings": findings_data(findings),
        },
        styles=["run.css", "run_page.css"],
        scripts=["run_page.js"],
        overview=overview(runs, lead) if lead and len(runs) > 1 else "",
        runs=element("div", "", *sections),
    )


def _section(
    run: RunView, notes: Sequence[str], lead: Lead | None, *, alone: bool
) -> Iterator[Element]:
    yield element("h2", "", run.heading)
    if run.account and lead:
        yield from account(run, run.account, lead if alone else None)
    yield element("dl", "figures", *(_figure(*figure) for figure in _figures(run)))
    yield element("p", "muted", run.caveat or "; ".join(note.strip() for note in notes))
    if run.bars:
        yield from _timeline(run)
    if run.bars:
        yield element("h3", "", "Units over time")
        yield load_chart(run, axis_of(run))
    if run.bars and run.curve:
        yield element("h3", "", "Total time against parallelism, if nothing fails")
        yield parallelism_chart(run)
    yield element("h3", "", "Units")
    yield element("div", "scroller", unit_table(run))


def _figures(run: RunView) -> Iterator[tuple[str, str]]:
    if run.verdict:
        yield "Verdict", run.verdict
    units = len(run.bars) + len(run.absences) if run.account else len(run.bars or run.absences)
    yield "Units", f"{units:,}"
    if not run.bars:
        return
    yield "Total time", duration(run.total)
    if run.predicted_total is not None:
        yield "Replay", duration(run.predicted_total)
    yield "Parallelism", str(run.parallelism or ("not stated" if run.verdict else "no limit"))
    yield "Most at once", f"{max((count for _, count in run.load()['running']), default=1):,}"
    path = run.critical_path
    yield "Critical path", f"{duration(path.seconds)}, {counted(len(path.names), 'unit')}"


def _figure(name: str, value: str) -> Element:
    return element("div", "", element("dt", "", name), element("dd", "", value))


def _timeline(run: RunView) -> Iterator[Element]:
    axis = axis_of(run)
    yield element("h3", "", "Timeline")
    yield key(samples(run), element("li", "", "Click a bar to see what it waited for."))
    if len(run.bars) > _MOST_ROWS_AT_A_GLANCE:
        yield overview_chart(run, axis)
    ruler = chart("ruler", "Time since the start", LABEL_HEIGHT, *axis.labels())
    yield element("div", "scroller", ruler, gantt_chart(run, axis))


def _details(run: RunView) -> list[dict[str, object]]:
    """What the panel says of each unit, beyond its row of the table."""
    violations: dict[str, list[dict[str, object]]] = {}
    for violation in run.violations:
        for unit in (violation.waiter, violation.blocker):
            violations.setdefault(unit, []).append(violation._asdict())
    stories = {
        **{bar.unit: _story(bar) for bar in run.bars},
        **{gone.unit: gone.reason for gone in run.absences},
        **{each.waiter: "It started too early." for each in run.violations},
    }
    return [
        {
            "path": unit,
            "story": story,
            "error": run.account.errors.get(unit) if run.account else None,
            "needs": run.needs.get(unit, ()),
            "violations": violations.get(unit, ()),
        }
        for unit, story in stories.items()
    ]


def _story(bar: Bar) -> str:
    if bar.waited_for == "slot":
        waited = duration(bar.start - bar.ready)
        return f"Ready at {duration(bar.ready)}, it waited {waited} for the slot of {bar.after}."
    if bar.waited_for is None:
        return "It waited for no other unit."
    later = f" It started {duration(bar.start - bar.ready)} later." if bar.start > bar.ready else ""
    return f"It waited for {bar.after}, which ended at {duration(bar.ready)}.{later}"
