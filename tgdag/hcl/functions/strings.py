"""Functions on strings."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import takewhile

from tgdag.base import limits
from tgdag.hcl.functions.declaration import INTEGER, STRING, STRINGS, Misuse, function
from tgdag.hcl.functions.text import graphemes
from tgdag.hcl.values import ListValue

_SPACES = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)

startswith = function(STRING, STRING)(str.startswith)
endswith = function(STRING, STRING)(str.endswith)
strcontains = function(STRING, STRING)(str.__contains__)
trimprefix = function(STRING, STRING)(str.removeprefix)
trimsuffix = function(STRING, STRING)(str.removesuffix)


@function(STRING)
def chomp(text: str) -> str:
    return text.rstrip("\r\n")


@function(STRING)
def trimspace(text: str) -> str:
    return text.strip(_SPACES)


@function(STRING, STRING)
def trim(text: str, characters: str) -> str:
    # Unlike `str.strip`, this is not slowed down by many characters.
    is_cut = set(characters).__contains__
    start, rest = (sum(1 for _ in takewhile(is_cut, side)) for side in (text, reversed(text)))
    return text[start : len(text) - rest]


@function(STRING)
def lower(text: str) -> str:
    return _recased(text, lambda letter: letter.lower()[0])


@function(STRING)
def upper(text: str) -> str:
    return _recased(text, lambda letter: _single(letter.upper(), letter.title(), letter))


@function(STRING)
def title(text: str) -> str:
    limits.COLLECTION_SIZE.check(len(text))
    word = rf"(?:[0-9A-Za-z_]|[^\0-\x7f{_SPACES}]|(?!))++"
    return re.sub(
        word, lambda match: _single(match[0][0].title(), match[0][0]) + match[0][1:], text
    )


def _recased(text: str, change: Callable[[str], str]) -> str:
    """Go changes case one letter for one, whatever is around it: "ß" never becomes "SS"."""
    return text.translate({ord(letter): change(letter) for letter in set(text)})


def _single(*choices: str) -> str:
    return next(choice for choice in choices if len(choice) == 1)


@function(STRING)
def strrev(text: str) -> str:
    return "".join(graphemes(text)[::-1])


@function(STRING, INTEGER, INTEGER)
def substr(text: str, offset: int, length: int) -> str:
    rest = graphemes(text)[offset:]
    # Terraform takes a length of 0 as "to the end" when the offset is negative.
    return "".join(rest if length < 0 or (length == 0 and offset < 0) else rest[:length])


@function(STRING, STRINGS, rest=STRINGS)
def join(separator: str, *lists: list[str]) -> str:
    items = [item for items in lists for item in items]
    limits.STRING_SIZE.check(len(separator) * (len(items) - 1))
    return separator.join(items)


@function(STRING, STRING)
def split(separator: str, text: str) -> ListValue:
    limits.COLLECTION_SIZE.check(text.count(separator))
    return ListValue(text.split(separator) if separator else text)


@function(INTEGER, STRING)
def indent(spaces: int, text: str) -> str:
    if spaces < 0:
        raise Misuse("a negative number of spaces")
    limits.STRING_SIZE.check(spaces)
    return _replaced(text, "\n", "\n" + " " * spaces)


@function(STRING, STRING, STRING)
def replace(text: str, old: str, new: str) -> str:
    if len(old) > 1 and old[0] == old[-1] == "/":
        from tgdag.hcl.functions.patterns import substitute

        return substitute(old[1:-1], text, new)
    return _replaced(text, old, new)


def _replaced(text: str, old: str, new: str) -> str:
    limits.STRING_SIZE.check(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)
