"""`yamldecode`: PyYAML's events, built into values without writing an alias out."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

from tgdag.base import limits
from tgdag.hcl import conversions
from tgdag.hcl.functions.declaration import STRING, Misuse, function
from tgdag.hcl.functions.yaml_scalars import STANDARD_TAG, scalar_value, unsupported_tag
from tgdag.hcl.values import Unknown, Value, type_name

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@function(STRING)
@lru_cache(maxsize=64)  # every unit of a tree tends to decode the same few files
def yamldecode(text: str) -> Value:
    try:
        return _Reader(yaml.parse(text, _LOADER)).document()
    except (yaml.YAMLError, ValueError) as error:
        if "nesting" in str(getattr(error, "problem", "")):  # libyaml looks far ahead
            raise limits.NESTING.error() from None
        # PyYAML's own message would quote the text.
        mark = getattr(error, "problem_mark", None)
        raise Misuse(f"text that is not valid YAML{_place(mark)}") from None


def _place(mark: Any) -> str:
    return f" (line {mark.line + 1})" if mark else ""


class _Reader:
    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self.events = events
        self.anchors: dict[str, tuple[Value, int]] = {}
        """Each anchor's value, and how many values that stands for."""
        self.count = 0
        self.characters = 0

    def document(self) -> Value:
        next(self.events)
        if not isinstance(next(self.events), yaml.DocumentStartEvent):
            raise Misuse("text that has no YAML document")
        (value,) = self.children(depth=0)
        if not isinstance(extra := next(self.events), yaml.StreamEndEvent):
            raise Misuse(f"text that has a second YAML document{_place(extra.start_mark)}")
        return value

    def children(self, depth: int) -> Iterator[Value]:
        """The values up to the end of the collection or document that is open."""
        limits.NESTING.check(depth)
        while isinstance(event := next(self.events), yaml.NodeEvent):
            before = self.count
            if isinstance(event, yaml.AliasEvent):
                value = self.alias(event)
            else:
                self.count += 1
                self.anchors.pop(event.anchor or "", None)
                value = self.node(event, depth)
                if event.anchor:
                    self.anchors[event.anchor] = value, self.count - before
            limits.YAML_NODES.check(self.count)
            yield value

    def alias(self, event: yaml.AliasEvent) -> Value:
        if event.anchor not in self.anchors:
            raise Misuse(
                f"YAML with an alias that has no anchor before it{_place(event.start_mark)}"
            )
        value, count = self.anchors[event.anchor]
        self.count += count
        return value

    def node(self, event: Any, depth: int) -> Value:
        if isinstance(event, yaml.ScalarEvent):
            # To Terragrunt an empty block is null, as a missing value is.
            plain = not event.style or (event.style in "|>" and not event.value)
            value = scalar_value(event.value, event.tag, plain=plain)
            self.characters += conversions.text_size(value)
            limits.STRING_SIZE.check(self.characters)
            return value
        kind = "seq" if isinstance(event, yaml.SequenceStartEvent) else "map"
        if event.tag not in (None, STANDARD_TAG + kind):
            raise unsupported_tag()
        children = self.children(depth + 1)
        return list(children) if kind == "seq" else _mapping(children)


def _mapping(children: Iterator[Value]) -> Value:
    """The last of two equal keys wins, and `<<` overrides the keys before it."""
    members: dict[str, Value] = {}
    unknown = None
    for key, value in zip(children, children, strict=False):
        if isinstance(key, Unknown):
            unknown = key
        elif key is None or isinstance(key, list | dict):
            raise Misuse(f"YAML that has {type_name(key)} as a key")
        elif key != "<<":
            members[conversions.to_string(key)] = value
        elif isinstance(value, dict):
            members.update(value)
        else:
            raise Misuse(f"YAML that has {type_name(value)} after <<", "give << a single mapping")
    return unknown or members
