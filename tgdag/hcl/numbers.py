"""HCL's numbers: binary floating point with 512 bits, as in Terragrunt.

A whole number is an `int`, any other a `Fraction` that holds the rounded value exactly. There is no
infinity: it counts as past the limit on number size, so that `try` cannot mistake it for a failure.
"""

from __future__ import annotations

import re
from typing import TypeGuard

from tgdag.base import limits
from tgdag.base.diagnostics import LimitError
from tgdag.hcl.values import EvalError, Number, Value

_PRECISION = 512
_DIGITS = 160  # more than the precision can tell apart
_MOST_BITS = limits.NUMBER_SIZE.maximum * 3322 // 1000
_SYNTAX = r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:([eEpP])([+-]?[0-9]+))?"


def is_number(value: Value) -> TypeGuard[Number]:
    # By its attribute, so that trees with only whole numbers never import `fractions`.
    return not isinstance(value, bool) and hasattr(value, "denominator")


def infinity_error() -> LimitError:
    return LimitError(f"infinite, and so {limits.NUMBER_SIZE.error().message}")


def parse(text: str) -> Number:
    if len(text) < 100 and text.isascii() and text.isdigit():
        return int(text)
    if not (match := re.fullmatch(_SYNTAX, text)):
        if re.fullmatch("[+-]?[Ii]nf", text):
            raise infinity_error()
        raise EvalError("needs a number, but has a string that is not one")
    limits.NUMBER_SIZE.check(len(text))
    sign, whole, decimals, mark, written = match.groups("")
    exponent = int(written or 0)
    limits.NUMBER_SIZE.check(abs(exponent))
    scale = (2 if mark in ("p", "P") else 10) ** abs(exponent)
    top, bottom = int(sign + whole + decimals), 10 ** len(decimals)
    return nearest(top * scale, bottom) if exponent >= 0 else nearest(top, bottom * scale)


def nearest(top: int, bottom: int = 1) -> Number:
    """The number closest to `top / bottom`. A tie goes to the even one."""
    if top == 0 or (bottom == 1 and top.bit_length() <= _PRECISION):
        return top
    if abs(top.bit_length() - bottom.bit_length()) > _MOST_BITS:
        raise limits.NUMBER_SIZE.error()
    mantissa, shift = _split(abs(top), abs(bottom))
    if (top < 0) != (bottom < 0):
        mantissa = -mantissa
    if shift >= 0:
        return mantissa << shift
    if mantissa % (1 << -shift) == 0:
        return mantissa >> -shift
    from fractions import Fraction

    return Fraction(mantissa, 1 << -shift)


def _split(top: int, bottom: int) -> tuple[int, int]:
    """`top / bottom` as `mantissa * 2**shift`, with a mantissa of the full precision."""
    shift = top.bit_length() - bottom.bit_length() - _PRECISION
    top, bottom = top << max(-shift, 0), bottom << max(shift, 0)
    if top >= bottom << _PRECISION:
        shift, bottom = shift + 1, bottom << 1
    mantissa, rest = divmod(top, bottom)
    if 2 * rest + mantissa % 2 > bottom:
        mantissa += 1
    return mantissa, shift


def arithmetic(operator: str, a: Number, b: Number) -> Number:
    """`a + b`, and likewise for `-`, `*`, `/` and `%`."""
    if operator == "/":
        return _divide(a, b)
    if operator == "%":
        # The remainder has the sign of `a`, and HCL defines `a % 0` as `a`.
        return arithmetic("-", a, arithmetic("*", b, int(_divide(a, b)))) if b else a
    exact = a + b if operator == "+" else a - b if operator == "-" else a * b
    return nearest(exact.numerator, exact.denominator)


def _divide(a: Number, b: Number) -> Number:
    if b == 0:
        raise infinity_error() if a else EvalError("divides zero by zero")
    return nearest(a.numerator * b.denominator, a.denominator * b.numerator)


def to_text(number: Number) -> str:
    """The shortest decimal that reads back as `number`, with no exponent."""
    if isinstance(number, int) and number.bit_length() <= _PRECISION:
        return str(number)
    digits, point = shortest_digits(number)
    if point <= 0:
        text = f"0.{'0' * -point}{digits}"
    else:
        text = f"{digits[:point]:0<{point}}.{digits[point:]}".removesuffix(".")
    return f"-{text}" if number < 0 else text


def shortest_digits(number: Number) -> tuple[str, int]:
    """The fewest digits that identify a number other than 0, and the decimal point's place."""
    mantissa, shift = _split(abs(number.numerator), number.denominator)
    scale = _DIGITS - int((shift + _PRECISION) * 0.30103)
    top = 10 ** max(scale, 0) << max(shift, 0)
    bottom = 10 ** max(-scale, 0) << max(-shift, 0)
    # Whatever lies between the midpoints to its two neighbours reads back as this number.
    low, exact, high = ((2 * mantissa + side) * top // (2 * bottom) for side in (-1, 0, 1))
    unit = 10 ** len(str(high))
    while True:
        down = exact - exact % unit
        if fitting := [choice for choice in (down + unit, down) if low < choice <= high]:
            digits = str(min(fitting, key=lambda choice: abs(choice - exact)))
            return digits.rstrip("0"), len(digits) - scale
        unit //= 10
