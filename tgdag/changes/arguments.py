"""The files that a unit hands to other programs: var files, and the scripts of hooks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from tgdag import paths
from tgdag.diagnostics import Location
from tgdag.discovery.config_file import Bound
from tgdag.discovery.model import Read
from tgdag.discovery.unit import Unit
from tgdag.hcl.values import Unknown, Value

VAR_FILE = "var file"

_Kind = Literal["content", "presence"]
_FILE_FLAG = re.compile(r"--?(var-file|backend-config)(?:=(.*))?", re.DOTALL)
_SHELL_WORD = re.compile(r"""[^\s"';&|()<>=]+""")


def argument_reads(unit: Unit) -> Iterator[Read]:
    for file, terraform in unit.config.blocks("terraform"):
        for block in terraform.body.blocks:
            for name, attribute in block.body.attributes.items():
                bound = Bound(file, attribute)
                if name == "required_var_files":
                    yield from _reads(unit, bound, VAR_FILE, _elements(bound))
                elif name == "optional_var_files":
                    yield from _reads(unit, bound, f"optional {VAR_FILE}", _elements(bound))
                elif name == "arguments":
                    yield from _reads(unit, bound, "argument", list(_flagged_files(bound)))
                elif name == "execute":
                    yield from _scripts(unit, bound, file.bind(block.body, "working_dir"))


def chain_of(bound: Bound) -> tuple[Location, ...]:
    """Its line, and that of the include block that brings it in."""
    inclusion = bound.file.included_by
    return (bound.location, inclusion.location) if inclusion else (bound.location,)


def _elements(bound: Bound) -> list[Value]:
    value = bound.value
    return value if isinstance(value, list) else [value]


def _flagged_files(arguments: Bound) -> Iterator[Value]:
    words = iter(_elements(arguments))
    # An unknown `-var=${...}` names no file; an unknown list or local value might.
    doubtful = "-var-file" in arguments.attribute.text or "-var" not in arguments.attribute.text
    for word in words:
        if isinstance(word, Unknown) and doubtful:
            yield word
        elif isinstance(word, str) and (flag := _FILE_FLAG.fullmatch(word)):
            value = next(words, None) if flag[2] is None else flag[2]
            if flag[1] == "var-file" or not (isinstance(value, str) and "=" in value):
                yield value


def _bases(unit: Unit) -> list[str]:
    """The tool runs in a copy of the module, with the unit's files laid over it."""
    return list(dict.fromkeys([unit.directory, unit.module_directory or unit.directory]))


def _reads(unit: Unit, bound: Bound, function: str, names: list[Value]) -> Iterator[Read]:
    for name in names:
        if isinstance(name, Unknown):
            yield Read("unknown", "", function, chain_of(bound))
        elif isinstance(name, str) and name:
            places = [paths.join(base, name) for base in _bases(unit)]
            present = list(filter(unit.tree.files.kind, places))
            for place in places:
                kind: _Kind = "content" if place in (present or places) else "presence"
                yield Read(kind, place, function, chain_of(bound))


def _scripts(unit: Unit, execute: Bound, working_dir: Bound | None) -> Iterator[Read]:
    """Any word of a hook's command that is a file, or was one."""
    bases = _bases(unit)
    if working_dir and isinstance(directory := working_dir.value, str):
        bases = [paths.join(base, directory) for base in bases]
    arguments = [word for word in _elements(execute) if isinstance(word, str)]
    words = [part for word in arguments for part in (word, *_SHELL_WORD.findall(word))]
    for path in dict.fromkeys(paths.join(base, word) for base in bases for word in words):
        if unit.tree.files.kind(path) == "file":
            yield Read("content", path, "hook", chain_of(execute))
        elif not any(paths.is_within(path, watched) for watched in _bases(unit)):
            yield Read("presence", path, "hook", chain_of(execute))
