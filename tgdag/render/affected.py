"""The answer of `tgdag affected`, for people, programs, pull requests and Terragrunt."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from tgdag.base.diagnostics import counted, some
from tgdag.changes.affected import Affected, Pair
from tgdag.changes.reasons import MOST_REASONS, Reason
from tgdag.graph.exact_filter import NOTHING, filter_to_run
from tgdag.render.formats import markdown
from tgdag.render.formats.json import findings_data, render_json
from tgdag.render.formats.terminal import Painter, lines, printable

Format = Literal["text", "json", "markdown", "filters"]

_SHOWN = 3


def render_affected(answer: Affected, format: Format, explained: bool, paint: Painter) -> str:
    match format:
        case "text":
            return _explained(answer, paint) if explained else lines(map(printable, answer.units))
        case "json":
            return render_json(_data(answer))
        case "markdown":
            return _markdown(answer)
        case "filters":
            return lines([*map(filter_to_run, answer.units)] or [NOTHING])


def _explained(answer: Affected, paint: Painter) -> str:
    rows = []
    for path, reasons in answer.units.items():
        rows.append(paint(path, "bold"))
        rows += [f"  {paint(str(reason))}" for reason in reasons[:_SHOWN]]
        rows += [f"  {paint(rest, 'dim')}" for rest in _more(reasons)]
    for title, items, colour in _sections(answer):
        rows += ["", f"{title}:", *(f"  {paint(item, colour)}" for item in items)]
    return lines([*rows, "", paint(_summary(answer))]).lstrip("\n")


def _markdown(answer: Affected) -> str:
    sections = [markdown.Section(["## Affected units", "", markdown.escape(_summary(answer))])]
    if answer.findings:
        sections.append(markdown.findings_table(answer.findings))
    # What is destroyed or rewired comes first, so that it is the last to be cut.
    for title, items, _ in _sections(answer):
        listed = [f"- {markdown.code(item)}" for item in items]
        sections.append(markdown.Section([f"### {title}", ""], listed, "line"))
    if answer.units:
        rows = (
            (markdown.code(path), "<br>".join([*_coded(reasons[:_SHOWN]), *_more(reasons)]))
            for path, reasons in answer.units.items()
        )
        sections.append(markdown.table(("Unit", "Why"), rows, noun="unit", title="In run order"))
    return markdown.render_document(sections)


def _data(answer: Affected) -> dict[str, object]:
    return {
        "base": answer.base,
        "merge_base": answer.merge_base,
        "changed_files": answer.changed_files,
        "units": [
            {"path": path, "reasons": [*map(str, reasons)], "causes": [*map(_cause, reasons)]}
            for path, reasons in answer.units.items()
        ],
        "removed": list(answer.removed),
        "edges_added": _edges(answer.edges_added),
        "edges_removed": _edges(answer.edges_removed),
        "findings": findings_data(answer.findings),
    }


def _summary(answer: Affected) -> str:
    since = f" since {answer.base} ({answer.merge_base[:7]})" if answer.merge_base else ""
    removed = f", {len(answer.removed):,} removed" if answer.removed else ""
    return (
        f"{counted(answer.changed_files, 'file')} changed{since}:"
        f" {len(answer.units):,} of {counted(answer.selected, 'unit')} affected{removed}."
    )


def remarks(answer: Affected, *, bare: bool) -> Iterator[str]:
    """For stderr. A `bare` list has no place for removed units."""
    if not (answer.changed_files or answer.merge_base):
        yield "The list of changed files is empty."
    if answer.absent_files:
        yield f"Not there, so taken as deleted: {some(answer.absent_files)}"
    if bare and answer.removed:
        yield f"Removed, and not listed: {some(answer.removed)}"


def _sections(answer: Affected) -> Iterator[tuple[str, Sequence[str], str]]:
    if answer.removed:
        yield "Removed, in destroy order", answer.removed, "red"
    if answer.edges_added:
        yield "Edges added", [" -> ".join(edge) for edge in answer.edges_added], "green"
    if answer.edges_removed:
        yield "Edges removed", [" -> ".join(edge) for edge in answer.edges_removed], "red"


def _coded(reasons: Iterable[Reason]) -> list[str]:
    return [markdown.code(str(reason)) for reason in reasons]


def _more(reasons: Sequence[Reason]) -> list[str]:
    at_least = "at least " if len(reasons) == MOST_REASONS else ""
    return [f"and {at_least}{len(reasons) - _SHOWN} more"] if len(reasons) > _SHOWN else []


def _cause(reason: Reason) -> dict[str, object]:
    chain = [{"file": place.file, "line": place.line or None} for place in reason.chain]
    return {"kind": reason.kind, "path": reason.subject, "via": reason.via, "chain": chain}


def _edges(edges: Iterable[Pair]) -> list[dict[str, str]]:
    return [{"dependent": dependent, "dependency": dependency} for dependent, dependency in edges]
