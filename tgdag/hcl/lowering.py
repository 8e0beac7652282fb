"""Reads an expression with python-hcl2, which sees only its shape.

`a.b + 1` goes in as `a.a + 0`. The tree that comes out is turned into tgdag's nodes, with the names
and literals put back.
"""

from __future__ import annotations

import os
import sys
import tempfile
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import hcl2
import hcl2.parser
from lark import Token as LarkToken
from lark import Tree, UnexpectedInput

from tgdag.base.directories import cache_directory
from tgdag.hcl import nodes
from tgdag.hcl.nodes import Node
from tgdag.hcl.plain import Leaf
from tgdag.hcl.scanning import Fault
from tgdag.hcl.tokens import KEYWORDS, NAME_SYMBOL, Token

_Tree = Any
"""A lark tree or token. Which of the two a child is follows from the grammar, not from a type."""

_POSTFIX = {"index_expr_term", "get_attr_expr_term", "attr_splat_expr_term", "full_splat_expr_term"}
# Each symbol takes the same width, so a position in the shape tells which token it is.
_WIDTH = 4
_PREFIX = "x = ("


def read_with_grammar(tokens: list[Token], leaf: Leaf) -> Node:
    return _Lowering(tokens, leaf).node(_shape_tree(tokens))


def _is_tree(item: _Tree) -> bool:
    return not isinstance(item, str)


class _Lowering:
    """An `on_` method for each rule of the grammar that stands for an expression."""

    def __init__(self, tokens: list[Token], leaf: Leaf) -> None:
        self.tokens = tokens
        self.leaf = leaf

    def node(self, tree: _Tree) -> Node:
        if tree.data in _POSTFIX:
            return self.postfix(tree)
        lowered: Node = getattr(self, f"on_{tree.data}")(tree)
        return lowered

    def token(self, item: _Tree, side: int = 0) -> Token:
        """The first token of `item`, or with side -1 its last."""
        while type(item) is Tree:
            item = item.children[side]
        return self.tokens[_index(item.start_pos or 0)]

    def span(self, tree: _Tree) -> tuple[int, int]:
        return self.token(tree).start, self.token(tree, -1).end

    def subtrees(self, tree: _Tree) -> list[Node]:
        return [self.node(child) for child in tree.children if _is_tree(child)]

    def on_expr_term(self, tree: _Tree) -> Node:
        return self.subtrees(tree)[0]

    def on_identifier(self, tree: _Tree) -> Node:
        token = self.token(tree)
        # Where a loop's keyword has no place, the grammar takes it for a name.
        if token.symbol in KEYWORDS:
            raise _unexpected(token)
        return self.leaf(token)

    on_int_lit = on_identifier

    def on_conditional(self, tree: _Tree) -> Node:
        condition, if_true, if_false = self.subtrees(tree)
        return nodes.Conditional(*self.span(tree), condition, if_true, if_false)

    def on_binary_op(self, tree: _Tree) -> Node:
        left, (operator, right) = tree.children[0], tree.children[1].children
        symbol = self.token(operator).symbol
        first, second = self.node(left), self.node(right)  # first, so that a long chain fails soon
        return nodes.Binary(*self.span(tree), symbol, first, second)

    def on_unary_op(self, tree: _Tree) -> Node:
        node = self.node(tree.children[1])
        for operator in reversed(self.token(tree).text):
            node = nodes.Unary(*self.span(tree), operator, node)
        return node

    def on_tuple(self, tree: _Tree) -> Node:
        return nodes.Tuple(*self.span(tree), tuple(self.subtrees(tree)))

    def on_object(self, tree: _Tree) -> Node:
        for before, after in pairwise(tree.children):
            if _is_tree(before) and _is_tree(after):
                token = self.token(after)
                raise Fault("expected a comma or a line break before this", token.start, token.end)
        pairs = [child.children for child in tree.children if _is_tree(child)]
        items = [(self.key(key), self.node(value)) for key, _, value in pairs]
        return nodes.Object(*self.span(tree), tuple(items))

    def key(self, tree: _Tree) -> Node:
        token = self.token(tree)
        if token is not self.token(tree, -1):
            return self.node(tree.children[0])
        if token.symbol in KEYWORDS:
            raise _unexpected(token)
        if token.symbol == NAME_SYMBOL:
            return nodes.Literal(token.start, token.end, token.text)
        return self.leaf(token)

    def on_function_call(self, tree: _Tree) -> Node:
        name = self.token(tree).text
        arguments = tree.children[2]
        if not _is_tree(arguments):
            return nodes.Call(*self.span(tree), name, ())
        expand_last = self.token(arguments, -1).symbol == "..."
        return nodes.Call(*self.span(tree), name, tuple(self.subtrees(arguments)), expand_last)

    def on_for_tuple_expr(self, tree: _Tree) -> Node:
        intro, *rest = filter(_is_tree, tree.children)
        *names, collection = filter(_is_tree, intro.children)
        condition = self.subtrees(rest.pop())[0] if rest[-1].data == "for_cond" else None
        return nodes.For(
            *self.span(tree),
            key_name=self.token(names[0]).text if len(names) > 1 else None,
            value_name=self.token(names[-1]).text,
            collection=self.node(collection),
            key=self.node(rest[0]) if len(rest) > 1 else None,
            value=self.node(rest[-1]),
            condition=condition,
            grouped="..." in tree.children,
        )

    on_for_object_expr = on_for_tuple_expr

    def postfix(self, tree: _Tree) -> Node:
        """The grammar groups steps after a splat wrongly, so flatten them and group them anew."""
        steps: list[_Tree] = []
        while tree.data in _POSTFIX:
            term, step = tree.children
            steps[:0] = step.children if step.data.endswith("splat") else [step]
            tree = term.children[0] if len(term.children) == 1 else term
        return self.traverse(self.node(tree), self.token(tree).start, steps)

    def traverse(self, node: Node, start: int, steps: list[_Tree]) -> Node:
        position = 0
        while position < len(steps):
            step = steps[position]
            position += 1
            if _is_tree(step):
                node = self.step(node, start, step)
                continue
            # `[*]` takes all that follows; the older `.*` only the steps written with a dot.
            first, marker = position, self.token(step)
            while position < len(steps) and (step == "[*]" or self.is_dotted(steps[position])):
                position += 1
            item = nodes.Variable(marker.start, marker.end, nodes.SPLAT_ITEM)
            each = self.traverse(item, marker.start, steps[first:position])
            node = nodes.Splat(start, each.end, node, each)
        return node

    def is_dotted(self, step: _Tree) -> bool:
        return self.token(step).symbol == "."

    def step(self, target: Node, start: int, tree: _Tree) -> Node:
        last = self.token(tree, -1)
        if tree.data == "get_attr":
            return nodes.GetAttr(start, last.end, target, last.text)
        if tree.data == "braces_index":
            return nodes.Index(start, last.end, target, self.node(tree.children[1]))
        if not last.text.isdigit():
            raise Fault("expected a name or a whole number after the dot", last.start, last.end)
        return nodes.Index(start, last.end, target, self.leaf(last))


