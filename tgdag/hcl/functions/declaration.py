"""How a function is declared: a Python function, and what each of its parameters takes.

@function(STRING, NUMBER, optional=1)
def repeat(text: str, times: Number = 2) -> Value: ...

repeat.call("repeat", ["a", "3"], site)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tgdag.base import limits
from tgdag.base.diagnostics import counted
from tgdag.hcl import conversions
from tgdag.hcl.values import EvalError, SetValue, Unknown, Value, first_unknown


class Parameter(NamedTuple):
    convert: Callable[[Value], object]
    """Gives the argument as the function wants it, or raises `EvalError`."""
    partial: bool = False
    """The function copes with unknowns inside the argument."""
    unknown: bool = False
    """The function copes with an argument that is itself unknown."""


def to_integer(value: Value) -> int:
    number = conversions.to_number(value)
    if not isinstance(number, int) or number.bit_length() > 63:
        raise EvalError("needs a whole number that fits in 64 bits")
    return number


def to_sequence(value: Value) -> list[Value]:
    if not isinstance(value, list):
        raise conversions.wrong_type("a list", value)
    return value


def to_ordered(value: Value) -> list[Value]:
    if isinstance(value, SetValue):
        raise conversions.wrong_type("a list", value)
    return to_sequence(value)


def to_strings(value: Value) -> list[str]:
    return [conversions.to_string(item) for item in to_sequence(value)]


def to_object(value: Value) -> dict[str, Value]:
    if not isinstance(value, dict):
        raise conversions.wrong_type("an object", value)
    return value


STRING = Parameter(conversions.to_string)
NUMBER = Parameter(conversions.to_number)
INTEGER = Parameter(to_integer)
STRINGS = Parameter(to_strings)
SET = Parameter(conversions.to_set)
LIST = Parameter(lambda value: conversions.unify(to_sequence(value)), partial=True)
"""A list or set, with its elements converted to one type."""
SEQUENCE = Parameter(to_sequence, partial=True)
"""A list or set, as it is."""
ORDERED = Parameter(to_ordered, partial=True)
"""A list but not a set, as it is."""
OBJECT = Parameter(to_object, partial=True)
KNOWN = Parameter(lambda value: value)
"""Any wholly known value, null too."""
ANYTHING = Parameter(lambda value: value, partial=True, unknown=True)


class Function(NamedTuple):
    body: Callable[..., Any]
    parameters: tuple[Parameter, ...]
    rest: Parameter | None
    least: int
    """How many arguments it needs."""
    contextual: bool

    def call(self, name: str, arguments: list[Value], context: object = None) -> Any:
        """The result, or the first unknown among the arguments that the function cannot take."""
        converted: Sequence[object] | Unknown = arguments
        # Most calls in a tree give one path or name to a function that takes one.
        usual = len(arguments) == 1 and type(arguments[0]) is str
        if not (usual and self.parameters[:1] == (STRING,) and self.least <= 1):
            self._check_count(name, len(arguments))
            converted = self._converted(name, arguments)
        if isinstance(converted, Unknown):
            return converted
        try:
            result = self.body(context, *converted) if self.contextual else self.body(*converted)
        except Misuse as error:
            raise EvalError(f"calls {name} with {error}", error.help) from None
        return _within_limits(result)

    def _converted(self, name: str, arguments: list[Value]) -> Sequence[object] | Unknown:
        extra = (self.rest,) * (len(arguments) - len(self.parameters)) if self.rest else ()
        pairs = list(zip(self.parameters + extra, arguments, strict=False))
        if unknown := _blocking_unknown(pairs):
            return unknown
        converted = []
        for position, (parameter, argument) in enumerate(pairs, 1):
            try:
                unconverted = isinstance(argument, Unknown)
                converted.append(argument if unconverted else parameter.convert(argument))
            except EvalError as error:
                raise EvalError(f"calls {name}, whose argument {position} {error}") from None
        return converted

    def _check_count(self, name: str, count: int) -> None:
        least, most = self.least, len(self.parameters)
        if count < least or (count > most and not self.rest):
            takes = f"at least {least}" if self.rest else f"{least} to {most}"
            takes = takes if self.rest or least < most else str(most)
            raise EvalError(f"calls {name} with {counted(count, 'argument')}, but it takes {takes}")


class Misuse(EvalError):
    """A function cannot use its arguments. The message completes "calls lookup with ..."."""


def function(
    *parameters: Parameter,
    rest: Parameter | None = None,
    optional: int = 0,
    contextual: bool = False,
) -> Callable[[Callable[..., Any]], Function]:
    """Declare a function.

    `rest` takes any further arguments, and the last `optional` parameters may be left out. A
    `contextual` function gets the caller's context before its arguments.
    """
    return lambda body: Function(body, parameters, rest, len(parameters) - optional, contextual)


def _blocking_unknown(pairs: list[tuple[Parameter, Value]]) -> Unknown | None:
    whole: list[Value] = []
    for parameter, argument in pairs:
        if isinstance(argument, Unknown):
            if not parameter.unknown:
                return argument
        elif not parameter.partial:
            whole.append(argument)
    if len(whole) < 4 and not any(isinstance(argument, (list, dict)) for argument in whole):
        return None
    conversions.check_size(whole)
    return first_unknown(whole)


def _within_limits(result: object) -> object:
    if isinstance(result, str):
        limits.STRING_SIZE.check(len(result))
        return conversions.normalized(result)
    if isinstance(result, (list, dict)):
        limits.COLLECTION_SIZE.check(len(result))
    return result
