"""The shell commands of a job, in which a unit's path is only ever text."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import groupby

from tgdag.base.diagnostics import InputError, suggest
from tgdag.graph.exact_filter import filter_to_run
from tgdag.pipelines.jobs import slug

PLACEHOLDERS = ("unit", "filter", "id", "dir", "command")

_LOOP_FROM = 20
"""So many units get a loop, which keeps a large tree's pipeline within the systems' size limits."""
_PLACEHOLDER = r"(?<!\$)\{(?P<name>[A-Za-z_]+)\}"
_TOKEN = re.compile(rf"{_PLACEHOLDER}|\$\(|\$\{{|\$'|<<<|<<|(?<![^\s;])#|.", re.DOTALL)
_CLOSERS = {"'": "'", '"': '"', "$(": ")", "(": ")", "${": "}", "`": "`", "$'": "'", "#": "\n"}
_UNQUOTABLE = {"`": "backticks", "<<": "a here-document", "$'": "$'...'", "${": "${...}"}


def default_command(directory: str, flags: Sequence[str] = ()) -> str:
    """Without `--no-filters-file`, every job would also run what `.terragrunt-filters` selects."""
    where = "" if directory == "." else " --working-dir {dir}"
    extra = "".join(f" {_literal(flag)}" for flag in flags)
    return (
        "terragrunt run --all --filter {filter} --no-filters-file --non-interactive"
        f"{where}{extra} -- {{command}}"
    )


def _literal(word: str) -> str:
    """`word` for a template: quoted, and with nothing that looks like a placeholder."""
    return shlex.quote(word).replace("{", "{''")


class Script:
    """Fills a command template in for the units of a job."""

    def __init__(self, template: str, directory: str, command: Sequence[str]) -> None:
        self._template = template.strip()
        self._parts = _parse(self._template)
        self._names = {name for _, name, _ in self._parts}
        if self._names.isdisjoint(("unit", "filter", "id")):
            raise InputError(
                "the command does not name its unit, so every job would do the same",
                help="use {filter}, as in: terragrunt run --all --filter {filter} -- {command}",
            )
        self._fixed = {"dir": shlex.quote(directory), "command": shlex.join(command)}

    def lines(self, units: Sequence[str]) -> list[str]:
        """Commands for a POSIX shell that stops at the first failure."""
        if len(units) == 1:
            return [self._for_unit(units[0])]
        lines = []
        for plain, run in groupby(units, self._fits_loop):
            group = list(run)
            if plain and len(group) >= _LOOP_FROM:
                body = self._filled({"unit": '"$unit"', "filter": '"{./$unit}"'})
                lines.append(f"for unit in {shlex.join(group)}; do\n{self._apart(body)}\ndone")
            else:
                lines += [self._apart(self._for_unit(unit)) for unit in group]
        return lines

    def _fits_loop(self, unit: str) -> bool:
        plain = filter_to_run(unit) == f"{{./{unit}}}" and not unit.startswith("-")
        return plain and "id" not in self._names

    def _for_unit(self, unit: str) -> str:
        path = f"./{unit}" if unit.startswith("-") else unit
        values = {"unit": path, "filter": filter_to_run(unit), "id": slug(unit)}
        return self._filled({name: shlex.quote(value) for name, value in values.items()})

    def _filled(self, words: Mapping[str, str]) -> str:
        words = {**self._fixed, **words}
        return "".join(
            f"{text}{quote}{words[name]}{quote}" if name else text
            for text, name, quote in self._parts
        )

    def _apart(self, command: str) -> str:
        """In a subshell, a `cd` does not reach the next unit, and a failed `a && b` counts."""
        if re.search(r"[#\n]", self._template):
            return f"(\n{command}\n)"
        return f"( {command} )" if re.search(r"[;&|]", self._template) else command


def _parse(template: str) -> list[tuple[str, str | None, str]]:
    """Runs of text, each with the placeholder that follows it and the quote that is open there."""
    parts: list[tuple[str, str | None, str]] = []
    opened: list[str] = []
    start, escaped = 0, False
    for token in _TOKEN.finditer(template):
        inside = opened[-1] if opened else ""
        if escaped or (token[0] == "\\" and inside not in ("'", "#")):
            escaped = not escaped
        elif token["name"]:
            _check(token["name"], opened)
            quote = inside if inside in ("'", '"') else ""
            parts.append((template[start : token.start()], token["name"], quote))
            start = token.end()
        elif token[0][-1] == _CLOSERS.get(inside):
            opened.pop()
        elif _opens(token[0], inside):
            opened.append(token[0])
    if "<<" not in opened and opened not in ([], ["#"]):
        raise InputError(f"the command has a {opened[-1]} that is never closed")
    return [*parts, (template[start:], None, "")]


def _opens(token: str, inside: str) -> bool:
    if inside in ("'", "$'", "#", "<<", "`"):
        return False
    if inside == '"':
        return token in ("$(", "${", "`")
    return token in _CLOSERS or token == "<<"


def _check(name: str, opened: Sequence[str]) -> None:
    if name not in PLACEHOLDERS:
        known = [f"{{{placeholder}}}" for placeholder in PLACEHOLDERS]
        raise InputError(
            f"the command has an unknown placeholder, {{{name}}}",
            help=suggest(f"{{{name.lower()}}}", known) or f"use {', '.join(known)}",
        )
    for opener in opened:
        if opener in _UNQUOTABLE:
            raise InputError(
                f"{{{name}}} cannot be quoted safely in or after {_UNQUOTABLE[opener]}",
                help=f"set a variable first, as in: value={{{name}}}; ...",
            )
