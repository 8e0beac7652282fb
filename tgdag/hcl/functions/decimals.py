"""A number's digits, as the verbs `%e`, `%f` and `%g` write them."""

from __future__ import annotations

from decimal import MAX_PREC, Context, Decimal

from tgdag.base import limits
from tgdag.hcl import numbers
from tgdag.hcl.values import Number

_EXACT = Context(prec=MAX_PREC)


def float_text(number: Number, letter: str, precision: int | None) -> str:
    """The number without its sign. `letter` is one of `eEfgG`."""
    number = max(number, -number)
    limits.NUMBER_SIZE.check(precision or 0)
    places = 6 if precision is None else precision
    if letter == "f":
        return f"{_exact(number):.{places}f}"
    if letter in "eE":
        return _scientific(_exact(number), places, letter)
    if precision is None:
        rounded = _EXACT.normalize(Decimal(numbers.to_text(number)))
    else:
        places = max(places, 1)
        rounded = Context(prec=places).normalize(_exact(number))
    if -4 <= rounded.adjusted() < places:
        return f"{rounded:f}"
    return _scientific(rounded, len(rounded.as_tuple().digits) - 1, "e" if letter == "g" else "E")


def _exact(number: Number) -> Decimal:
    """The denominator is a power of two, so the decimal ends."""
    places = number.denominator.bit_length() - 1
    return _EXACT.scaleb(Decimal(number.numerator * 5**places), -places)


def _scientific(number: Decimal, places: int, letter: str) -> str:
    mantissa, _, exponent = f"{number:.{places}e}".partition("e")
    return f"{mantissa}{letter}{int(exponent) if number else 0:+03}"
