"""What an expression refers to, read from its text alone."""

from __future__ import annotations

from typing import NamedTuple

from tgdag.hcl import nodes
from tgdag.hcl.nodes import Node


class Reference(NamedTuple):
    """A variable with the attributes and literal keys that follow it.

    `dependency.vpc.outputs["id"]` has the path `("dependency", "vpc", "outputs", "id")`.
    The path stops before a computed key or a splat.
    """

    path: tuple[str | int, ...]
    node: Node
    guarded: bool
    """Under `try` or `can`, or the key of a `lookup` with a default: its absence is no error."""


def references(root: Node, *, of_calls: bool = False) -> list[Reference]:
    """Every reference in `root`, in source order, but for the variables of its `for` loops.

    `of_calls` adds what follows a call, with an empty first name: `f().a` is `("", "a")`.
    """
    found = []
    pending: list[tuple[Node, frozenset[str], bool]] = [
        (root, frozenset([nodes.SPLAT_ITEM]), False)
    ]
    while pending:
        node, bound, guarded = pending.pop()
        inner = node.children()
        if path := _path(node):
            if path[0] not in bound:
                found.append(Reference(path, node, guarded))
            continue
        start, steps = _steps(node) if of_calls else (node, ())
        if steps and isinstance(start, nodes.Call):
            found.append(Reference(("", *steps), node, guarded))
            inner = (start,)
        elif isinstance(node, nodes.For):
            names = bound | {node.value_name, node.key_name or node.value_name}
            pending.extend((child, names, guarded) for child in reversed(inner[1:]))
            inner = inner[:1]
        elif isinstance(node, nodes.Call):
            if node.name in ("try", "can"):
                guarded = True
            elif (path := _looked_up(node)) and path[0] not in bound:
                found.append(Reference(path, node, guarded or len(inner) > 2))
                inner = inner[2:]
        pending.extend((child, bound, guarded) for child in reversed(inner))
    return found


def _path(node: Node) -> tuple[str | int, ...] | None:
    start, steps = _steps(node)
    return (start.name, *steps) if isinstance(start, nodes.Variable) else None


def _steps(node: Node) -> tuple[Node, tuple[str | int, ...]]:
    """What the names and literal keys at its end are applied to, and those."""
    steps: list[str | int] = []
    while isinstance(node, nodes.GetAttr | nodes.Index):
        step = node.name if isinstance(node, nodes.GetAttr) else _literal_key(node.key)
        if step is None:
            break
        steps.append(step)
        node = node.target
    return node, tuple(reversed(steps))


def _literal_key(node: Node) -> str | int | None:
    if isinstance(node, nodes.Literal) and isinstance(node.value, str | int):
        return node.value
    return None


def _looked_up(call: nodes.Call) -> tuple[str | int, ...] | None:
    if call.name != "lookup" or len(call.arguments) < 2:
        return None
    path, key = _path(call.arguments[0]), _literal_key(call.arguments[1])
    return None if path is None or key is None else (*path, key)
