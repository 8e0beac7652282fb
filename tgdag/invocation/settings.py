"""`tgdag.toml`: where it is, and the defaults that it and its profiles hold."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tgdag.base import limits, paths, textio
from tgdag.base.boundary import Boundary, refuse_links_out
from tgdag.base.diagnostics import InputError, Location, advise
from tgdag.base.files import Disk
from tgdag.invocation.options import TABLE, Invocation

if TYPE_CHECKING:
    from tgdag.base.toml_file import TomlFile

FILE_NAME = "tgdag.toml"
_VERSION = 1
_SECTIONS = ("affected", "ci", "lint", "profiles", "resource_times", "tasks", "version")
"""Besides the options. Each command reads its own section."""
LINT_KEYS = ("boundaries", "fail_on", "ignore_paths", "severity", "supplied_variables")
_KEYS = [name for name, row in TABLE.items() if row.stored]
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "switch": ((bool,), "true or false"),
    "text": ((str,), "a string"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "list": ((list, str), "a list of strings"),
    "pairs": ((dict,), "a table of strings"),
    "table": ((dict,), "a table"),
}


def find_settings(given: Mapping[str, Any]) -> TomlFile | None:
    """The nearest at or above the working directory that was `given`, else the current one."""
    start, named = paths.absolute(given.get("working_dir", ".")), given.get("settings_file")
    nearest = (paths.child(directory, FILE_NAME) for directory in paths.ancestors(start))
    path = named or next(filter(os.path.isfile, nearest), None)
    if path is None:
        return None
    if given.get("untrusted"):
        refuse_links_out(path)
    return _opened(path, named or paths.relative(path, start), Boundary(start))


def settings_on(disk: Disk, invocation: Invocation) -> TomlFile | None:
    """The same file at another revision; if there is none today, the nearest that was there."""
    start, today = paths.absolute(invocation.working_dir), invocation.settings
    nearest = [paths.child(directory, FILE_NAME) for directory in paths.ancestors(start)]
    path = next((x for x in ([today.path] if today else nearest) if disk.kind(x) == "file"), None)
    if path is None or not Boundary(start, invocation.untrusted).may_read(disk.resolve(path)):
        return None
    name = paths.relative(path, start)
    text = textio.decode(disk.read(path, limits.FILE_SIZE.maximum), name)
    return _opened(path, name, Boundary(start), text)


def _opened(path: str, name: str, boundary: Boundary, text: str | None = None) -> TomlFile:
    from tgdag.base.toml_file import TomlFile

    file = TomlFile(path, name, boundary.holds(paths.absolute(path)), text)
    if misplaced := next((key for key in file.document if key in LINT_KEYS), None):
        place = file.place(misplaced)
        raise InputError(f"unknown key {misplaced}", place, help="it belongs under [lint]")
    if "after" in file.document:
        help = "it belongs under [profiles.NAME] or [tasks.NAME]"
        raise InputError("unknown key after", file.place("after"), help=help)
    if file.document.get("version", _VERSION) != _VERSION:
        message = f"this tgdag reads version {_VERSION} of {FILE_NAME}"
        newer = type(file.document["version"]) is int
        help = "upgrade tgdag" if newer else f"write version = {_VERSION}, with no quotes"
        raise InputError(message, file.place("version"), help=help)
    file.table(file.document, "", [*_KEYS, *_SECTIONS])
    return file


def profile_names(file: TomlFile | None) -> list[str]:
    return list(file.table(file.document.get("profiles", {}), "profiles", None)) if file else []


def defaults(file: TomlFile | None, profile: str | None, untrusted: bool) -> list[dict[str, Any]]:
    """The options of the top level, and those of the profile."""
    names = profile_names(file)
    if profile is not None and profile not in names:
        if file is None:
            raise InputError(f"there is no {FILE_NAME} here or above, so no profile {profile}")
        help = advise(profile, names) if names else f"add a table [profiles.{profile}]"
        raise InputError(f"there is no profile {profile}", Location(file.name), help=help)
    if file is None:
        return [{}, {}]
    tables = {name: file.table(file.document["profiles"][name], name, _KEYS) for name in names}
    affected = file.table(file.document.get("affected", {}), "affected", None)
    top = {key: affected[key] for key in ("effective",) if key in affected} | file.document
    chosen = [("", top), (profile or "", tables[profile] if profile else {})]
    return [
        {key: _value(file, owner, key, table[key], untrusted) for key in _KEYS if key in table}
        for owner, table in chosen
    ]


def _value(file: TomlFile, owner: str, key: str, value: Any, untrusted: bool) -> Any:
    row = TABLE[key]
    types, expected = _TYPES[row.kind]
    fits = type(value) in types
    if fits and row.kind == "list":
        value = (value,) if isinstance(value, str) else tuple(value)
        fits = all(isinstance(item, str) for item in value)
    elif fits and row.kind == "pairs":
        fits = all(isinstance(item, str | int) for item in value.values())
        value = {name: _text(item) for name, item in value.items()}
    if not fits:
        raise InputError(f"{key} must be {expected}", file.place(key, after=owner))

    def located(written: str) -> str:
        if "\0" in written:
            raise InputError(f"{key} holds a NUL character", file.place(key, after=owner))
        if key == "source" and ("://" in written or "::" in written):
            return written
        path = paths.absolute(os.path.join(file.directory, written))
        # The file is part of the change, so it may lend the tree nothing from outside.
        if untrusted and not Boundary(file.directory).holds(path):
            message = f"{key} leads out of the repository, where --untrusted reads nothing"
            raise InputError(message, file.place(key, after=owner), help=f"pass {row.flag}")
        return path if row.path == "from the tree" else paths.relative(path, paths.absolute("."))

    value = located(value) if row.path == "from the tree" else row.with_paths(value, located)
    # Before the first run there is nothing on record.
    return tuple(filter(os.path.exists, value)) if key == "durations" else value


def _text(value: str | int) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
