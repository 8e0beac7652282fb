"""The files that a unit hands to other programs: var files, and the scripts of hooks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import InputError
from tgdag.base.files import Files
from tgdag.config.config import Bound, ConfigFile
from tgdag.config.model import Read
from tgdag.hcl import nodes
from tgdag.hcl.outline import Block
from tgdag.hcl.values import Unknown, Value

VAR_FILE = "var file"

_Kind = Literal["content", "presence"]
_FILE_FLAG = re.compile(r"--?(var-file|backend-config)(?:=(.*))?", re.DOTALL)
_NO_FILE = re.compile(r"(?!--?(?:var-file=|backend-config=[^=]*$))[^=]*=")
_CLI_ARGS = "TF_CLI_ARGS"
_QUOTED_WORD = re.compile(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""")
_SHELL_WORD = re.compile(r"""[^\s"';&|()<>=]+""")


class Places(NamedTuple):
    """The tool runs in a copy of the module, with the unit's files laid over it."""

    files: Files
    bases: list[str]


def argument_reads(blocks: Iterable[tuple[ConfigFile, Block]], places: Places) -> Iterator[Read]:
    for file, block in blocks:
        for name, attribute in block.body.attributes.items():
            bound = Bound(file, attribute)
            if name == "required_var_files":
                yield from _reads(places, bound, VAR_FILE, _elements(bound))
            elif name == "optional_var_files":
                yield from _reads(places, bound, f"optional {VAR_FILE}", _elements(bound))
            elif name == "arguments":
                yield from _reads(places, bound, "argument", _flagged_files(_arguments(bound)))
            elif name == "env_vars":
                yield from _reads(places, bound, "argument", _flagged_files(_cli_args(bound)))
            elif name == "execute":
                yield from _scripts(places, bound, file.bind(block.body, "working_dir"))


def _elements(bound: Bound) -> list[Value]:
    value = bound.value
    return value if isinstance(value, list) else [value]


def _arguments(arguments: Bound) -> list[Value]:
    """An unknown word whose start tells what it is, as in `-var=${...}`, is cut to that start."""
    words = _elements(arguments)
    if not any(isinstance(word, Unknown) for word in words):
        return words
    try:
        written = _written_words(arguments.attribute.expression)
    except InputError:
        return words
    if len(written) == len(words):
        pairs = zip(words, written, strict=True)
        return [(isinstance(word, Unknown) and _start(node)) or word for word, node in pairs]
    if all(_start(node) or isinstance(node, nodes.Literal) for node in written):
        return [node.value for node in written if isinstance(node, nodes.Literal)]
    return words


def _written_words(node: nodes.Node) -> list[nodes.Node]:
    if isinstance(node, nodes.Call) and node.name == "concat":
        return [word for part in node.arguments for word in _written_words(part)]
    if isinstance(node, nodes.For):
        return [node.value]
    return list(node.items) if isinstance(node, nodes.Tuple) else [node]


def _start(node: nodes.Node) -> str | None:
    first = node.parts[0] if isinstance(node, nodes.Template) and node.parts else None
    if not (isinstance(first, nodes.Literal) and isinstance(first.value, str)):
        return None
    return first.value if _NO_FILE.match(first.value) else None


def _cli_args(variables: Bound) -> list[Value]:
    """The tool takes further arguments from `TF_CLI_ARGS` and `TF_CLI_ARGS_plan`."""
    value = variables.value
    if not isinstance(value, dict):
        return [value] if _CLI_ARGS in variables.attribute.text else []
    words: list[Value] = []
    for name, line in value.items():
        if name.startswith(_CLI_ARGS):
            quoted = _QUOTED_WORD.findall(line) if isinstance(line, str) else None
            words += [line] if quoted is None else [re.sub("[\"']", "", word) for word in quoted]
    return words


def _flagged_files(arguments: Iterable[Value]) -> Iterator[Value]:
    words = iter(arguments)
    for word in words:
        if isinstance(word, Unknown):
            yield word
        elif word in ("-var", "--var"):
            next(words, None)
        elif isinstance(word, str) and (flag := _FILE_FLAG.fullmatch(word)):
            value = next(words, None) if flag[2] is None else flag[2]
            if flag[1] == "var-file" or not (isinstance(value, str) and "=" in value):
                yield value


def _reads(places: Places, bound: Bound, function: str, names: Iterable[Value]) -> Iterator[Read]:
    for name in names:
        if isinstance(name, Unknown):
            yield Read("unknown", "", function, bound.chain)
        elif isinstance(name, str) and name:
            found = [paths.join(base, name) for base in places.bases]
            present = list(filter(places.files.kind, found))
            for place in found:
                kind: _Kind = "content" if place in (present or found) else "presence"
                yield Read(kind, place, function, bound.chain)


def _scripts(places: Places, execute: Bound, working_dir: Bound | None) -> Iterator[Read]:
    """Any word of a hook's command that is a file, or was one."""
    bases = places.bases
    if working_dir and isinstance(directory := working_dir.value, str):
        bases = [paths.join(base, directory) for base in bases]
    arguments = [word for word in _elements(execute) if isinstance(word, str)]
    words = [part for word in arguments for part in (word, *_SHELL_WORD.findall(word))]
    for path in dict.fromkeys(paths.join(base, word) for base in bases for word in words):
        if places.files.kind(path) == "file":
            yield Read("content", path, "hook", execute.chain)
        elif not any(paths.is_within(path, watched) for watched in places.bases):
            yield Read("presence", path, "hook", execute.chain)
