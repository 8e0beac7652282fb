"""Functions on numbers."""

from __future__ import annotations

import math
import re
import string
from functools import partial, reduce

from tgdag.base import limits
from tgdag.hcl import numbers
from tgdag.hcl.conversions import to_number
from tgdag.hcl.functions.declaration import (
    INTEGER,
    KNOWN,
    NUMBER,
    Misuse,
    Parameter,
    function,
    to_sequence,
)
from tgdag.hcl.values import ListValue, Number, Value

_LONGEST_RANGE = 1024
_NUMBERS = Parameter(lambda value: [to_number(item) for item in to_sequence(value)])

abs_ = function(NUMBER)(abs)
ceil = function(NUMBER)(math.ceil)
floor = function(NUMBER)(math.floor)
max_ = function(NUMBER, rest=NUMBER)(lambda *values: max(values))
min_ = function(NUMBER, rest=NUMBER)(lambda *values: min(values))


@function(INTEGER)
def signum(number: int) -> int:
    return (number > 0) - (number < 0)


@function(_NUMBERS)
def sum_(values: list[Number]) -> Number:
    if not values:
        raise Misuse("an empty list")
    return reduce(partial(numbers.arithmetic, "+"), values)


@function(NUMBER, NUMBER)
def log(number: Number, base: Number) -> Number:
    x, b = _to_float(number), _to_float(base)
    if x < 0 or b < 0 or (x == b and x in (0, 1)):
        raise Misuse("numbers that have no logarithm")
    if x == 0 or b == 1:
        raise numbers.infinity_error()
    return _from_float(math.log(x) / math.log(b)) if b else 0


@function(NUMBER, NUMBER)
def pow_(base: Number, power: Number) -> Number:
    x, y = _to_float(base), _to_float(power)
    if x < 0 and not y.is_integer():
        raise Misuse("a negative base and a power that is not whole")
    try:
        return _from_float(math.pow(x, y))
    except (OverflowError, ValueError):
        raise numbers.infinity_error() from None


def _to_float(number: Number) -> float:
    """Terraform works out `log` and `pow` in 64-bit floating point."""
    try:
        return float(number)
    except OverflowError:
        raise Misuse("a number that is too large for it") from None


def _from_float(number: float) -> Number:
    return numbers.parse(repr(number))


@function(KNOWN, INTEGER)
def parseint(text: Value, base: int) -> Number:
    if not isinstance(text, str):
        raise Misuse("something other than a string")
    if not 2 <= base <= 62:
        raise Misuse("a base that is not from 2 to 62")
    limits.NUMBER_SIZE.check(len(text))
    digits = (string.digits + string.ascii_letters)[:base]
    if not re.fullmatch(f"(?a{'i' if base <= 36 else ''})[+-]?[{digits}]+", text):
        raise Misuse("a string that is not a whole number in that base")
    written = (text.lower() if base <= 36 else text).lstrip("+-")
    size = reduce(lambda total, digit: total * base + digits.index(digit), written, 0)
    return numbers.nearest(-size if text[0] == "-" else size)


@function(NUMBER, NUMBER, NUMBER, optional=2)
def range_(first: Number, second: Number | None = None, step: Number | None = None) -> ListValue:
    start, end = (0, first) if second is None else (first, second)
    if step is None:
        step = -1 if end < start else 1
    if start != end and (step == 0 or (step < 0) != (end < start)):
        raise Misuse("a step that does not lead to the end")
    if step:
        limits.COLLECTION_SIZE.check((end - start) // step)
    found = ListValue()
    while (start > end) if step < 0 else (start < end):
        if len(found) == _LONGEST_RANGE:
            raise Misuse(f"more than {_LONGEST_RANGE:,} steps, which is Terraform's limit")
        found.append(start)
        start = numbers.arithmetic("+", start, step)
    return found
