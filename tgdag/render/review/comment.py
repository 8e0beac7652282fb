"""A review as one pull-request comment: the answer and the danger first, the rest folded away."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, Location, counted, some
from tgdag.changes.commands import WHERE, as_script
from tgdag.render.formats import diagram, markdown
from tgdag.render.formats.github import explanation
from tgdag.render.formats.markdown import Section, code, escape
from tgdag.render.formats.mermaid import render_mermaid
from tgdag.render.review import words
from tgdag.render.review.words import LossRow
from tgdag.reviewing.verdict import Review

_SIGNS = {"safe": "✅", "needs-a-look": "⚠️", "broken": "❌"}
_OPEN_ROWS = 5
"""Of each kind of danger. The others are one click away."""
_NAMES = 3
_MOST_FOLDED = 15_000
"""Bytes in one folded part, so that a long one leaves room for the others."""
_MOST_NODES = 12
_MOST_DRAWN = 2_000
"""GitLab draws no more characters of Mermaid than this without being asked."""
_LOOKS = {
    "red: loses something": diagram.Style(fill="#ffc1c0"),
    "yellow: runs": diagram.Style(fill="#ffe58a"),
    "dotted: may follow": diagram.Style("#8c959f", "dotted"),
}


def render_comment(review: Review) -> str:
    """The order is also that of importance, since later sections are the first to be cut."""
    answer, run = words.headline_parts(review)
    title = f"{_SIGNS[review.verdict]} **{escape(answer)}** {escape(run)}"
    opened, folded = [], []
    for summary, section in _dangers(review):
        opened.append(_titled(summary, section._replace(rows=section.rows[:_OPEN_ROWS])))
        if rest := section.rows[_OPEN_ROWS:]:
            opened[-1] = opened[-1]._replace(
                foot=["", f"And {len(rest):,} more, below.", *section.foot]
            )
            folded.append(
                _folded(f"{summary}: {len(rest):,} more", section._replace(rows=rest, foot=()))
            )
    foot = Section([f"<sub>{escape(' '.join(words.basis(review)))}</sub>"])
    return markdown.render_document([Section([title]), *opened, *folded, *_details(review), foot])


def _dangers(review: Review) -> Iterator[tuple[str, Section]]:
    """As lists. A table with real addresses in it is wider than a comment, and hides its end."""
    for title, rows in words.loss_parts(review):
        yield title, _list(map(_loss, rows), "resource")
    if moves := words.state_moves(review, code):
        yield words.STATE_MOVES, _list((f"{unit}: {move}" for unit, move in moves), "unit")
    if removed := words.removed_units(review, code):
        items = (f"{unit}, with {what}" if what else unit for unit, what in removed)
        yield words.REMOVED, _list(items, "unit")
    unread, helps = words.unread_rows(review)
    if unread:
        items = (f"In {_names(units)}: {escape(why)}{_at(place)}" for units, why, place in unread)
        foot = [f"\n{escape(each)}" for each in helps]
        yield words.UNCOMPARED, _list(items, "cause")._replace(foot=foot)
    if findings := words.findings(review):
        yield "Findings", _list(map(_finding, findings), "finding")


def _list(items: Iterable[str], noun: str) -> Section:
    return Section([], [f"- {item}" for item in items], noun)


def _loss(row: LossRow) -> str:
    what = f"{row.what(code)} in {_names(row.units)}" + " **holds data**" * row.loss.holds_data
    return f"{what}<br>{row.why(code, escape)}{_at(row.loss.location)}"


def _at(place: Location | None) -> str:
    return f" ({code(str(place))})" if place else ""


def _finding(finding: Finding) -> str:
    where = f" at {code(str(finding.location))}" if finding.location else ""
    head = f"**{finding.severity}** {code(finding.rule)}{where}"
    return "<br>".join([head, *map(escape, [finding.message, *_told(finding)])])


def _told(finding: Finding) -> list[str]:
    """Its first details, its units and its help."""
    rows = explanation(finding)
    return [*rows[: min(len(finding.details), _NAMES)], *rows[len(finding.details) :]]


def _details(review: Review) -> Iterator[Section]:
    blocks = [
        f"Add to {code(file)}:\n\n{markdown.fenced(rows, 'hcl')}\n"
        for file, rows in words.moved_blocks(review)
    ]
    if blocks:
        yield _folded("If they are renamed, moved blocks keep them", Section([], blocks, "file"))
    if review.units:
        yield _folded(f"What runs, in order: {counted(len(review.units), 'unit')}", _units(review))
    for title, edges in words.edges(review):
        rows = [f"- {code(first)} → {code(second)}" for first, second in edges]
        yield _folded(f"{title}: {len(rows):,}", Section([], rows, "edge"))
    if review.may_follow:
        title = f"{words.MAY_FOLLOW}: {counted(len(review.may_follow), 'unit')}"
        yield _folded(title, Section([], [f"- {code(x)}" for x in review.may_follow], "unit"))
    for purpose, commands in (
        ("migrate the state", review.affected.migrate_commands),
        ("destroy the removed units", review.affected.destroy_commands),
    ):
        if commands:
            script = Section(
                [f"Run this {WHERE}:", ""], [markdown.fenced(as_script(commands), "sh")]
            )
            yield _folded(f"To {purpose}", script._replace(noun="script"))
    if picture := _picture(review):
        yield _folded("Picture of the units concerned", picture)


def _units(review: Review) -> Section:
    rows = [
        (code(unit.path), words.what_changed(unit, code), words.counts(unit))
        for unit in review.units
    ]
    columns = ("Unit", "What changed", "Plan" if review.plans else "Resources")
    width = 3 if any(row[2] for row in rows) else 2
    return markdown.table(columns[:width], (row[:width] for row in rows), noun="unit")


def _picture(review: Review) -> Section | None:
    """The units that lose something, then those that run, then those that may follow."""
    losing = {path for path, resources in review.at_stake if resources.lost}
    losing |= {move.unit for move in review.affected.states_moved}
    running = [unit.path for unit in review.units]
    red = [*review.removed, *(x for x in (*running, *review.may_follow) if x in losing)]
    groups = (red, running, review.may_follow)
    looks: dict[str, str] = {}
    for look, group in zip(_LOOKS, groups, strict=True):
        looks |= {path: look for path in group if path not in looks}
    for size in range(min(len(looks), _MOST_NODES), 0, -1):
        kept = list(looks)[:size]
        needs = dag.reduce(dag.contract(review.needs, {*kept}))
        nodes = [
            diagram.Node(x, f"{x} (removed)" if x in review.removed else x, _LOOKS[looks[x]])
            for x in kept
        ]
        edges = [diagram.Edge(target, path) for path in needs for target in needs[path]]
        text = render_mermaid(diagram.Diagram(nodes, edges, "LR"))
        if len(text) <= _MOST_DRAWN:
            legend = ["arrows are in run order", *dict.fromkeys(looks[x] for x in kept)]
            legend += [f"{len(looks) - size:,} more are not drawn"] * (size < len(looks))
            foot = ["", f"<sub>{'; '.join(legend).capitalize()}.</sub>"]
            return Section([], [markdown.fenced(text.splitlines(), "mermaid")], "picture", foot)
    return None


def _names(units: Sequence[str]) -> str:
    return some([code(unit) for unit in units], _NAMES)


def _titled(title: str, section: Section) -> Section:
    return section._replace(head=[f"**{title}**", "", *section.head])


def _folded(summary: str, section: Section) -> Section:
    """`summary` holds none of the users' text."""
    body = markdown.render_document([section], _MOST_FOLDED)
    return Section([f"<details><summary>{summary}</summary>", ""], [body], "part", ["</details>"])
