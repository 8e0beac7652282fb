"""Go's regular expressions (RE2), translated for the `regex` package.

Every construct is written out anew. That refuses what RE2 lacks, such as look-around and back
references, and keeps its meaning where the two differ: `\\d`, `\\w`, `\\s` and `\\b` are ASCII,
`$` is the very end, and a flag holds from where it is set to the end of its group.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from tgdag.base import limits
from tgdag.hcl.functions.declaration import Misuse

_MOST_REPEATS = 1000
_NAMED_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_PERL_CLASSES = {"d": "0-9", "s": r"\t\n\f\r ", "w": _NAMED_CLASSES["word"]}
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))
_WORD = f"[{_NAMED_CLASSES['word']}]"
_BOUNDARY = f"(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD})"
_ASSERTIONS = {"A": r"\A", "z": r"\Z", "b": _BOUNDARY, "B": f"(?!{_BOUNDARY})"}
_COUNT = "0|[1-9][0-9]{0,8}"
_REPEAT = rf"([*+?]|\{{({_COUNT})(?:,({_COUNT})?)?\}})(\?)?"


class Translation(NamedTuple):
    pattern: str
    names: tuple[str, ...]
    """Of each group in order, or "" for one with no name. The new pattern names none."""


class _Piece(NamedTuple):
    text: str
    size: int = 1
    """With repeats written out, which is what `regex` does to them."""
    repeats: int = 1
    """The most times that nested counts repeat any part."""


def translate(pattern: str) -> Translation:
    limits.PATTERN_SIZE.check(len(pattern))
    reader = _Reader(pattern)
    whole = reader.alternatives(frozenset(), depth=0)
    if reader.position < len(pattern):
        raise invalid("has a ) with no (")
    limits.PATTERN_SIZE.check(whole.size)
    return Translation(whole.text, tuple(reader.names))


def invalid(cause: str) -> Misuse:
    return Misuse(f"a pattern that {cause}")


class _Reader:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.position = 0
        self.names: list[str] = []

    def take(self, expression: str) -> re.Match[str] | None:
        if match := re.compile(expression, re.DOTALL).match(self.pattern, self.position):
            self.position = match.end()
        return match

    def alternatives(self, flags: frozenset[str], depth: int) -> _Piece:
        limits.NESTING.check(depth)
        pieces: list[_Piece] = []
        while not self.take(r"(?=\))|\Z"):
            if self.take(r"\|"):
                pieces.append(_Piece("|"))
            elif match := self.take(r"\(\?([imsU]*)(?:-([imsU]+))?\)"):
                flags = _changed(flags, match)
            elif match := self.take(r"\\Q(.*?)(?:\\E|\Z)"):
                pieces += (_Piece(_cased(_literal(letter), flags)) for letter in match[1])
            elif match := self.take(_REPEAT):
                if not pieces or pieces[-1].text == "|" or self.take(_REPEAT):
                    raise invalid("has a repeat with nothing to repeat")
                pieces[-1] = _repeated(pieces[-1], match, flags)
            elif self.take(r"\("):
                pieces.append(self.group(flags, depth + 1))
            else:
                text = self.atom(flags)
                pieces.append(_Piece(text, size=1 + len(text) // 25))
        texts, sizes, repeats = zip(_Piece("", 0), *pieces, strict=True)
        return _Piece("".join(texts), sum(sizes), max(repeats))

    def group(self, flags: frozenset[str], depth: int) -> _Piece:
        opening = "("
        if match := self.take(r"\?([imsU]*)(?:-([imsU]+))?:"):
            opening, flags = "(?:", _changed(flags, match)
        elif match := self.take(rf"\?P?<({_WORD}+)>|(?!\?)()"):
            self.names.append(match[1] or "")
        else:
            raise invalid("has a kind of group that RE2 lacks, such as look-around")
        inner = self.alternatives(flags, depth)
        if not self.take(r"\)"):
            raise invalid("has a ( with no )")
        return _Piece(f"{opening}{inner.text})", inner.size + 1, inner.repeats)

    def atom(self, flags: frozenset[str]) -> str:
        if self.take(r"\."):
            return "(?s:.)" if "s" in flags else r"[^\n]"
        if self.take(r"\^"):
            return r"(?<![^\n])" if "m" in flags else r"(?:\A)"
        if self.take(r"\$"):
            return r"(?![^\n])" if "m" in flags else r"(?:\Z)"
        if match := self.take(r"\\([AzbB])"):
            return f"(?:{_ASSERTIONS[match[1]]})"
        if self.take(r"\["):
            return _cased(self.bracketed(), flags)
        return _cased(self.escaped_class() or _literal(self.character()), flags)

    def bracketed(self) -> str:
        negation = "^" if self.take(r"\^") else ""
        members = [self.member()]
        while not self.take(r"\]"):
            members.append(self.member())
        if not any(member.startswith("[^") for member in members):
            return f"[{negation}{''.join(member[1:-1] for member in members)}]"
        return f"(?:(?{'!' if negation else '='}{'|'.join(members)})(?s:.))"

    def member(self) -> str:
        """One member of a bracketed class, as a class of its own."""
        if match := self.take(r"\[:(\^?)([a-z]*):\]"):
            if match[2] not in _NAMED_CLASSES:
                raise invalid("names a character class that there is not")
            return f"[{match[1]}{_NAMED_CLASSES[match[2]]}]"
        if escaped := self.escaped_class():
            return escaped
        low = self.character()
        high = self.character() if self.take(r"-(?!\])") else low
        if high < low:
            raise invalid("has a range that runs backwards")
        return f"[{_literal(low)}-{_literal(high)}]"

    def escaped_class(self) -> str | None:
        if match := self.take(r"\\([dswDSW])"):
            return f"[{'^' if match[1].isupper() else ''}{_PERL_CLASSES[match[1].lower()]}]"
        if match := self.take(r"\\([pP])(?:([A-Z])|\{(\^?)([A-Za-z_]+)\})"):
            negated = (match[1] == "P") != bool(match[3])
            return rf"[\{'P' if negated else 'p'}{{{match[2] or match[4]}}}]"
        return None

    def character(self) -> str:
        if match := self.take(r"([^\\])|\\((?![0-9A-Za-z])[\0-\x7f])"):
            return match[1] or match[2]
        if match := self.take(r"\\([afnrtv])"):
            return _CONTROLS[match[1]]
        if match := self.take(r"\\(0[0-7]{0,2}|[1-7][0-7]{1,2})"):
            return chr(int(match[1], 8))
        match = self.take(r"\\x(?:([0-9A-Fa-f]{2})|\{([0-9A-Fa-f]+)\})")
        if match and (code := int(match[1] or match[2], 16)) <= 0x10FFFF:
            return chr(code)
        if self.take(r"\Z"):
            raise invalid("has a [ with no ]")
        raise invalid("has an escape that RE2 lacks, such as a back reference")


def _changed(flags: frozenset[str], setting: re.Match[str]) -> frozenset[str]:
    return flags.union(setting[1]).difference(setting[2] or "")


def _literal(character: str) -> str:
    return character if character.isalnum() else f"\\U{ord(character):08x}"


def _cased(text: str, flags: frozenset[str]) -> str:
    return f"(?i:{text})" if "i" in flags else text


def _repeated(piece: _Piece, repeat: re.Match[str], flags: frozenset[str]) -> _Piece:
    operator, least, most, lazy = repeat.groups("")
    if most and int(most) < int(least):
        raise invalid("has a count that runs backwards")
    repeats = piece.repeats * max(int(most or least or 1), 1)
    if repeats > _MOST_REPEATS:
        raise invalid(f"repeats something more than {_MOST_REPEATS:,} times")
    # `regex` writes out the repeats that must be there, and one more for the rest.
    copies = 2 if operator == "+" else int(least or 0) + 1
    manner = "?" if bool(lazy) != ("U" in flags) else ""
    return _Piece(f"(?:{piece.text}){operator}{manner}", piece.size * copies, repeats)
