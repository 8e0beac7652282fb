"""An expression's tokens, reduced to a shape that many expressions share.

Comments go, and every name, number, string and heredoc becomes a placeholder. That also takes
from python-hcl2 all that it misreads: escapes, line breaks, keywords as names, `!!x`, `[ * ]`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from tgdag.hcl import scanning
from tgdag.hcl.scanning import BLOCK_COMMENT, LINE_COMMENT, NAME, Fault

NAME_SYMBOL, VALUE_SYMBOL = "a", "0"

_TOKEN = re.compile(
    rf"[^\S\n]*+(?:(?:{LINE_COMMENT}|{BLOCK_COMMENT})[^\S\n]*+|(?!))*+"
    rf"(?:(?P<name>{NAME}(?:::{NAME}|(?!))*+)"
    r"""|(?P<value>"[^"\\$%\n]*+"|[0-9]++(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?)"""
    r"|(?P<symbol>\[\s*+\*\s*+\]|\.\s*+\*|\.\.\.|[=!<>]=|=>|&&|\|\||<<|[-+*/%<>!?:=.,()\[\]{}\"\n])"
    r"|(?P<other>.)|\Z)"
).match
KEYWORDS = frozenset({"for", "in", "if"})
_NEED_NO_CARE = frozenset("=.,:?")
_OPERAND_ENDS = frozenset({NAME_SYMBOL, VALUE_SYMBOL, ")", "]", "}", "[*]", ".*"})


@dataclass(slots=True, eq=False, repr=False)
class Token:
    symbol: str
    """What the grammar sees."""
    start: int
    end: int
    text: str
    """For a run of prefix operators such as `!!`, all of them."""


def tokenize(text: str, start: int, end: int) -> list[Token]:
    tokens: list[Token] = []
    # Per open bracket: "{" in an object, "for" before a loop's `in`, "in" after it, else "".
    contexts = [""]
    symbol = "("
    while (match := _TOKEN(text, start, end)) and (kind := match.lastgroup):
        word, start, previous = match[kind], match.end(), symbol
        first = start - len(word)
        if kind == "name":
            symbol = _keyword(word, previous, contexts) if word in KEYWORDS else NAME_SYMBOL
        elif word in _NEED_NO_CARE:
            symbol = word
        elif kind == "value":
            symbol, word = VALUE_SYMBOL, '"' if word[0] == '"' else word
        elif word in ('"', "<<"):
            symbol, start = VALUE_SYMBOL, _quoted_end(text, first)
        elif word == "\n":
            # Only in an object does a line break mean anything: it is a comma.
            if contexts[-1] != "{" or previous in ("{", ","):
                continue
            symbol = ","
        elif kind == "other":
            raise _stray(word, first)
        elif word in ("!", "-") and _ends_in_prefix(tokens):
            tokens[-1].text += word
            continue
        else:
            symbol = word if len(word) == 1 else "".join(word.split())
            if symbol in ("(", "[", "{"):
                contexts.append("{" if symbol == "{" else "")
            elif symbol in (")", "]", "}") and len(contexts) > 1:
                contexts.pop()
        tokens.append(Token(symbol, first, start, word))
    return tokens


def _keyword(word: str, previous: str, contexts: list[str]) -> str:
    """`for`, `in` and `if` are keywords only at their places in a loop."""
    if word == "for" and previous in ("[", "{"):
        contexts[-1] = "for"
    elif word == "in" and contexts[-1] == "for" and previous == NAME_SYMBOL:
        contexts[-1] = "in"
    elif not (word == "if" and contexts[-1] == "in" and previous in (*_OPERAND_ENDS, "...")):
        return NAME_SYMBOL
    return word


def _quoted_end(text: str, start: int) -> int:
    if text[start] == '"':
        return scanning.string_end(text, start)
    return scanning.heredoc_at(text, start).end


def _ends_in_prefix(tokens: list[Token]) -> bool:
    if not tokens or tokens[-1].symbol not in ("!", "-"):
        return False
    return len(tokens) == 1 or tokens[-2].symbol not in _OPERAND_ENDS


def _stray(char: str, position: int) -> Fault:
    if char in "'`“”‘’":
        return Fault('a string takes plain double quotes: "', position)
    return Fault(f"unexpected character {char!r}", position)
