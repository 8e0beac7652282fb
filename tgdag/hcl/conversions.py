"""HCL's automatic conversions between types, and its equality."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from itertools import islice
from typing import Any

from tgdag.base import limits
from tgdag.hcl import numbers
from tgdag.hcl.values import (
    EvalError,
    ListValue,
    MapValue,
    Number,
    SetValue,
    Unknown,
    Value,
    first_unknown,
    type_name,
)

_BOOLS = {"true": True, "1": True, "false": False, "0": False}


def wrong_type(wanted: str, value: Value) -> EvalError:
    return EvalError(f"needs {wanted}, but has {type_name(value)}")


def to_string(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if numbers.is_number(value):
        return numbers.to_text(value)
    raise wrong_type("a string", value)


def to_number(value: Value) -> Number:
    if numbers.is_number(value):
        return value
    if isinstance(value, str):
        return numbers.parse(value)
    raise wrong_type("a number", value)


def to_bool(value: Value) -> bool:
    if isinstance(value, bool):
        return value
    if not isinstance(value, str):
        raise wrong_type("a bool", value)
    if value not in _BOOLS:
        raise EvalError('needs a bool, but has a string other than "true" or "false"')
    return _BOOLS[value]


def normalized(text: str) -> str:
    """`text` in Unicode's composed form, which every HCL string has."""
    if text.isascii():
        return text
    import unicodedata

    if unicodedata.is_normalized("NFC", text):
        return text
    # In pieces, since ordering a run of combining marks takes quadratic time.
    return re.sub(r"(?s).[^\0-\x7f]{1,200}", lambda run: unicodedata.normalize("NFC", run[0]), text)


def to_set(value: Value) -> SetValue:
    """The distinct elements of a wholly known list, in one type and in a set's order."""
    if isinstance(value, SetValue):
        return value
    if not isinstance(value, list):
        raise wrong_type("a list or a set", value)
    return _as_set(unify(value))


def _as_set(items: list[Value]) -> SetValue:
    return SetValue(sorted(distinct(items), key=_set_order))


def distinct(items: Iterable[Value]) -> ListValue:
    return ListValue({identity(item): item for item in items}.values())


def _set_order(value: Value) -> tuple[bool, Any]:
    return value is None, _sort_text(value) if isinstance(value, (list, dict)) else value


def _sort_text(value: Value) -> str:
    """Terragrunt orders a set of collections by a text form of each. This one sorts alike."""
    if isinstance(value, (list, dict)):
        return f"<{''.join(f'{_sort_text(item)};' for _, item in elements(value))}>"
    if isinstance(value, str):
        return f'"{value}"'
    return "~" if value is None else to_string(value)


def untyped(value: Value) -> Value:
    """`value` as it is after a trip through JSON: all tuples and objects, and no set."""
    if not isinstance(value, (list, dict)):
        return value
    check_size(value)
    return _untyped(value)


def _untyped(value: Value) -> Value:
    if isinstance(value, dict):
        return {key: _untyped(item) for key, item in value.items()}
    return [_untyped(item) for item in value] if isinstance(value, list) else value


def elements(collection: Value) -> list[tuple[Value, Value]]:
    """Keys and values in the order of a `for`. The key of a set's element is that element."""
    if isinstance(collection, SetValue):
        return [(item, item) for item in collection]
    if isinstance(collection, list):
        return list(enumerate(collection))
    if isinstance(collection, dict):
        return [(key, collection[key]) for key in sorted(collection)]
    raise wrong_type("a collection", collection)


def equal(a: Value, b: Value) -> bool:
    """`a == b` for wholly known values. Nothing is converted: 1 is neither "1" nor true."""
    if type(a) is not type(b):
        return False
    if not isinstance(a, (list, dict)):
        return a == b
    check_size(a)
    return a == b and identity(a) == identity(b)


def identity(value: Value) -> Hashable:
    """A dictionary key that is the same for equal values, and only for those."""
    if isinstance(value, list):
        return (type(value), *map(identity, value))
    if isinstance(value, dict):
        return type(value), frozenset((key, identity(item)) for key, item in value.items())
    return (bool, value) if isinstance(value, bool) else value


def check_size(value: Value) -> None:
    """Refuse a value that is too deep or too large to go through, counting each shared use."""
    level = [value]
    count = characters = 0
    for _ in range(limits.NESTING.maximum + 2):
        below: list[Value] = []
        for item in level:
            if isinstance(item, str):
                characters += len(item)
            elif isinstance(item, (list, dict)):
                count += len(item)
                limits.COLLECTION_SIZE.check(count)
                below.extend(item.values() if isinstance(item, dict) else item)
                characters += sum(map(len, item)) if isinstance(item, dict) else 0
            else:
                characters += text_size(item)
        limits.STRING_SIZE.check(characters)
        if not below:
            return
        level = below
    raise limits.NESTING.error()


def text_size(value: Value) -> int:
    """About how many characters a string or a number takes."""
    if isinstance(value, str):
        return len(value)
    if numbers.is_number(value):
        return max(value.numerator.bit_length(), value.denominator.bit_length()) // 3
    return 0


def unify(values: list[Value]) -> list[Value]:
    """`values` converted to the one type that they can all have. Nulls and unknowns fit any."""
    check_size(values)
    return _unify(values)


def _unify(values: list[Value]) -> list[Value]:
    typed = [value for value in values if _has_type(value)]
    if len(typed) < 2:
        return list(values)
    converted = iter(_unify_typed(typed))
    return [next(converted) if _has_type(value) else value for value in values]


def _has_type(value: Value) -> bool:
    return value is not None and not isinstance(value, Unknown)


def _unify_typed(values: list[Value]) -> list[Value]:
    lists = [value for value in values if isinstance(value, list)]
    objects = [value for value in values if isinstance(value, dict)]
    if len(lists) == len(values):
        return _unify_lists(lists)
    if len(objects) == len(values):
        return _unify_objects(objects)
    kinds = sorted({type_name(value) for value in values})
    if len(kinds) == 1:
        return values
    if lists or objects or "a string" not in kinds:
        raise EvalError(f"needs values of one type, but has {' and '.join(kinds)}")
    return [to_string(value) for value in values]


def _unify_lists(lists: list[list[Value]]) -> list[Value]:
    if any(isinstance(items, SetValue) for items in lists):
        rows = _unify_rows(lists, by_position=False)
        return [first_unknown(row) or _as_set(row) for row in rows]
    if all(type(items) is list and len(items) == len(lists[0]) for items in lists):
        return list(_unify_rows(lists, by_position=True))
    return [ListValue(row) for row in _unify_rows(lists, by_position=False)]


def _unify_objects(objects: list[dict[str, Value]]) -> list[Value]:
    keys = [sorted(item) for item in objects]
    rows = [[item[key] for key in names] for item, names in zip(objects, keys, strict=True)]
    alike = all(type(item) is dict and item.keys() == objects[0].keys() for item in objects)
    rows, kind = _unify_rows(rows, by_position=alike), dict if alike else MapValue
    return [kind(zip(names, row, strict=True)) for names, row in zip(keys, rows, strict=True)]


def _unify_rows(rows: list[list[Value]], *, by_position: bool) -> list[list[Value]]:
    """Collections of one shape may have a type for each position; others need one for all."""
    if by_position:
        columns = [_unify(list(column)) for column in zip(*rows, strict=True)]
        return [[column[index] for column in columns] for index in range(len(rows))]
    pooled = iter(_unify([item for row in rows for item in row]))
    return [list(islice(pooled, len(row))) for row in rows]
