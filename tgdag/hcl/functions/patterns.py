"""Functions that search with a regular expression."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from tgdag.base import limits
from tgdag.hcl.functions import re2
from tgdag.hcl.functions.declaration import STRING, Misuse, function
from tgdag.hcl.functions.text import joined
from tgdag.hcl.values import ListValue, Value

_REFERENCE = re.compile(r"\$(\$|\w+|\{\w+\})")


class _Pattern(NamedTuple):
    compiled: regex.Pattern[str]
    names: tuple[str, ...]


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> _Pattern:
    translation = re2.translate(pattern)
    try:
        return _Pattern(regex.compile(translation.pattern, regex.V0), translation.names)
    except regex.error:
        raise re2.invalid("names a Unicode class that there is not") from None
    except RecursionError:
        raise limits.NESTING.error() from None


def _matches(pattern: _Pattern, text: str) -> Iterator[regex.Match[str]]:
    """As Go finds them: an empty match right after another match does not count.

    RE2 never backtracks but `regex` does, so all the searches together have a time limit.
    """
    deadline = time.process_time() + limits.PATTERN_TIME.maximum
    position, last_end = 0, -1
    while position <= len(text):
        try:
            left = max(deadline - time.process_time(), 0)
            match = pattern.compiled.search(text, position, timeout=left)
        except (TimeoutError, MemoryError):
            left = 0
        if not left:
            raise limits.PATTERN_TIME.error()
        if match is None:
            return
        if match.end() != last_end:
            yield match
        last_end = match.end()
        position = last_end if match.start() < last_end else last_end + 1


def _results(written: str, text: str) -> Iterator[Value]:
    """Each match: its text, the list of its groups, or its groups by name."""
    pattern = _compiled(written)
    names = pattern.names
    if any(names) and not all(names):
        raise re2.invalid("has groups both with and without names")
    size = count = 0
    for match in _matches(pattern, text):
        size += sum(match.end(group) - match.start(group) for group in range(1, len(names) + 1))
        count += len(names) + 1
        limits.STRING_SIZE.check(size)
        limits.COLLECTION_SIZE.check(count)
        if not names:
            yield match[0]
        else:
            yield dict(zip(names, match.groups(), strict=True)) if names[0] else [*match.groups()]


@function(STRING, STRING)
def regex_(pattern: str, text: str) -> Value:
    for result in _results(pattern, text):
        return result
    raise Misuse("a pattern that does not match")


@function(STRING, STRING)
def regexall(pattern: str, text: str) -> list[Value]:
    return ListValue(_results(pattern, text))


def substitute(written: str, text: str, template: str) -> str:
    """`text` with each match replaced. `$1`, `$name` and `${name}` stand for groups, `$$` for $."""
    pattern = _compiled(written)
    limits.PATTERN_SIZE.check(template.count("$"))
    pieces = _REFERENCE.split(template)
    groups = {str(number): [number] for number in range(len(pattern.names) + 1)}
    for number, name in enumerate(pattern.names, 1):
        groups.setdefault(name, []).append(number)

    def parts() -> Iterator[str]:
        position = 0
        for match in _matches(pattern, text):
            yield text[position : match.start()] + pieces[0]
            for name, following in zip(pieces[1::2], pieces[2::2], strict=True):
                captured = (match[number] for number in groups.get(name.strip("{}"), ()))
                yield ("$" if name == "$" else next(filter(None, captured), "")) + following
            position = match.end()
        yield text[position:]

    return joined(filter(None, parts()))
