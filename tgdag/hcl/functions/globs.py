"""The globs of `fileset`: `*`, `?`, `[a-z]`, `[^a]`, `{a,b}`, `\\` and a whole segment of `**`.

As in `fnmatch`, the text between two wildcards is matched at its first place and never tried
again. That loses no match, and keeps a pattern with many wildcards from backtracking.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import groupby

from tgdag.base import limits
from tgdag.hcl.functions.declaration import Misuse

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\]|(?!))*+\]?|.", re.DOTALL)
_MEMBER = r"(\\.|[^\\\]-])(?:-(\\.|[^\\\]-]))?"


def split_fixed(pattern: str) -> tuple[str, str]:
    """The directory that all matches are below, and the pattern from there."""
    plain = re.split(r"[*?\[{\\]", pattern, maxsplit=1)[0]
    cut = plain.rfind("/") + 1
    return plain[: cut - 1 or 1] if cut else ".", pattern[cut:]


@lru_cache(maxsize=256)
def compile(pattern: str) -> Callable[[str], bool]:
    """A test of `/`-separated paths. Raises `Misuse` for a malformed pattern."""
    limits.PATTERN_SIZE.check(len(pattern))
    choices, _ = _choices(iter(_TOKEN.findall(pattern)), depth=0)
    return partial(_matches, re.compile("|".join(map(_path_expression, choices))))


def _matches(expression: re.Pattern[str], path: str) -> bool:
    return expression.fullmatch(f"{path}/") is not None


def _choices(tokens: Iterator[str], depth: int) -> tuple[list[list[str]], str]:
    """Each way to fill in the braces, up to the `,` or `}` that is returned too."""
    limits.NESTING.check(depth)
    choices: list[list[str]] = [[]]
    size = 0
    for token in tokens:
        if depth and token in ",}":
            return choices, token
        options = _options(tokens, depth + 1) if token == "{" else [[token]]
        size = size * len(options) + sum(len(option) or 1 for option in options) * len(choices)
        limits.PATTERN_SIZE.check(size)
        if len(options) > 1:
            choices = [choice + option for choice in choices for option in options]
        else:
            for choice in choices:
                choice += options[0]
    if depth:
        raise Misuse("a pattern whose { is not closed")
    return choices, ""


def _options(tokens: Iterator[str], depth: int) -> list[list[str]]:
    options: list[list[str]] = []
    size, end = 0, ","
    while end == ",":
        choices, end = _choices(tokens, depth)
        size += sum(map(len, choices))
        limits.PATTERN_SIZE.check(size)
        options += choices
    return options


def _path_expression(tokens: list[str]) -> str:
    """Matches a path with a `/` after each segment, the last one too."""
    segments = [list(run) for is_slash, run in groupby(tokens, "/".__eq__) if not is_slash]
    if segments[-1:] == [["*", "*"]]:
        segments.append(["*"])
    parts = [
        None if segment == ["*", "*"] else _segment_expression(segment) for segment in segments
    ]
    return _with_gaps(parts, gap="(?:[^/]*+/)*")


def _segment_expression(tokens: list[str]) -> str:
    parts = [None if token == "*" else _character_expression(token) for token in tokens]
    return f"(?>{_with_gaps(parts, gap='[^/]*')}/)"


def _with_gaps(parts: list[str | None], gap: str) -> str:
    """The parts in a row, with `gap` for each `None`."""
    runs = [""]
    for part in parts:
        if part is None:
            runs.append("")
        else:
            runs[-1] += part
    middle = "".join(f"(?>{gap}?{run})" for run in runs[1:-1] if run)
    return runs[0] + (middle + gap + runs[-1] if runs[1:] else "")


def _character_expression(token: str) -> str:
    if token == "?":
        return "[^/]"
    if token == "\\":
        raise Misuse("a pattern that ends in a backslash")
    if not token.startswith("["):
        return re.escape(token[-1])
    negated = token.startswith("[^")
    members = token[1 + negated :]
    if not re.fullmatch(rf"(?s)(?:{_MEMBER}|(?!))++\]", members):
        raise Misuse("a pattern with a malformed [...]")
    ranges = [(low[-1], (high or low)[-1]) for low, high in re.findall(f"(?s){_MEMBER}", members)]
    listed = "".join(f"{re.escape(low)}-{re.escape(high)}" for low, high in ranges if low <= high)
    return f"[^/{listed}]" if negated else f"(?!/)[/{listed}]"
