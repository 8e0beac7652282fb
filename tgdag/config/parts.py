"""The values of parts of an expression whose whole cannot be worked out."""

from __future__ import annotations

from tgdag.base.diagnostics import InputError
from tgdag.config.config_file import ConfigFile
from tgdag.hcl import conversions, nodes
from tgdag.hcl.outline import Attribute
from tgdag.hcl.values import Unknown, Value

HOLE = "${unknown}"
"""Stands for unknown text in generated code. In a value it makes only that value unknown; where a
block could begin it is a syntax error, so nothing is concluded from the file."""


class _Part(Attribute):
    __slots__ = ("_node",)

    def __init__(self, whole: Attribute, node: nodes.Node) -> None:
        super().__init__(whole.name, whole.section, whole.source, whole.start, whole.start)
        self._node = node

    @property
    def expression(self) -> nodes.Node:
        return self._node


def value_of_part(file: ConfigFile, attribute: Attribute, node: nodes.Node) -> Value:
    return file.value(_Part(attribute, node))


def text_with_holes(file: ConfigFile, attribute: Attribute) -> str:
    """The attribute's text, with `HOLE` for each interpolation that is unknown."""
    value = file.value(attribute)
    if not isinstance(value, Unknown):
        return as_text(value)
    try:
        root = attribute.expression
    except InputError:
        return HOLE
    if not isinstance(root, nodes.Template):
        return HOLE
    return "".join(as_text(value_of_part(file, attribute, part)) for part in root.parts)


def as_text(value: Value) -> str:
    if value is None or isinstance(value, Unknown | list | dict):
        return HOLE
    return conversions.to_string(value)
