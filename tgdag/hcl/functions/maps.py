"""Functions on maps and objects. They keep what is known of one that has unknown values."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from tgdag.base import limits
from tgdag.hcl.conversions import check_size, unify
from tgdag.hcl.functions.declaration import (
    ANYTHING,
    OBJECT,
    ORDERED,
    STRING,
    STRINGS,
    Misuse,
    Parameter,
    function,
    to_object,
    to_strings,
)
from tgdag.hcl.values import EvalError, ListValue, MapValue, Unknown, Value

_OBJECT_OR_NULL = Parameter(lambda value: {} if value is None else to_object(value), partial=True)
_LISTS_BY_KEY = Parameter(
    lambda value: {key: to_strings(items) for key, items in sorted(to_object(value).items())}
)


@function(OBJECT)
def keys(members: dict[str, Value]) -> list[Value]:
    return (ListValue if isinstance(members, MapValue) else list)(sorted(members))


@function(OBJECT)
def values(members: dict[str, Value]) -> list[Value]:
    found = [members[key] for key in sorted(members)]
    return ListValue(found) if isinstance(members, MapValue) else found


@function(OBJECT, STRING, ANYTHING, optional=1)
def lookup(members: dict[str, Value], key: str, *default: Value) -> Value:
    if key in members:
        return members[key]
    if not default:
        raise Misuse("a key that the map lacks", "give lookup a default")
    if isinstance(members, MapValue):  # the default takes the type of the map's values
        with suppress(EvalError):
            return unify([*default, *islice(members.values(), 1)])[0]
    return default[0]


@function(rest=_OBJECT_OR_NULL)
def merge(*objects: dict[str, Value]) -> dict[str, Value]:
    limits.COLLECTION_SIZE.check(sum(map(len, objects)))
    merged: dict[str, Value] = MapValue() if set(map(type, objects)) == {MapValue} else {}
    for members in objects:
        merged.update(members)
    return merged


@function(rest=_OBJECT_OR_NULL)
def deep_merge(*objects: dict[str, Value]) -> Value:
    check_size(list(objects))
    return _merged([{}, *objects])


def _merged(layers: Sequence[Value]) -> Value:
    """The last value wins. Objects or lists right before it are merged in, if it is one too."""
    last = layers[-1]
    if not isinstance(last, list | dict):
        return last
    run: list[Value] = []
    for layer in reversed(layers):
        if isinstance(layer, Unknown):
            return layer
        if not isinstance(layer, list if isinstance(last, list) else dict):
            break
        run.append(layer)
    items: list[Value] = []
    members: dict[str, list[Value]] = {}
    for layer in reversed(run):
        if isinstance(layer, list):
            items += layer
        else:
            for key, value in to_object(layer).items():
                members.setdefault(key, []).append(value)
    if isinstance(last, list):
        return items
    return {key: _merged(below) if below[1:] else below[0] for key, below in members.items()}


@function(_LISTS_BY_KEY)
def transpose(lists: dict[str, list[str]]) -> MapValue:
    swapped: dict[str, ListValue] = {}
    for key, items in lists.items():
        for item in items:
            swapped.setdefault(item, ListValue()).append(key)
    return MapValue(swapped)


@function(STRINGS, ORDERED)
def zipmap(names: list[str], items: list[Value]) -> dict[str, Value]:
    if len(names) != len(items):
        raise Misuse("keys and values that differ in number")
    return (MapValue if isinstance(items, ListValue) else dict)(zip(names, items, strict=True))
