"""Reads the plain shapes without python-hcl2, whose import takes longer than most whole listings.

Plain means that no two binary operators compete: `a.b == 1 ? [c] : f(d)` is plain, and `a + b * c`
is not. Anything else, splats and errors included, is left to the grammar. A property test holds
both routes to the same tree.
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
_BINARY = frozenset(("==", "!=", "<", "<=", ">", ">=", "&&", "||", "+", "-", "*", "/", "%"))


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
        self.last, self.next = _END, next(self.rest, _END)
        self.leaf = leaf

    def take(self, symbol: str | None = None) -> Token:
        """The next token. If a `symbol` is given, it must be that."""
        token = self.last = self.next
        if symbol and token.symbol != symbol:
            raise _NotPlain
        self.next = next(self.rest, _END)
        return token

    def skip(self, symbol: str) -> bool:
        """Whether that symbol comes next. If so, it is taken."""
        return self.next.symbol == symbol and bool(self.take())

    def expression(self) -> Node:
        """expression = term [ operator term ] [ "?" expression ":" expression ]"""
        start = self.next.start
        node = self.term()
        if self.next.symbol in _BINARY:
            operator, right = self.take().symbol, self.term()
            node = nodes.Binary(start, self.last.end, operator, node, right)
        if self.next.symbol != "?":
            return node
        self.take()
        if_true = self.expression()
        self.take(":")
        if_false = self.expression()
        return nodes.Conditional(start, self.last.end, node, if_true, if_false)

    def term(self) -> Node:
        """term = primary { "." name | "[" expression "]" }"""
        first = self.take()
        is_leaf = first.symbol in (NAME_SYMBOL, VALUE_SYMBOL) and self.next.symbol != "("
        node = self.leaf(first) if is_leaf else self.compound(first)
        while self.next.symbol in (".", "["):
            if self.take().symbol == ".":
                name = self.take(NAME_SYMBOL)
                node = nodes.GetAttr(first.start, name.end, node, name.text)
            else:
                key = self.expression()
                node = nodes.Index(first.start, self.take("]").end, node, key)
        return node

    def compound(self, first: Token) -> Node:
        """primary = value | name [ "(" expressions ")" ] | "(" expression ")" | ("!" | "-") term
        | "[" (loop | expressions) "]" | "{" (loop | pairs) "}"
        """
        if first.symbol == NAME_SYMBOL:
            self.take("(")
            arguments = self.several(self.expression, ")")
            return nodes.Call(first.start, self.last.end, first.text, arguments)
        if self.skip("for"):
            return self.loop(first)
        if first.symbol == "[":
            items = self.several(self.expression, "]")
            return nodes.Tuple(first.start, self.last.end, items)
        if first.symbol == "{":
            pairs = self.several(self.pair, "}")
            return nodes.Object(first.start, self.last.end, pairs)
        if first.symbol == "(":
            inner = self.expression()
            self.take(")")
            return inner
        if first.text in ("!", "-"):
            operand = self.term()
            return nodes.Unary(first.start, self.last.end, first.text, operand)
        raise _NotPlain

    def loop(self, bracket: Token) -> Node:
        """loop = "for" [ name "," ] name "in" expression ":" result [ "if" expression ]
        result = expression, or in an object: expression "=>" expression [ "..." ]
        """
        key_name, value_name = None, self.take(NAME_SYMBOL).text
        if self.skip(","):
            key_name, value_name = value_name, self.take(NAME_SYMBOL).text
        self.take("in")
        collection = self.expression()
        self.take(":")
        key, value, grouped = None, self.expression(), False
        if bracket.symbol == "{":
            self.take("=>")
            key, value, grouped = value, self.expression(), self.skip("...")
        condition = self.expression() if self.skip("if") else None
        span = bracket.start, self.take("]" if key is None else "}").end
        return nodes.For(*span, key_name, value_name, collection, key, value, condition, grouped)

    def pair(self) -> tuple[Node, Node]:
        """pair = (name | value) ("=" | ":") expression"""
        key = self.take()
        if key.symbol not in (NAME_SYMBOL, VALUE_SYMBOL) or self.take().symbol not in ("=", ":"):
            raise _NotPlain
        if key.symbol == NAME_SYMBOL:
            return nodes.Literal(key.start, key.end, key.text), self.expression()
        return self.leaf(key), self.expression()

    def several(self, read: Callable[[], _Item], closer: str) -> tuple[_Item, ...]:
        items = []
        while self.next.symbol != closer:
            items.append(read())
            if self.next.symbol != closer:
                self.take(",")
        self.take()
        return tuple(items)
