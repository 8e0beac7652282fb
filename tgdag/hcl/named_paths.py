"""The paths among the words of a command, or in a value that is handed to another program."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tgdag.base import paths
from tgdag.base.files import Files
from tgdag.hcl.partial_paths import ANY, NAME, Place, place_of, spelled, with_holes
from tgdag.hcl.unknowns import TEMPLATE, Pieces, pieces, terms
from tgdag.hcl.values import Lazy, Unknown, Value

_TOP = "\2"
"""Stands for the top of the repository while a text is cut into words, as it may hold spaces."""
_OUTPUT = "\3"
_OUTPUT_WORD = re.compile(rf"""(?<![^\s"'=]){_OUTPUT}[^\s"';&|]*""")
_WORD = re.compile(r"""[^\s"'`;&|()<>=,:@\[\]{}]+""")
_QUOTED = re.compile(r"""(?=["']([^"'\n]*/[^"'\n]*)["'])""")
_URL = re.compile(r"""\b(?!file:)[a-z][\w+]*://[^\s"']*""")
_SUBSTITUTION = re.compile(r"\$\([^()]*\)|`[^`]*`|\$\{[^}]*\}|\$\w+")
_NAMES_A_DIRECTORY = re.compile(rf"/[^/{ANY}{NAME}]*\w[^/{ANY}{NAME}]*(?:/|\Z)").search
_KEEP_THEIR_OPERANDS = {
    *(TEMPLATE, "%{for}", "...", "for", "{}", "compact", "concat", "deep_merge", "distinct"),
    *("flatten", "format", "formatlist", "join", "jsonencode", "merge", "replace", "split"),
    *("tolist", "tomap", "toset", "values", "yamlencode"),
}
_SHOWS_THE_TOP = re.compile(r"(?:\$\(|`)\s*git rev-parse --show-toplevel\s*[)`]")
_CHANGES_TO_UNKNOWN = re.compile(rf"""\b(?:cd|pushd) +["']?[{ANY}{NAME}]""").search
_MOST_STARTS = 8
_GIVE_DIRECTORIES = ("get_env", "run_cmd")


def handed(value: Value | Lazy, bases: Sequence[str], top: str) -> Iterator[Place]:
    """The texts in `value`, and their words, that begin in `top` or climb with `../`.

    Any other relative path is in one of the `bases`, where it starts.
    """
    for text in _texts(value):
        if top in text or ".." in text or text[0] == ANY:
            for word in _words(text, top):
                climbs = "../" in f"{word}/" and (word == text or word.strip("./"))
                if climbs or word.startswith(top) or (word == text and word[0] == ANY):
                    yield from _places(word, bases, top)


def in_command(command: Value, bases: Sequence[str], top: str, files: Files) -> Iterator[Place]:
    """Every word. The command may change to a directory that it names, so later words start there
    too. One above the `bases` is taken to be named only for that."""
    starts = dict.fromkeys(bases)
    for text in (_SHOWS_THE_TOP.sub(lambda _: top, each) for each in _texts(command)):
        inner = [found.strip("$`()") for found in _SUBSTITUTION.findall(text) if " " in found]
        line = with_holes(_SUBSTITUTION.sub(ANY, text))
        if _CHANGES_TO_UNKNOWN(line):
            starts[top] = None
        for word in (x for each in (text, line, *inner) for x in _words(each, top)):
            for place in _places(word, list(starts), top):
                if place.kind != "content":
                    yield from [place] * bool(word.strip(f"{ANY}{NAME}/."))
                    continue
                if not any(paths.is_within(base, place.path) for base in bases):
                    yield place
                if len(starts) < _MOST_STARTS and files.kind(place.path) == "dir":
                    starts[place.path] = None


def _words(text: str, top: str) -> Iterator[str]:
    """The text itself, and each word or quoted path in it."""
    short = _URL.sub(" ", text).replace("file://", " ").replace(top, _TOP)
    whole = [] if "\n" in text or "://" in text else [short]
    for word in dict.fromkeys([*whole, *_QUOTED.findall(short), *_WORD.findall(short)]):
        yield word.replace(_TOP, top)


def _places(word: str, bases: Sequence[str], top: str) -> Iterator[Place]:
    for place in dict.fromkeys(place_of(word, base, whole=True) for base in bases):
        if (
            _NAMES_A_DIRECTORY(word)
            if place.kind == "unknown"
            else paths.is_within(place.path, top)
        ):
            yield place


def _without_output(parts: Pieces) -> str:
    """A word that starts with an output is an id or an address, as `"${arn}/logs"` is."""

    def piece(part: str | Unknown) -> str:
        if isinstance(part, str) or any(x.operator in _GIVE_DIRECTORIES for x in terms(part)):
            return spelled(part)
        return _OUTPUT

    return _OUTPUT_WORD.sub(" ", "".join(map(piece, parts))).replace(_OUTPUT, ANY)


def _texts(value: Value | Lazy) -> Iterator[str]:
    """The strings in a value, in order; of an unknown, what it could be and what it is made of."""
    pending, seen = [value], set()
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            if item:
                yield item
        elif isinstance(item, (list, dict, Unknown)) and id(item) not in seen:
            seen.add(id(item))
            if not isinstance(item, Unknown):
                pending += reversed(item.values() if isinstance(item, dict) else item)
            elif item.arms:
                pending += item.arms
            elif len(parts := pieces(item)) > 1:
                pending += (part for part in parts if isinstance(part, Unknown))
                yield _without_output(parts)
            elif item.term and item.term.operator in _KEEP_THEIR_OPERANDS:
                pending += reversed(item.term.operands)
