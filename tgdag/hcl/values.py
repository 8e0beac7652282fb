"""HCL values as native Python ones, plus a marker for what cannot be known."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from tgdag.base import limits
from tgdag.base.diagnostics import Location

if TYPE_CHECKING:
    from fractions import Fraction

Number: TypeAlias = "int | Fraction"
"""A whole number is always an `int`. See `tgdag.hcl.numbers`."""

Value: TypeAlias = "bool | int | Fraction | str | list[Value] | dict[str, Value] | Unknown | None"
"""A plain `list` is a tuple, and a plain `dict` an object, in no particular order.

Values are shared, so nothing changes one in place. An `Unknown` may sit at any depth.
"""


class SetValue(list["Value"]):
    """A set: distinct elements of one type, in iteration order. See `conversions.to_set`."""

    __slots__ = ()


class ListValue(list["Value"]):
    """A list, as `split` or `tolist` gives. It never equals a tuple such as `[]`."""

    __slots__ = ()


class MapValue(dict[str, "Value"]):
    """A map, as `tomap` gives. It never equals an object such as `{}`."""

    __slots__ = ()


MISSPELT = "invalid-config"
"""The rule of a call to a function that is unknown, but much like a known one."""


class Cause(NamedTuple):
    """The first reason why a value cannot be known."""

    message: str
    """Completes "local.x ...", as in "reads DB_NAME, which is not set"."""
    location: Location | None = None
    help: str | None = None
    rule: str | None = None
    """Set where the input itself is at fault: `syntax-error`, `limit`, `bad-input`, or
    `NoSuchFile.rule`."""
    fails: bool = False
    """The expression fails in Terragrunt too, in any environment."""


class Step(NamedTuple):
    """A named value that an unknown passed through, such as `local.db`."""

    name: str
    location: Location


class Term(NamedTuple):
    """The call or operation that makes an unknown value. Its operands may be secrets."""

    operator: str
    """A function's name, or a symbol such as `.` or `?:`."""
    operands: tuple[Value | Lazy, ...] = ()

    def __repr__(self) -> str:
        return f"Term({self.operator!r})"


class Unknown:
    """A value that cannot be worked out. It spreads to whatever uses it; `try` cannot rescue it.

    `tgdag.hcl.unknowns` tells what is still known of it.
    """

    __slots__ = ("arms", "cause", "term", "trail")

    def __init__(
        self,
        cause: Cause,
        trail: tuple[Step, ...] = (),
        term: Term | None = None,
        arms: tuple[Value | Lazy, ...] = (),
    ) -> None:
        self.cause = cause
        self.trail = trail
        """From the use to the cause."""
        self.term = term
        """None where nothing tells it from another unknown, as after a failure."""
        self.arms = arms
        """If it is a choice, all that it could be."""

    def through(self, name: str, location: Location) -> Unknown:
        trail = (Step(name, location), *self.trail[-limits.NESTING.maximum :])
        return Unknown(self.cause, trail, self.term, self.arms)

    def __repr__(self) -> str:
        return f"Unknown({self.cause.message!r})"


class Lazy:
    """An object whose attributes are evaluated when asked for, such as `local`.

    Only references see one; `force` turns it into a `dict` before any operator or function does.
    """

    __slots__ = ()

    def names(self) -> Iterable[str]:
        raise NotImplementedError

    def get(self, name: str) -> Value | Lazy:
        """Raises `EvalError` for a name that is not there."""
        raise NotImplementedError

    def force(self) -> Value:
        return {name: force(self.get(name)) for name in self.names()}


def force(value: Value | Lazy) -> Value:
    return value.force() if isinstance(value, Lazy) else value


class EvalError(Exception):
    """An expression fails, as it would in Terragrunt. `try` and `can` catch this.

    The message is worded like a `Cause`'s, and never quotes a value that could be a secret.
    """

    rule: str | None = None

    def __init__(self, message: str, help: str | None = None, term: Term | None = None) -> None:
        super().__init__(message)
        self.term = term
        """The call that fails here but may have a value in a run."""
        self.message = message
        self.help = help


class NoSuchFile(EvalError):
    """A search finds nothing, as it would in any environment."""

    rule = "missing-file"


def first_unknown(value: Value) -> Unknown | None:
    """An unknown at any depth of `value`.

    Shared elements let a small value stand for a huge one, so this is also where the limits on
    size and depth hold for everything that goes on to look at a whole value.
    """
    if not isinstance(value, (list, dict)):
        return value if isinstance(value, Unknown) else None
    level: list[Value] = [value]
    seen = 0
    for _ in range(limits.NESTING.maximum + 1):
        below: list[Value] = []
        for item in level:
            if isinstance(item, (list, dict)):
                seen += len(item)
                limits.COLLECTION_SIZE.check(seen)
                below.extend(item.values() if isinstance(item, dict) else item)
            elif isinstance(item, Unknown):
                return item
        if not below:
            return None
        level = below
    raise limits.NESTING.error()


def type_name(value: Value) -> str:
    """The type, for messages: "a string", "null"."""
    if value is None:
        return "null"
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return "a set" if isinstance(value, SetValue) else "a list"
    names = {bool: "a bool", str: "a string"}
    return "unknown" if isinstance(value, Unknown) else names.get(type(value), "a number")
