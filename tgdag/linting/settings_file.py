"""Finds and reads `tgdag.toml`."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection
from typing import Any, get_args

from tgdag.base import limits, paths, textio
from tgdag.base.boundary import Boundary as Repository
from tgdag.base.boundary import refuse_links_out
from tgdag.base.diagnostics import InputError, Location, suggest
from tgdag.base.globs import GlobError
from tgdag.linting.catalog import RULES
from tgdag.linting.patterns import Patterns
from tgdag.linting.settings import Boundary, FailOn, Level, Settings

FILE_NAME = "tgdag.toml"

_LINT_KEYS = ("boundaries", "fail_on", "ignore_paths", "severity")
_BOUNDARY_KEYS = ("except", "from", "reason", "to")
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")


def find_settings(working_dir: str, boundary: Repository) -> Settings:
    """From the nearest `tgdag.toml` at or above the absolute `working_dir`, else the defaults."""
    for directory in paths.ancestors(working_dir):
        if os.path.isfile(file := paths.child(directory, FILE_NAME)):
            return read_settings(file, paths.relative(file, working_dir), boundary)
    return Settings()


def read_settings(path: str, name: str, boundary: Repository) -> Settings:
    """`name` is how messages call the file."""
    if boundary.untrusted:
        refuse_links_out(path)
    text = textio.read_text(path, limits.FILE_SIZE)
    try:
        return _Reader(name, text, paths.absolute(os.path.dirname(path))).settings()
    except InputError as error:
        if error.location and not boundary.holds(paths.absolute(path)):
            raise InputError(error.message, error.location.bare, help=error.help) from None
        raise


class _Reader:
    def __init__(self, name: str, text: str, base: str) -> None:
        self._name = name
        self._text = text
        self._base = base

    def settings(self) -> Settings:
        document = self._parsed()
        if misplaced := next((key for key in document if key in _LINT_KEYS), None):
            place = self._place(misplaced)
            raise InputError(f"unknown key {misplaced}", place, help="it belongs under [lint]")
        lint = self._table(self._table(document, "", ["lint"]).get("lint", {}), "lint", _LINT_KEYS)
        severities = self._table(lint.get("severity", {}), "severity", RULES)
        return Settings(
            severities={rule: self._choice(severities, rule, Level) for rule in severities},
            ignored_paths=self._patterns(lint, "ignore_paths"),
            boundaries=self._boundaries(lint.get("boundaries", [])),
            fail_on=self._choice(lint, "fail_on", FailOn) if "fail_on" in lint else "error",
        )

    def _parsed(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self._text)
        except RecursionError:
            raise limits.NESTING.error(Location(self._name)) from None
        except ValueError as error:
            cause = _TOML_PLACE.sub("", str(error))
            found = _TOML_PLACE.search(str(error))
            line, column = map(int, found.groups("0")) if found else (0, 0)
            place = Location(self._name, line, column)
            raise InputError(f"not valid TOML: {cause[:1].lower()}{cause[1:]}", place) from None

    def _boundaries(self, tables: object) -> tuple[Boundary, ...]:
        if not isinstance(tables, list):
            advice = "begin each one with [[lint.boundaries]]"
            raise InputError("boundaries must be a list", self._place("boundaries"), help=advice)
        return tuple(self._boundary(table, index) for index, table in enumerate(tables))

    def _boundary(self, value: object, index: int) -> Boundary:
        table = self._table(value, "boundaries", _BOUNDARY_KEYS)
        place = self._place("boundaries", index)
        if not (table.get("from") and table.get("to")):
            raise InputError("a boundary needs both from and to", place)
        if not isinstance(reason := table.get("reason"), str | None):
            raise InputError("a boundary's reason must be a string", place)
        sources, targets, exceptions = (self._patterns(table, k) for k in ("from", "to", "except"))
        return Boundary(sources, targets, exceptions, reason, place)

    def _table(self, value: object, name: str, keys: Collection[str]) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise InputError(f"{name} must be a table", self._place(name))
        for key in value:
            if key not in keys:
                raise InputError(f"unknown key {key}", self._place(key), help=advise(key, keys))
        return value

    def _choice(self, table: dict[str, Any], key: str, kind: object) -> Any:
        choices = get_args(kind)
        if table[key] not in choices:
            message = f"{key} must be one of {', '.join(choices)}"
            raise InputError(message, self._place(key), help=suggest(str(table[key]), choices))
        return table[key]

    def _patterns(self, table: dict[str, Any], key: str) -> Patterns:
        value = table.get(key, [])
        texts = value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) and text for text in texts):
            raise InputError(f"{key} must be a path pattern or a list of them", self._place(key))
        if any(text.startswith("!") or "\\" in text for text in texts):
            message = f"a pattern of {key} begins with ! or holds a backslash"
            raise InputError(message, self._place(key), help="list what is to match, using /")
        try:
            return Patterns(texts, self._base)
        except GlobError as error:
            raise InputError(f"in a pattern of {key}, {error}", self._place(key)) from None

    def _place(self, key: str, occurrence: int = 0) -> Location:
        """tomllib keeps no positions, so the key is looked for in the text."""
        pattern = re.compile(rf"""(?<![\w-]){re.escape(key)}["']?\s*[=\].]""")
        places = [
            Location(self._name, number, found.start() + 1, found.start() + 1 + len(key), line)
            for number, line in enumerate(self._text.split("\n"), 1)
            if (found := pattern.search(line.partition("#")[0]))
        ]
        return places[min(occurrence, len(places) - 1)] if places else Location(self._name)


def advise(word: str, known: Collection[str]) -> str:
    return suggest(word, known) or f"choose from {', '.join(known)}"
