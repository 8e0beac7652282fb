"""The places where a unit's configuration carries its dependencies' outputs into its plan."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from tgdag.diagnostics import InputError, Location
from tgdag.discovery.config_file import ConfigFile
from tgdag.discovery.unit import Unit
from tgdag.hcl import nodes
from tgdag.hcl.outline import Attribute
from tgdag.hcl.references import references
from tgdag.hcl.values import Value
from tgdag.plans.values import dig

Path = tuple[str | int, ...]
Scenario = Mapping[str, Value]
"""The outputs that each dependency block, by name, is taken to have."""


class Read(NamedTuple):
    dependency: str
    path: Path
    """Below `outputs`; empty if all of them are read."""
    location: Location

    def __str__(self) -> str:
        return ".".join(map(str, ("dependency", self.dependency, "outputs", *self.path)))


@dataclass(frozen=True, slots=True)
class Use:
    kind: Literal["input", "file", "setting"]
    target: Path
    """An input's place among the variables, a generated file's name, or a setting's."""
    reads: tuple[Read, ...]
    attribute: Attribute
    file: ConfigFile

    @property
    def is_direct(self) -> bool:
        """Whether it is a reference and nothing more."""
        expression = self.attribute.expression
        return references(expression)[0].node is expression

    def value(self, scenario: Scenario) -> Value:
        """Evaluated as `[for dependency in [SCENARIO] : EXPRESSION][0]`, to bind the name."""
        node = self.attribute.expression
        blocks: Value = {name: {"outputs": outputs} for name, outputs in scenario.items()}
        once = nodes.Literal(node.start, node.end, [blocks])
        loop = nodes.For(node.start, node.end, None, "dependency", once, None, node)
        return dig(self.file.value(_Part(self.attribute, loop)), [0])

    def __str__(self) -> str:
        name = ".".join(map(str, self.target))
        labels = {"input": f"the input {name}", "file": f"the generated file {name}"}
        return labels.get(self.kind, name) if name else "the inputs"


def find_uses(unit: Unit) -> list[Use]:
    """Hooks are left out: they are evaluated again when the plan is applied."""
    return [*_inputs(unit), *_generated(unit), *_settings(unit)]


def _inputs(unit: Unit) -> list[Use]:
    uses: list[Use] = []
    layers = unit.config.layers
    for layer in layers:
        attribute = layer.body.attributes.get("inputs")
        if not attribute or not (root := _expression(attribute)):
            continue
        parts = list(_split(root, ()))
        if all(other.merge_strategy != "deep" for other in layers):
            overridden = {target[:1] for target, node in parts if target and not _inherits(node)}
            uses = [use for use in uses if use.target[:1] not in overridden]
        for target, node in parts:
            uses += _use("input", target, _Part(attribute, node), layer)
    return uses


def _inherits(node: nodes.Node) -> bool:
    """An override that builds on `include.x.inputs` keeps what the include put there."""
    return any(path[0] == "include" and "inputs" in path for path, _, _ in references(node))


def _split(node: nodes.Node, target: Path) -> Iterator[tuple[Path, nodes.Node]]:
    """The smallest parts whose place is plain, so that one unknown does not hide the others."""
    if isinstance(node, nodes.Call) and node.name == "merge" and not node.expand_last:
        for argument in node.arguments:
            yield from _split(argument, target)
    elif isinstance(node, nodes.Object) and node.items:
        for key, value in node.items:
            if isinstance(key, nodes.Literal) and isinstance(key.value, str):
                yield from _split(value, (*target, key.value))
            else:
                yield target, nodes.Object(key.start, value.end, ((key, value),))
    else:
        yield target, node


def _generated(unit: Unit) -> Iterator[Use]:
    in_force = {block.label: (file, block.body) for file, block in unit.config.blocks("generate")}
    for label, (file, body) in in_force.items():
        contents, path, disable = map(body.attributes.get, ("contents", "path", "disable"))
        if contents and not (disable and file.value(disable) is True):
            name = file.value(path) if path else None
            yield from _use("file", (name if isinstance(name, str) else label,), contents, file)


def _settings(unit: Unit) -> Iterator[Use]:
    """What reaches the plan by ways that its files do not show directly."""
    for name in ("generate", "remote_state"):
        if bound := unit.config.attribute(None, name):
            yield from _use("setting", (name,), bound.attribute, bound.file)
    if bound := unit.config.attribute("remote_state", "config"):
        yield from _use("setting", ("remote_state",), bound.attribute, bound.file)
    for file, block in unit.config.blocks("terraform"):
        for extra in block.body.blocks_of("extra_arguments"):
            commands = extra.body.attributes.get("commands")
            listed = file.value(commands) if commands else None
            if not isinstance(listed, list) or "plan" in listed:
                for attribute in extra.body.attributes.values():
                    yield from _use("setting", ("extra_arguments", extra.label), attribute, file)


def _use(
    kind: Literal["input", "file", "setting"], target: Path, attribute: Attribute, file: ConfigFile
) -> Iterator[Use]:
    root = _expression(attribute)
    reads = tuple(
        # The line is not kept for showing, as it may hold other inputs.
        Read(str(path[1]), path[3:], replace(attribute.locate(node), text=""))
        for path, node, _ in (references(root) if root else ())
        if path[0] == "dependency" and len(path) > 1 and path[2:3] in ((), ("outputs",))
    )
    if reads:
        yield Use(kind, target, reads, attribute, file)


def _expression(attribute: Attribute) -> nodes.Node | None:
    try:
        return attribute.expression
    except InputError:
        return None


class _Part(Attribute):
    """One node of an attribute, to be evaluated alone."""

    __slots__ = ("_node", "_whole")

    def __init__(self, whole: Attribute, node: nodes.Node) -> None:
        super().__init__(whole.name, whole.section, whole.source, whole.start, whole.start)
        self._whole = whole
        self._node = node

    @property
    def expression(self) -> nodes.Node:
        return self._node

    def locate(self, node: nodes.Node) -> Location:
        return self._whole.locate(node)
