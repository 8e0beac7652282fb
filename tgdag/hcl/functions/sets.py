"""Functions on sets."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import product

from tgdag.base import limits
from tgdag.hcl.conversions import check_size, identity, to_set, unify
from tgdag.hcl.functions.declaration import SEQUENCE, SET, function, to_sequence
from tgdag.hcl.values import ListValue, SetValue, Value, first_unknown


@function(SET, rest=SET)
def setunion(*sets: SetValue) -> Value:
    return to_set([item for items in sets for item in items])


@function(SET, rest=SET)
def setintersection(*sets: SetValue) -> Value:
    return _narrowed(sets, set.intersection)


@function(SET, SET)
def setsubtract(*sets: SetValue) -> Value:
    return _narrowed(sets, set.difference)


def _narrowed(sets: tuple[SetValue, ...], narrow: Callable[..., set[Hashable]]) -> Value:
    unified = [to_sequence(items) for items in unify(list(sets))]
    kept = narrow(*(set(map(identity, items)) for items in unified))
    return SetValue(item for item in unified[0] if identity(item) in kept)


@function(SEQUENCE, SEQUENCE, rest=SEQUENCE)
def setproduct(*factors: list[Value]) -> Value:
    size = len(factors) if all(factors) else 0
    for factor in factors:
        size *= len(factor)
        limits.COLLECTION_SIZE.check(size)
    check_size(list(factors))
    rows = ListValue(list(row) for row in product(*map(unify, factors)))
    if any(isinstance(factor, SetValue) for factor in factors):
        return first_unknown(rows) or to_set(rows)
    return rows
