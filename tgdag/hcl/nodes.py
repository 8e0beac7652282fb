"""The expression tree.

`start` and `end` are offsets into the expression's own text, so that equal texts in many files
share one tree. `Attribute.locate` turns them into a file, line and column.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from tgdag.hcl.values import Value


@dataclass(slots=True)
class Node:
    start: int
    end: int

    def children(self) -> tuple[Node, ...]:
        return ()


@dataclass(slots=True)
class Literal(Node):
    value: Value


@dataclass(slots=True)
class Template(Node):
    """Parts joined as text. A lone `"${x}"` is not a template: it is `x`, whatever its type."""

    parts: tuple[Node, ...]

    def children(self) -> tuple[Node, ...]:
        return self.parts


@dataclass(slots=True)
class Join(Node):
    """A `%{ for }` directive: the elements of `loop`, joined as text."""

    loop: For

    def children(self) -> tuple[Node, ...]:
        return (self.loop,)


@dataclass(slots=True)
class Variable(Node):
    name: str


@dataclass(slots=True)
class GetAttr(Node):
    target: Node
    name: str

    def children(self) -> tuple[Node, ...]:
        return (self.target,)


@dataclass(slots=True)
class Index(Node):
    target: Node
    key: Node

    def children(self) -> tuple[Node, ...]:
        return (self.target, self.key)


@dataclass(slots=True)
class Splat(Node):
    """`each` is evaluated per element of `target`, which it sees as the variable `SPLAT_ITEM`."""

    target: Node
    each: Node

    def children(self) -> tuple[Node, ...]:
        return (self.target, self.each)


SPLAT_ITEM = "*"


@dataclass(slots=True)
class Call(Node):
    name: str
    arguments: tuple[Node, ...]
    expand_last: bool = False

    def children(self) -> tuple[Node, ...]:
        return self.arguments


@dataclass(slots=True)
class Tuple(Node):
    items: tuple[Node, ...]

    def children(self) -> tuple[Node, ...]:
        return self.items


@dataclass(slots=True)
class Object(Node):
    """A bare name as a key is a `Literal`."""

    items: tuple[tuple[Node, Node], ...]

    def children(self) -> tuple[Node, ...]:
        return tuple(node for item in self.items for node in item)


@dataclass(slots=True)
class Unary(Node):
    operator: str
    operand: Node

    def children(self) -> tuple[Node, ...]:
        return (self.operand,)


@dataclass(slots=True)
class Binary(Node):
    operator: str
    left: Node
    right: Node

    def children(self) -> tuple[Node, ...]:
        return (self.left, self.right)


@dataclass(slots=True)
class Conditional(Node):
    condition: Node
    if_true: Node
    if_false: Node

    def children(self) -> tuple[Node, ...]:
        return (self.condition, self.if_true, self.if_false)


@dataclass(slots=True)
class For(Node):
    """Builds an object if it has a `key`, else a tuple."""

    key_name: str | None
    value_name: str
    collection: Node
    key: Node | None
    value: Node
    condition: Node | None = None
    grouped: bool = False

    def children(self) -> tuple[Node, ...]:
        parts = (self.collection, self.key, self.value, self.condition)
        return tuple(part for part in parts if part is not None)


def walk(node: Node) -> Iterator[Node]:
    """`node` and everything in it, in source order."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(node.children()))
