"""The places where a unit's configuration carries its dependencies' outputs into its plan."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from tgdag.base.diagnostics import InputError, Location
from tgdag.config.config import Config
from tgdag.config.config_file import Bound
from tgdag.config.exposed import ConfigView
from tgdag.config.parts import value_of_part
from tgdag.hcl import nodes
from tgdag.hcl.references import references
from tgdag.hcl.values import Value
from tgdag.plan_review.values import dig
from tgdag.units.output_reads import Steps, uses_of

Kind = Literal["input", "file", "setting"]
Scenario = Mapping[str, Value]
"""The outputs that each dependency block, by name, is taken to have."""


class Read(NamedTuple):
    dependency: str
    path: Steps
    """Below `outputs`; empty if all of them are read."""
    location: Location

    def __str__(self) -> str:
        return ".".join(map(str, ("dependency", self.dependency, "outputs", *self.path)))


@dataclass(frozen=True, slots=True)
class Use:
    """An expression, or a part of one, whose value ends up in the plan."""

    kind: Kind
    target: Steps
    """An input's place among the variables, a generated file's name, or a setting's."""
    bound: Bound
    node: nodes.Node

    def reads(self, blocks: Collection[str]) -> Iterator[Read]:
        for use in uses_of("dependency", self.bound.attribute, self.node):
            if use.steps[1:2] in ((), ("outputs",)):
                # One that is picked by a computed key may be any.
                names = (name for name in blocks if use.name in (name, None))
                yield from (Read(name, use.steps[2:], use.location.bare) for name in names)

    @property
    def is_direct(self) -> bool:
        """Whether it is a reference and nothing more."""
        return any(reference.node is self.node for reference in references(self.node))

    def value(self, scenario: Scenario) -> Value:
        """Evaluated as `[for dependency in [SCENARIO] : EXPRESSION][0]`, to bind the name."""
        start, end = self.node.start, self.node.end
        blocks: Value = {name: {"outputs": outputs} for name, outputs in scenario.items()}
        once = nodes.Literal(start, end, [blocks])
        loop = nodes.For(start, end, None, "dependency", once, None, self.node)
        return dig(value_of_part(*self.bound, loop), [0])

    def __str__(self) -> str:
        name = ".".join(map(str, self.target))
        labels = {"input": f"the input {name}", "file": f"the generated file {name}"}
        return labels.get(self.kind, name) if name else "the inputs"


def read_configs(config: Config) -> dict[str, Config]:
    """By the local that holds each, the files read that have dependency blocks of their own."""
    views = {
        name: layer.lazy_value(attribute)
        for layer in config.layers
        for body in layer.locals_bodies
        for name, attribute in body.attributes.items()
        if attribute.text.startswith("read_terragrunt_config")
    }
    return {
        name: view.config
        for name, view in views.items()
        if isinstance(view, ConfigView) and view.config.blocks("dependency")
    }


def find_uses(config: Config, read: Mapping[str, Config]) -> list[Use]:
    """Hooks are left out: they are evaluated again when the plan is applied."""
    inputs = _inputs(config)
    for name, other in read.items():
        if any(_refers_to_inputs(use.node, ("local", name)) for use in inputs):
            inputs += _inputs(other)
    return [*inputs, *_generated(config), *_settings(config)]


def _inputs(config: Config) -> list[Use]:
    uses: list[Use] = []
    shallow = all(layer.merge_strategy != "deep" for layer in config.layers)
    for layer in config.layers:
        parts = [
            replace(whole, target=target, node=node)
            for whole in _use("input", (), layer.bind(layer.body, "inputs"))
            for target, node in _split(whole.node, ())
        ]
        if shallow and uses:
            # An override that builds on `include.x.inputs` keeps what the include put there.
            own = (x for x in parts if x.target and not _refers_to_inputs(x.node, ("include",)))
            overridden = {use.target[:1] for use in own}
            uses = [use for use in uses if use.target[:1] not in overridden]
        uses += parts
    return uses


def _refers_to_inputs(node: nodes.Node, owner: Steps) -> bool:
    return any(path[: len(owner)] == owner and "inputs" in path for path, _, _ in references(node))


def _split(node: nodes.Node, target: Steps) -> Iterator[tuple[Steps, nodes.Node]]:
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


def _generated(config: Config) -> Iterator[Use]:
    in_force = {block.label: (file, block.body) for file, block in config.blocks("generate")}
    for label, (file, body) in in_force.items():
        contents, path, disable = (file.bind(body, x) for x in ("contents", "path", "disable"))
        if not (disable and disable.value is True):
            name = path.value if path else None
            yield from _use("file", (name if isinstance(name, str) else label,), contents)


def _settings(config: Config) -> Iterator[Use]:
    """What reaches the plan by ways that its files do not show directly."""
    for name in ("generate", "remote_state"):
        yield from _use("setting", (name,), config.attribute(None, name))
    yield from _use("setting", ("remote_state",), config.attribute("remote_state", "config"))
    for file, block in config.blocks("terraform"):
        for extra in block.body.blocks_of("extra_arguments"):
            commands = file.bind(extra.body, "commands")
            listed = commands.value if commands else None
            if not isinstance(listed, list) or "plan" in listed:
                for attribute in extra.body.attributes.values():
                    target = ("extra_arguments", extra.label)
                    yield from _use("setting", target, Bound(file, attribute))


def _use(kind: Kind, target: Steps, bound: Bound | None) -> list[Use]:
    """Nothing for a syntax error, with which Terragrunt would have made no plan."""
    try:
        return [Use(kind, target, bound, bound.attribute.expression)] if bound else []
    except InputError:
        return []
