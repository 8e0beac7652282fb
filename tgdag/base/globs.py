"""Terragrunt's globs, as in filters: `*` and `?` stop at `/`, and `**` is any characters."""

from __future__ import annotations

import re
from collections.abc import Callable

from tgdag.base import limits

_SPECIAL = re.compile(r"[*?\[{\\]")
_PIECE = re.compile(r"\\.|\*\*+/?|\[!?[^\]]+\]|.", re.DOTALL)
_FEW_STARS = 3


class GlobError(ValueError):
    pass


def fixed_prefix(pattern: str) -> str:
    """The text that every match begins with."""
    return _SPECIAL.split(pattern, maxsplit=1)[0]


def split_fixed(pattern: str) -> tuple[str, str]:
    """The directory that holds every match, and the pattern from there."""
    cut = fixed_prefix(pattern).rfind("/")
    return pattern[:cut] or "/", pattern[cut + 1 :]


def matcher(pattern: str, *, spanning_nothing: bool = False) -> Callable[[str], bool]:
    """With `spanning_nothing`, `**/` may also stand for no directory at all."""
    ends = pattern.split("**")
    if len(ends) == 2 and not any(map(_SPECIAL.search, ends)) and not spanning_nothing:
        # Here alone the two ends may overlap, so that `a/**/b` matches `a/b`.
        return lambda text: text.startswith(ends[0]) and text.endswith(ends[1])
    expression = _translate(pattern, spanning_nothing)
    try:
        compiled = re.compile(expression)
    except re.error as error:
        raise GlobError("a [range] runs backwards") from error
    if pattern.count("*") + pattern.count("{") <= _FEW_STARS:
        return lambda text: compiled.fullmatch(text) is not None
    return _timed(expression)


def _timed(expression: str) -> Callable[[str], bool]:
    """Many stars can backtrack without end."""
    import regex

    compiled = regex.compile(expression)

    def matches(text: str) -> bool:
        try:
            return compiled.fullmatch(text, timeout=limits.PATTERN_TIME.maximum) is not None
        except TimeoutError:
            raise limits.PATTERN_TIME.error() from None

    return matches


def _translate(pattern: str, spanning_nothing: bool) -> str:
    parts = []
    braces = 0
    for piece in _PIECE.findall(pattern):
        if piece.startswith("**"):
            with_slash = "(?:.*/)?" if spanning_nothing else ".*/"
            parts.append(with_slash if piece.endswith("/") else ".*")
        elif piece == "[":
            raise GlobError("a [ is never closed")
        elif piece[0] == "[":
            negated = piece[1] == "!" and len(piece) > 3
            members = re.escape(piece[1 + negated : -1]).replace(r"\-", "-").replace("--", r"-\-")
            parts.append(f"[{'^' * negated}{members}]")
        elif piece == "{" or (braces and piece in ",}"):
            braces += {"{": 1, ",": 0, "}": -1}[piece]
            limits.NESTING.check(braces)
            parts.append({"{": "(?:", ",": "|", "}": ")"}[piece])
        else:
            parts.append({"*": "[^/]*", "?": "[^/]"}.get(piece) or re.escape(piece[-1]))
    if braces:
        raise GlobError("a { is never closed")
    return "(?s)" + "".join(parts)
