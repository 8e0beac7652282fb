"""The DOT language, as far as a directed graph of plain nodes goes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tgdag.base.diagnostics import InputError, Location

_TOKEN = re.compile(
    r"""
      (?P<blank> (?: \s++ | //[^\n]*+ | \#[^\n]*+ | /\*.*?\*/ | (?!) )++ )
    | "(?P<quoted> (?:[^"\\]++|\\.|(?!))*+ )"
    | (?P<word> -?[\w.]++ )
    | (?P<mark> -> | . )
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r'\\(?:(["\\])|\n)')
# Wrappers such as Terragrunt print their own lines before the graph.
_START = re.compile(r"^[ \t]*+(?:strict[ \t]++)?digraph\b(?=[^{\n]*+\s*+\{)", re.M | re.I)


class Arrow(NamedTuple):
    source: str
    target: str
    attributes: dict[str, str]
    line: int


class Digraph(NamedTuple):
    nodes: dict[str, int]
    """Each node, with the line that first names it."""
    arrows: list[Arrow]


class _Token(NamedTuple):
    kind: str
    """`quoted`, `word`, or the punctuation itself."""
    text: str
    line: int


def holds_digraph(text: str) -> bool:
    return _START.search(text) is not None


def parse_digraph(text: str, name: str) -> Digraph:
    start = _START.search(text)
    if not start:
        raise InputError("this is not a DOT graph: no line begins with `digraph`", Location(name))
    parser = _Parser(text, start.end(), name)
    parser.graph()
    if second := _START.search(text, parser.position):
        raise InputError(
            "a second graph begins here",
            Location(name, text.count("\n", 0, second.start()) + 1),
            help="give the graph of one unit at a time",
        )
    return parser.found


class _Parser:
    def __init__(self, text: str, start: int, name: str) -> None:
        self.found = Digraph({}, [])
        self.position = start
        self._name = name
        self._tokens = self._scan(text)
        self._next = next(self._tokens)

    def graph(self) -> None:
        """graph = ID? "{" (statement | ";" | "subgraph" ID? "{" | "{" | "}")* "}" """
        self._open()
        depth = 1
        while self._next.kind != "}" or depth > 1:
            if self._take("}"):
                depth -= 1
            elif self._keyword("subgraph") or self._next.kind == "{":
                self._open()
                depth += 1
            elif not self._take(";"):
                self._statement()

    def _open(self) -> None:
        if self._next.kind != "{":
            self._identifier()
        self._expect("{")

    def _statement(self) -> None:
        """statement = ("graph" | "node" | "edge") list | ID "=" ID | ID ("->" ID)* list"""
        if self._keyword("graph", "node", "edge"):
            self._attributes()
            return
        line = self._next.line
        chain = [self._identifier()]
        if self._take("="):
            self._identifier()
            return
        while self._take("->"):
            chain.append(self._identifier())
        attributes = self._attributes()
        for index, node in enumerate(chain):
            self.found.nodes.setdefault(node, line)
            if index:
                self.found.arrows.append(Arrow(chain[index - 1], node, attributes, line))

    def _attributes(self) -> dict[str, str]:
        """list = ("[" (ID "=" ID ("," | ";")?)* "]")*"""
        attributes = {}
        while self._take("["):
            while not self._take("]"):
                key = self._identifier()
                self._expect("=")
                attributes[key] = self._identifier()
                if not self._take(","):
                    self._take(";")
        return attributes

    def _identifier(self) -> str:
        token = self._next
        if not (self._take("quoted") or self._take("word")):
            raise self._error("a name")
        return token.text

    def _keyword(self, *words: str) -> bool:
        return self._next.text.lower() in words and self._take("word")

    def _expect(self, kind: str) -> None:
        if not self._take(kind):
            raise self._error(f"`{kind}`")

    def _take(self, kind: str) -> bool:
        if self._next.kind != kind:
            return False
        self._next = next(self._tokens)
        return True

    def _error(self, wanted: str) -> InputError:
        cut_short = self._next.kind in ("end", '"')
        cause = "it ends too early; is it truncated?" if cut_short else f"expected {wanted}"
        return InputError(f"not valid DOT: {cause}", Location(self._name, self._next.line))

    def _scan(self, text: str) -> Iterator[_Token]:
        line = text.count("\n", 0, self.position) + 1
        for match in _TOKEN.finditer(text, self.position):
            self.position = match.end()
            if match.lastgroup == "quoted":
                yield _Token("quoted", _ESCAPE.sub(r"\1", match["quoted"]), line)
            elif match.lastgroup != "blank":
                yield _Token("word" if match["word"] else match[0], match[0], line)
            line += match[0].count("\n")
        yield _Token("end", "", line)