def _shape_tree(tokens: list[Token]) -> Tree[LarkToken]:
    shape = "".join([token.symbol.rjust(_WIDTH) for token in tokens])
    try:
        return _parse(shape)
    except UnexpectedInput as error:
        index = _index(error.pos_in_stream or 0)
        if not 0 <= index < len(tokens):
            raise Fault("the expression ends too early", tokens[-1].start, tokens[-1].end) from None
        raise _unexpected(tokens[index]) from None


def _index(position: int) -> int:
    return (position - len(_PREFIX)) // _WIDTH


def _unexpected(token: Token) -> Fault:
    if token.text == "\n":
        return Fault("unexpected line break; wrap the value in ( ) to continue it", token.start)
    what = "string" if token.text in ('"', "<<") else token.text
    return Fault(f"unexpected {what}", token.start, token.end)


@lru_cache(maxsize=8192)
def _parse(shape: str) -> Tree[LarkToken]:
    _place_cache()
    # The parentheses keep `1 y = 2` from passing as two attributes.
    tree: Tree[LarkToken] = hcl2.parses_to_tree(f"{_PREFIX}{shape} )")
    parenthesised = tree.children[0].children[0].children[2]  # type: ignore[union-attr]
    return parenthesised.children[1]  # type: ignore[union-attr, return-value]


@cache
def _place_cache() -> None:
    """python-hcl2 keeps its compiled grammar in its own package, and where it cannot write there
    it silently spends two seconds on every run. Give it a directory of the user's instead."""
    own = hcl2.parser.PARSER_FILE
    if os.access(own if own.exists() else own.parent, os.W_OK):
        return
    user = os.getuid() if hasattr(os, "getuid") else ""
    for directory in (Path(cache_directory()), Path(tempfile.gettempdir(), f"tgdag-{user}")):
        if _is_private(directory):
            hcl2.parser.PARSER_FILE = directory / f"grammar-{sys.implementation.cache_tag}.bin"
            return


def _is_private(directory: Path) -> bool:
    """The cache is a pickle, so it must be where nobody else can have put one."""
    if not directory.is_absolute():
        return False
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = directory.lstat()
    except OSError:
        return False
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return False
    return os.access(directory, os.W_OK)
