"""One HCL file, evaluated on demand for one unit."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from tgdag.base import paths
from tgdag.base.diagnostics import Location
from tgdag.config import functions, variables
from tgdag.config.explain import unknown_at
from tgdag.hcl import conversions
from tgdag.hcl.evaluator import evaluate_lazily
from tgdag.hcl.outline import Attribute, Body
from tgdag.hcl.scope import CallSite
from tgdag.hcl.values import EvalError, Lazy, Unknown, Value, first_unknown, force

if TYPE_CHECKING:
    from tgdag.config.config import Config
    from tgdag.config.file_access import Touch

_Type = TypeVar("_Type")


class ConfigFile:
    """A unit's own file or one of its includes; or a file that is read, or a stack file."""

    __slots__ = (
        "_exports",
        "_open",
        "_values",
        "allowance",
        "body",
        "config",
        "exposed",
        "included_by",
        "label",
        "merge_strategy",
        "path",
        "touches",
    )

    def __init__(self, config: Config, path: str, body: Body | None = None) -> None:
        self.config = config
        self.allowance = config.allowance
        self.path = path
        self.body = body or config.context.files.body(path)
        self.included_by: Attribute | None = None
        """The `path` of the include block that brought it in."""
        self.label = ""
        self.merge_strategy = "shallow"
        self.exposed = False
        self.touches: dict[Attribute, list[Touch]] = {}
        """What each attribute evaluated so far has asked of the file system."""
        self._values: dict[Attribute, Value | Lazy] = {}
        self._exports: dict[Attribute, Value] = {}
        self._open: list[Attribute] = []

    @property
    def directory(self) -> str:
        return paths.parent(self.path)

    @property
    def locals_bodies(self) -> list[Body]:
        return [block.body for block in self.body.blocks_of("locals")]

    @property
    def section(self) -> str:
        """Where in the file the attribute under evaluation stands."""
        return self._open[-1].section

    def value(self, attribute: Attribute) -> Value:
        return force(self.lazy_value(attribute))

    def lazy_value(self, attribute: Attribute) -> Value | Lazy:
        if attribute in self._values:
            return self._values[attribute]
        if attribute in self._open:
            return unknown_at("depends on itself", attribute.location)
        self._open.append(attribute)
        try:
            value = self._values[attribute] = evaluate_lazily(attribute, self)
        finally:
            self._open.pop()
        return value

    def exported(self, attribute: Attribute) -> Value | Lazy:
        """The value as another file gets it: through JSON, so that a set arrives as a tuple."""
        value = self.lazy_value(attribute)
        if not isinstance(value, list | dict):
            return value
        if attribute not in self._exports:
            self._exports[attribute] = conversions.untyped(value)
        return self._exports[attribute]

    def bind(self, body: Body, name: str) -> Bound | None:
        """The attribute `name` of one of this file's bodies, if it is set."""
        attribute = body.attributes.get(name)
        return Bound(self, attribute) if attribute else None

    def touch(self, touch: Touch) -> None:
        self.touches.setdefault(self._open[-1], []).append(touch)

    def variable(self, name: str) -> Value | Lazy:
        return variables.variable(self, name)

    def call(self, name: str, arguments: list[Value], site: CallSite) -> Value | Lazy:
        return functions.call(self, name, arguments, site)


class Bound(NamedTuple):
    """An attribute, with the file that gives it its value."""

    file: ConfigFile
    attribute: Attribute

    @property
    def value(self) -> Value:
        return self.file.value(self.attribute)

    @property
    def location(self) -> Location:
        return self.attribute.location

    @property
    def chain(self) -> tuple[Location, ...]:
        """Its line, and that of the include block that brings it in."""
        inclusion = self.file.included_by
        return (self.location, inclusion.location) if inclusion else (self.location,)

    def converted(self, convert: Callable[[Value], _Type]) -> _Type | Unknown | None:
        """None for a null, which counts as not set; unknown if it is of the wrong type."""
        value = self.value
        if value is None or isinstance(value, Unknown):
            return value
        try:
            return convert(value)
        except EvalError as error:
            return unknown_at(error.message, self.location)


def text(bound: Bound | None) -> str | Unknown | None:
    return bound.converted(conversions.to_string) if bound else None


def flag(bound: Bound | None, default: bool) -> bool | Unknown:
    value = bound.converted(conversions.to_bool) if bound else None
    return default if value is None else value


def texts(bound: Bound | None) -> tuple[str, ...] | Unknown:
    return (bound.converted(_to_texts) if bound else None) or ()


def _to_texts(value: Value) -> tuple[str, ...] | Unknown:
    if not isinstance(value, list):
        raise conversions.wrong_type("a list", value)
    return first_unknown(value) or tuple(map(conversions.to_string, value))
