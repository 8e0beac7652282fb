"""What the operators, `.name` and `[key]` do to values."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from functools import partial

from tgdag.base.diagnostics import suggest
from tgdag.hcl import conversions, numbers
from tgdag.hcl.unknowns import derived, for_each_arm
from tgdag.hcl.values import EvalError, Lazy, SetValue, Unknown, Value, first_unknown, type_name

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def get_attribute(target: Value | Lazy, name: str, *, secret: bool = False) -> Value | Lazy:
    """A `secret` name was computed, perhaps from the environment, so no message repeats it."""
    if isinstance(target, Lazy):
        try:
            return target.get(name)
        except EvalError:
            if not secret:
                raise
            raise EvalError("asks for a computed key, which the object lacks") from None
    if isinstance(target, Unknown):
        return get_element(target, name, secret=secret)
    what = "a computed key" if secret else f'"{name}"'
    if not isinstance(target, dict):
        raise EvalError(f"asks for {what} of {type_name(target)}")
    if name not in target:
        raise EvalError(f"asks for {what}, which the object lacks")
    return target[name]


def missing_name(what: str, name: str, known: list[str]) -> EvalError:
    return EvalError(f"uses {what}, which is not defined", suggest(name, known))


def get_element(target: Value | Lazy, key: Value, *, secret: bool) -> Value | Lazy:
    unknown = target if isinstance(target, Unknown) else key
    if isinstance(unknown, Unknown):
        if isinstance(target, list | dict):
            arms: Iterable[Value | Lazy] = target.values() if isinstance(target, dict) else target
        else:
            arms = for_each_arm(partial(get_element, secret=True), (target, key))
        return derived(unknown, ".", (target, key), arms)
    if isinstance(target, dict | Lazy):
        return get_attribute(target, conversions.to_string(key), secret=secret)
    if not isinstance(target, list) or isinstance(target, SetValue):
        raise EvalError(f"indexes {type_name(target)}")
    index = conversions.to_number(key)
    if not (isinstance(index, int) and 0 <= index < len(target)):
        raise EvalError(f"asks for an element that a list of {len(target)} does not have")
    return target[index]


def unary(symbol: str, operand: Value) -> Value:
    if isinstance(operand, Unknown):
        return derived(operand, symbol, (operand,))
    if symbol == "!":
        return not conversions.to_bool(operand)
    return numbers.arithmetic("-", 0, conversions.to_number(operand))


def binary(symbol: str, left: Value, right: Value) -> Value:
    """Any binary operator but `&&` and `||`, which need not look at both sides."""
    if symbol in ("==", "!="):
        if unknown := _undecided(left, right) or _undecided(right, left):
            return derived(unknown, symbol, (left, right))
        return conversions.equal(left, right) == (symbol == "==")
    for side in (left, right):
        if isinstance(side, Unknown):
            return derived(side, symbol, (left, right))
    first, second = conversions.to_number(left), conversions.to_number(right)
    if symbol in _COMPARISONS:
        return bool(_COMPARISONS[symbol](first, second))
    return numbers.arithmetic(symbol, first, second)


def _undecided(side: Value, other: Value) -> Unknown | None:
    """A collection is not null, whatever is unknown inside it."""
    return None if other is None and not isinstance(side, Unknown) else first_unknown(side)


def unify_arms(taken: Value, other: Value) -> Value:
    """The taken arm of a conditional, in the type that both arms share."""
    if other is None or taken is None or isinstance(other, Unknown) or isinstance(taken, Unknown):
        return taken
    if type(taken) is type(other) and not isinstance(taken, (list, dict)):
        return taken
    try:
        return conversions.unify([taken, other])[0]
    except EvalError:
        # Terragrunt reconciles some nested types that `unify` does not, so two collections of
        # one kind get the benefit of the doubt.
        if any(isinstance(taken, kind) and isinstance(other, kind) for kind in (list, dict)):
            return taken
        raise EvalError(
            f"chooses between {type_name(taken)} and {type_name(other)}, which share no type"
        ) from None
