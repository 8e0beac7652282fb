"""The answer of `tgdag affected`, for people, programs, pull requests and Terragrunt."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from tgdag.base import paths
from tgdag.base.diagnostics import counted, some
from tgdag.changes.affected import Affected
from tgdag.changes.commands import WHERE, as_script
from tgdag.changes.differences import FILES
from tgdag.changes.impact import SETTLE_A_GUESS, Pair
from tgdag.changes.reasons import MOST_REASONS, Reason
from tgdag.invocation.exact_filter import NOTHING, filter_to_run
from tgdag.render.formats import markdown
from tgdag.render.formats.json import findings_data, render_json
from tgdag.render.formats.terminal import Painter, lines, printable

Format = Literal["text", "json", "markdown", "filters"]

_Part = tuple[str, Sequence[str], str]
"""A title, its lines, and their colour."""
_SHOWN = 3
_MOST_COMMANDS = 10
_SAME = "no effective change"
_GUESS_COMMENT = "# On a guess; reads and ignore under [affected] in tgdag.toml settle it:"
_MIGRATE = f"To migrate the state, {WHERE}"
_DESTROY = f"To destroy the removed units, {WHERE}"


def render_affected(answer: Affected, format: Format, explained: bool, paint: Painter) -> str:
    match format:
        case "text":
            return _explained(answer, paint) if explained else lines(map(printable, answer.units))
        case "json":
            return render_json(affected_data(answer))
        case "markdown":
            return _markdown(answer)
        case "filters":
            sure, guessed = ([*map(filter_to_run, units)] for units in _apart(answer))
            return lines([*sure, *[_GUESS_COMMENT] * bool(guessed), *guessed] or [NOTHING])


def _apart(answer: Affected) -> tuple[list[str], tuple[str, ...]]:
    """The units with a reason, and those on a guess."""
    guessed = set(answer.guessed)
    return [path for path in answer.units if path not in guessed], answer.guessed


def _explained(answer: Affected, paint: Painter) -> str:
    sure, guessed = _apart(answer)
    rows = []
    for path in sure:
        rows.append(paint(path, "bold"))
        if _says_more_than_the_reasons(answer, path):
            rows.append(f"  {paint(_what_changed(answer, path, str), 'cyan')}")
        rows += _reason_rows(answer.units[path], "  ", paint)
    if guessed:
        rows += ["", "On a guess:"]
        for path in guessed:
            rows += [f"  {paint(path, 'yellow')}", *_reason_rows(answer.units[path], "    ", paint)]
        rows.append(f"  {paint(f'To settle it: {SETTLE_A_GUESS}.', 'dim')}")
    for title, items, colour in (*_losses(answer), *_rewired(answer)):
        rows += ["", f"{title}:", *(f"  {paint(item, colour)}" for item in items)]
    for title, commands in _scripts(answer):
        rows += ["", f"{title}:", *(f"  {paint(command)}" for command in commands)]
    return lines([*rows, "", paint(_summary(answer))]).lstrip("\n")


def _says_more_than_the_reasons(answer: Affected, path: str) -> bool:
    """Whether what differs in a unit is worth a line. The reasons name the files already."""
    if (changes := answer.changes.get(path)) is None:
        return False
    settings = {paths.name(x.subject or "") for x in answer.units[path] if x.via == "settings"}
    return not changes or any(x.kind not in FILES and x.name not in settings for x in changes)


def _reason_rows(reasons: Sequence[Reason], indent: str, paint: Painter) -> list[str]:
    shown = [paint(str(reason)) for reason in reasons[:_SHOWN]]
    return [indent + row for row in (*shown, *(paint(rest, "dim") for rest in _more(reasons)))]


def _what_changed(answer: Affected, path: str, name: Callable[[str], str]) -> str:
    """Empty for a unit that was not compared."""
    if (changes := answer.changes.get(path)) is None:
        return ""
    return some([change.worded(name(change.name)) for change in changes], _SHOWN) or _SAME


def _markdown(answer: Affected) -> str:
    sections = [markdown.Section(["## Affected units", "", markdown.escape(_summary(answer))])]
    sure, guessed = _apart(answer)
    groups: dict[str, list[str]] = {}
    for path in sure:
        groups.setdefault(_group(answer, path), []).append(path)
    # What may be lost comes first, so that it is the last to be cut.
    sections += map(_listed, _losses(answer))
    rows = []
    for what in sorted(groups, key=lambda what: what == _SAME):
        rows += [(what if x == groups[what][0] else "", *_cells(answer, x)) for x in groups[what]]
    if rows:
        columns = ("What changed", "Unit", "Why")
        sections.append(markdown.table(columns, rows, noun="unit", title="By what changed"))
    if guessed:
        cells = (_cells(answer, path) for path in guessed)
        table = markdown.table(("Unit", "Why"), cells, noun="unit", title="On a guess")
        sections.append(
            table._replace(foot=["", markdown.escape(f"To settle it: {SETTLE_A_GUESS}.")])
        )
    sections += map(_listed, _rewired(answer))
    for title, commands in _scripts(answer):
        head = [f"### {title}", "", "`tgdag affected --why` prints these too.", ""]
        sections.append(markdown.Section(head, [markdown.fenced(commands, "sh")], "script"))
    if answer.findings:
        sections.append(markdown.findings_table(answer.findings))
    return markdown.render_document(sections)


def _listed(part: _Part) -> markdown.Section:
    title, items, _ = part
    return markdown.Section([f"### {title}", ""], [f"- {markdown.code(x)}" for x in items], "line")


def _group(answer: Affected, path: str) -> str:
    kind = answer.units[path][0].kind
    others = {"dependent": "something that it depends on", "order": "nothing: it keeps the order"}
    return _what_changed(answer, path, markdown.code) or others.get(kind, "a file that it uses")


def _cells(answer: Affected, path: str) -> tuple[str, str]:
    reasons = answer.units[path]
    coded = [markdown.code(str(reason)) for reason in reasons[:_SHOWN]]
    return markdown.code(path), "<br>".join([*coded, *_more(reasons)])


def affected_data(answer: Affected) -> dict[str, object]:
    return {
        "base": answer.base,
        "merge_base": answer.merge_base,
        "changed_files": answer.changed_files,
        "units": [_unit(answer, path) for path in answer.units],
        "guessed": list(answer.guessed),
        "spared": list(answer.spared),
        "removed": list(answer.removed),
        "moved": [{"from": old, "to": new} for old, new in answer.moved.items()],
        "states_moved": [
            {"unit": move.unit, "from": move.old, "to": move.new, "certain": move.certain}
            for move in answer.states_moved
        ],
        "migrate_commands": list(answer.migrate_commands),
        "destroy_commands": list(answer.destroy_commands),
        "edges_added": _edges(answer.edges_added),
        "edges_removed": _edges(answer.edges_removed),
        "findings": findings_data(answer.findings),
    }


def _unit(answer: Affected, path: str) -> dict[str, object]:
    reasons, changes = answer.units[path], answer.changes.get(path)
    return {
        "path": path,
        "reasons": [*map(str, reasons)],
        "causes": [*map(_cause, reasons)],
        "changes": None if changes is None else [change._asdict() for change in changes],
    }


def _summary(answer: Affected) -> str:
    since = f" since {answer.base} ({answer.merge_base[:7]})" if answer.merge_base else ""
    same = sum(not changes for changes in answer.changes.values())
    among = _counts({"on a guess": len(answer.guessed), f"with {_SAME}": same})
    states = len(answer.states_moved)
    others = _counts(
        {
            f"left out with {_SAME}": len(answer.spared),
            "moved": len(answer.moved),
            "removed": len(_removed(answer)),
            "state in a new place" if states == 1 else "states in new places": states,
        }
    )
    return (
        f"{counted(answer.changed_files, 'file')} changed{since}:"
        f" {len(answer.units):,} of {counted(answer.selected, 'unit')} affected"
        f"{among and f' ({among})'}{others and f', {others}'}."
    )


def _counts(numbers: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {words}" for words, number in numbers.items() if number)


def _removed(answer: Affected) -> list[str]:
    return [path for path in answer.removed if path not in answer.moved]


def remarks(answer: Affected, *, bare: bool) -> Iterator[str]:
    """For stderr. A `bare` list has no place for removed units."""
    if not (answer.changed_files or answer.merge_base):
        yield "The list of changed files is empty."
    if answer.absent_files:
        yield f"Not there, so taken as deleted: {some(answer.absent_files)}"
    if bare and answer.guessed:
        yield f"Listed on a guess: {some(answer.guessed)}"
    if bare and answer.moved:
        yield f"Moved: {some([' -> '.join(pair) for pair in answer.moved.items()])}"
    if bare and (removed := _removed(answer)):
        yield f"Removed, and not listed: {some(removed)}"
    if bare and len(answer.destroy_commands) > _MOST_COMMANDS:
        yield "--why gives the commands that destroy them."
    elif bare and answer.destroy_commands:
        yield from (f"{_DESTROY}:", *as_script(answer.destroy_commands, "  "))


def _scripts(answer: Affected) -> list[tuple[str, Sequence[str]]]:
    scripts = ((_MIGRATE, answer.migrate_commands), (_DESTROY, answer.destroy_commands))
    return [(title, as_script(commands)) for title, commands in scripts if commands]


def _losses(answer: Affected) -> Iterator[_Part]:
    if answer.states_moved:
        moves = [
            f"{x.unit}: {x.old} -> {x.new}{'' if x.certain else ' (perhaps)'}"
            for x in answer.states_moved
        ]
        yield "State moves, so an apply would create everything again", moves, "red"
    if answer.moved:
        yield "Moved", [" -> ".join(pair) for pair in answer.moved.items()], "yellow"
    if removed := _removed(answer):
        yield "Removed, in destroy order", removed, "red"


def _rewired(answer: Affected) -> Iterator[_Part]:
    if answer.edges_added:
        yield "Edges added", [" -> ".join(edge) for edge in answer.edges_added], "green"
    if answer.edges_removed:
        yield "Edges removed", [" -> ".join(edge) for edge in answer.edges_removed], "red"


def _more(reasons: Sequence[Reason]) -> list[str]:
    at_least = "at least " if len(reasons) == MOST_REASONS else ""
    return [f"and {at_least}{len(reasons) - _SHOWN} more"] if len(reasons) > _SHOWN else []


def _cause(reason: Reason) -> dict[str, object]:
    chain = [{"file": place.file, "line": place.line or None} for place in reason.chain]
    return {"kind": reason.kind, "path": reason.subject, "via": reason.via, "chain": chain}


def _edges(edges: Iterable[Pair]) -> list[dict[str, str]]:
    return [{"dependent": dependent, "dependency": dependency} for dependent, dependency in edges]
