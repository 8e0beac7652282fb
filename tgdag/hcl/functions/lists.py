"""Functions on lists. They keep what is known of a list that has unknown elements."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from tgdag.base import limits
from tgdag.hcl import conversions
from tgdag.hcl.functions.declaration import (
    ANYTHING,
    INTEGER,
    KNOWN,
    LIST,
    ORDERED,
    SEQUENCE,
    STRINGS,
    Misuse,
    Parameter,
    function,
    to_sequence,
)
from tgdag.hcl.functions.text import graphemes
from tgdag.hcl.values import EvalError, ListValue, Unknown, Value, first_unknown, type_name

_KNOWN_LIST = LIST._replace(partial=False)
_TRUTHS = Parameter(
    lambda value: [
        item if isinstance(item, Unknown) else item is not None and conversions.to_bool(item)
        for item in to_sequence(value)
    ],
    partial=True,
)

sort = function(STRINGS)(lambda texts: ListValue(sorted(texts)))
distinct = function(_KNOWN_LIST)(conversions.distinct)


@function(ANYTHING._replace(unknown=False))
def length(value: Value) -> int:
    if isinstance(value, str):
        return len(graphemes(value))
    if isinstance(value, list | dict):
        return len(value)
    raise Misuse(f"{type_name(value)}, which has no length")


@function(_TRUTHS)
def alltrue(truths: list[Value]) -> Value:
    return all(truths) and (first_unknown(truths) or True)


@function(_TRUTHS)
def anytrue(truths: list[Value]) -> Value:
    return True in truths or first_unknown(truths) or False


@function(ANYTHING, rest=ANYTHING)
def coalesce(*values: Value) -> Value:
    for value in conversions.unify(list(values)):
        if value is not None and value != "":
            return value
    raise Misuse("nothing but nulls and empty strings")


@function(ORDERED, rest=ORDERED._replace(unknown=True))
def coalescelist(*lists: list[Value] | Unknown) -> Value:
    for items in lists:
        if items:
            return items
    raise Misuse("nothing but empty lists")


@function(SEQUENCE._replace(partial=False))
def compact(items: list[Value]) -> ListValue:
    return ListValue(conversions.to_string(item) for item in items if item not in (None, ""))


@function(ORDERED, rest=ORDERED)
def concat(*lists: list[Value]) -> list[Value]:
    limits.COLLECTION_SIZE.check(sum(map(len, lists)))
    found = [item for items in lists for item in items]
    if all(isinstance(items, ListValue) for items in lists):
        with suppress(EvalError):  # lists that share no type make a tuple
            return ListValue(conversions.unify(found))
    return found


@function(SEQUENCE, KNOWN)
def contains(items: list[Value], wanted: Value) -> Value:
    return _position(items, wanted) is not None or first_unknown(items) or False


@function(ORDERED, KNOWN)
def index(items: list[Value], wanted: Value) -> Value:
    position = _position(items, wanted)
    if unknown := first_unknown(items[:position]):
        return unknown
    if position is None:
        raise Misuse("a value that the list lacks")
    return position


def _position(items: list[Value], wanted: Value) -> int | None:
    conversions.check_size(items)
    return next((at for at, item in enumerate(items) if conversions.equal(item, wanted)), None)


@function(ORDERED, INTEGER)
def element(items: list[Value], position: int) -> Value:
    if not items:
        raise Misuse("an empty list")
    return items[position % len(items)]


@function(SEQUENCE)
def one(items: list[Value]) -> Value:
    if len(items) > 1:
        raise Misuse("more than one element")
    return items[0] if items else None


@function(SEQUENCE)
def reverse(items: list[Value]) -> list[Value]:
    return items[::-1] if type(items) is list else ListValue(items[::-1])


@function(ORDERED, INTEGER, INTEGER)
def slice_(items: list[Value], start: int, end: int) -> list[Value]:
    if not 0 <= start <= end <= len(items):
        raise Misuse(f"a range that a list of {len(items):,} does not have")
    return type(items)(items[start:end])


@function(LIST, INTEGER)
def chunklist(items: list[Value], size: int) -> list[Value]:
    if size < 0:
        raise Misuse("a negative size")
    size = size or len(items) or 1
    return ListValue(ListValue(items[at : at + size]) for at in range(0, len(items), size))


@function(SEQUENCE)
def flatten(items: list[Value]) -> Value:
    leaves: list[Value] = []
    for leaf in _leaves(items):
        if isinstance(leaf, Unknown):  # it may be a list, of any length
            return leaf
        leaves.append(leaf)
    return leaves


def _leaves(items: list[Value]) -> Iterator[Value]:
    open_lists = [iter(items)]
    seen = len(items)
    while open_lists:
        for item in open_lists[-1]:
            if isinstance(item, list):
                seen += len(item)
                limits.COLLECTION_SIZE.check(seen)
                open_lists.append(iter(item))
                break
            yield item
        else:
            open_lists.pop()


@function(LIST, _KNOWN_LIST, _KNOWN_LIST)
def matchkeys(values: list[Value], keys: list[Value], wanted: list[Value]) -> list[Value]:
    if len(values) != len(keys):
        raise Misuse("values and keys that differ in number")
    identities = [conversions.identity(key) for key in conversions.unify(keys + wanted)]
    sought = set(identities[len(keys) :])
    return ListValue(value for value, key in zip(values, identities, strict=False) if key in sought)
