"""Reads the plain shapes without python-hcl2, whose import takes longer than most whole listings.

Plain means that no precedence is involved: literals, references, calls, lists and objects of
those, and one test of equality between two of them. Anything else, errors included, is left
to the grammar. A property test holds both routes to the same tree.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from tgdag.hcl import nodes
from tgdag.hcl.nodes import Node
from tgdag.hcl.tokens import NAME_SYMBOL, VALUE_SYMBOL, Token

Leaf = Callable[[Token], Node]
"""Builds the node for a name, number, string or heredoc."""

_Item = TypeVar("_Item")
_END = Token("", 0, 0, "")


class _NotPlain(Exception):
    pass


def read_plain(tokens: list[Token], leaf: Leaf) -> Node | None:
    reader = _Reader(tokens, leaf)
    try:
        node = reader.expression()
    except _NotPlain:
        return None
    return node if reader.next is _END else None


class _Reader:
    def __init__(self, tokens: list[Token], leaf: Leaf) -> None:
        self.rest = iter(tokens)
        self.next = next(self.rest, _END)
        self.leaf = leaf

    def take(self, *symbols: str) -> Token:
        token = self.next
        if token.symbol not in symbols:
            raise _NotPlain
        self.next = next(self.rest, _END)
        return token

    def expression(self) -> Node:
        """expression = term [ ("==" | "!=") term ]"""
        left = self.term()
        if self.next.symbol not in ("==", "!="):
            return left
        operator, right = self.take("==", "!=").symbol, self.term()
        return nodes.Binary(left.start, right.end, operator, left, right)

    def term(self) -> Node:
        """term = primary { "." name | "[" expression "]" }"""
        node = self.primary()
        while self.next.symbol in (".", "["):
            if self.take(".", "[").symbol == ".":
                name = self.take(NAME_SYMBOL)
                node = nodes.GetAttr(node.start, name.end, node, name.text)
            else:
                key = self.expression()
                node = nodes.Index(node.start, self.take("]").end, node, key)
        return node

    def primary(self) -> Node:
        """primary = value | name [ "(" expressions ")" ] | "[" expressions "]" | "{" pairs "}" """
        token = self.take(NAME_SYMBOL, VALUE_SYMBOL, "[", "{")
        if token.symbol == "[":
            items, end = self.several(self.expression, "]")
            return nodes.Tuple(token.start, end, items)
        if token.symbol == "{":
            pairs, end = self.several(self.pair, "}")
            return nodes.Object(token.start, end, pairs)
        if token.symbol == NAME_SYMBOL and self.next.symbol == "(":
            self.take("(")
            arguments, end = self.several(self.expression, ")")
            return nodes.Call(token.start, end, token.text, arguments)
        return self.leaf(token)

    def pair(self) -> tuple[Node, Node]:
        """pair = (name | value) ("=" | ":") expression"""
        key = self.take(NAME_SYMBOL, VALUE_SYMBOL)
        self.take("=", ":")
        if key.symbol == NAME_SYMBOL:
            return nodes.Literal(key.start, key.end, key.text), self.expression()
        return self.leaf(key), self.expression()

    def several(self, read: Callable[[], _Item], closer: str) -> tuple[tuple[_Item, ...], int]:
        items = []
        while self.next.symbol != closer:
            items.append(read())
            if self.next.symbol != closer:
                self.take(",")
        return tuple(items), self.take(closer).end
