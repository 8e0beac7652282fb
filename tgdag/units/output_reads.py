"""Where a unit's files refer to `dependency.NAME`, and whether those references must succeed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from tgdag.base.diagnostics import Location
from tgdag.config.config import Config, ConfigFile
from tgdag.config.model import Dependency
from tgdag.config.parts import value_of_part
from tgdag.hcl import nodes
from tgdag.hcl.nodes import Node
from tgdag.hcl.outline import Attribute, Body, once_per_body
from tgdag.hcl.references import references
from tgdag.hcl.values import Unknown

Steps = tuple[str | int, ...]
_Condition = tuple[Node, bool]
"""An expression, and whether it must be true (for a loop's collection: not empty) or false."""


class Use(NamedTuple):
    steps: Steps
    """What follows the variable, as far as it is literal."""
    attribute: Attribute
    node: Node
    guarded: bool
    """Under `try`, `can` or a `lookup` with a default, or reached through another file's value."""
    conditions: tuple[_Condition, ...]
    borrowed: bool = False
    """Through another file's value, as in `local.common.dependency`."""

    @property
    def name(self) -> str | None:
        """None where the dependency is picked by a computed key, or all are passed on."""
        return str(self.steps[0]) if self.steps else None

    @property
    def output(self) -> str | None:
        return str(self.steps[2]) if self.steps[1:2] == ("outputs",) and self.steps[2:] else None

    @property
    def location(self) -> Location:
        return self.attribute.locate_safely(self.node)

    def must_succeed(self, file: ConfigFile) -> bool | None:
        """Whether a failure here fails the unit, as one in a branch not taken does not.

        None if that cannot be worked out.
        """
        if self.guarded:
            return False
        verdict: bool | None = True
        for node, wanted in self.conditions:
            value = value_of_part(file, self.attribute, node)
            if not isinstance(value, bool | list | dict):
                verdict = None
            elif bool(value) != wanted:
                return False
        return verdict


class OutputRead(NamedTuple):
    block: Dependency
    output: str
    use: Use
    certain: bool
    """False if it may lie in a branch that is not taken, or a file of the unit is at fault."""
    supplier: str | None
    """The block's target, or for a stack the one of its units that `output` names."""
    name: str | None
    """The supplier's output. None if all of a stack's unit's are read."""


def dependency_uses(config: Config) -> list[tuple[ConfigFile, Use]]:
    """In every file: Terragrunt evaluates even an include that it does not merge."""
    uses = [(file, use) for file in config.files for use in _uses_in(file.body)]
    rules = [x.labels for file in config.files for x in file.body.blocks_of("expansion")]
    if not (expanded := {labels[1] for labels in rules if labels[:1] == ("dependency",)}):
        return uses
    labels = [x.label for file in config.files for x in file.body.blocks_of("dependency")]
    return [
        (file, each)
        for file, use in uses
        for each in (_by_instance(use, labels) if use.name in expanded else [use])
    ]


def _by_instance(use: Use, labels: Iterable[str]) -> list[Use]:
    """For an expanded block: `dependency.db["eu"].outputs.id` uses the block `db[eu]`. Without a
    key that is written out, any of the instances may be used, and for anything."""
    instances = list(dict.fromkeys(x for x in labels if x.startswith(f"{use.name}[")))
    if use.steps[1:] and f"{use.name}[?]" not in instances:
        return [use._replace(steps=(f"{use.name}[{use.steps[1]}]", *use.steps[2:]))]
    return [use._replace(steps=(label,), guarded=True) for label in instances]


def _of_stack(members: Mapping[str, str], steps: Steps) -> list[tuple[str, Steps]]:
    """The units that the steps after `outputs` lead to, each with the steps that are left."""
    names = list(map(str, steps))
    for length in range(1, len(names) + 1):
        if (unit := members.get(".".join(names[:length]))) is not None:
            return [(unit, steps[length:])]
    group = "".join(f"{name}." for name in names)
    return [(unit, ()) for name, unit in members.items() if name.startswith(group)]


def outputs_read(
    config: Config,
    declared: Iterable[Dependency],
    units_of_stack: Callable[[str | None], Mapping[str, str] | None],
) -> list[OutputRead]:
    """The outputs, read by name, that the unit cannot or may not do without."""
    blocks = {block.name: block for block in declared}
    reads = []
    for file, use in dependency_uses(config):
        block = blocks.get(use.name or "")
        if block and use.output is not None and use.attribute.section != "locals":
            needed = use.must_succeed(file)
            if needed is not False:
                certain = bool(needed) and not config.problems
                supplier, name = block.target, use.steps[2:]
                if (members := units_of_stack(supplier)) is not None:
                    supplier, name = next(iter(_of_stack(members, name)), (None, ()))
                output = str(name[0]) if name else None
                reads.append(OutputRead(block, use.output, use, certain, supplier, output))
    return reads


class OutputUse(NamedTuple):
    """A line that takes an output of another unit, whether or not it could do without."""

    block: Dependency
    supplier: str
    name: str | None
    """None if all are passed on, or one is picked by a computed key."""
    use: Use


def output_uses(
    configs: Iterable[tuple[Config, Iterable[Dependency]]],
    units_of_stack: Callable[[str | None], Mapping[str, str] | None],
) -> list[OutputUse]:
    """`configs` are the unit's and those that it reads, each with its blocks.

    `local.links.dependency.db` names a block of a file that is read.
    """
    own = [(config, list(blocks)) for config, blocks in configs]
    found = []
    for config, blocks in own:
        others = [block for each, theirs in own if each is not config for block in theirs]
        uses = [use for _, use in dependency_uses(config)]
        expanded = {x.name.partition("[")[0] for x in others if x.name.endswith("]")}
        for use in [x for x in uses if x.borrowed and x.name in expanded]:
            uses.remove(use)
            uses += _by_instance(use, (block.name for block in others))
        for use in uses:
            if use.steps[1:2] not in ((), ("outputs",)):
                continue
            pools = (others, blocks) if use.borrowed else (blocks,)
            named = ([x for x in pool if use.name in (x.name, None)] for pool in pools)
            for block in next(filter(None, named), ()):
                reached = [(block.target or "", use.steps[2:])]
                if (members := units_of_stack(block.target)) is not None:
                    reached = _of_stack(members, use.steps[2:])
                for path, steps in reached if block.enabled is not False else ():
                    name = str(steps[0]) if steps else None
                    found += [OutputUse(block, path, name, use)] if path else []
    return found


def is_mocked_on_apply(block: Dependency, output: str, has_outputs: bool) -> bool | None:
    """Whether a mock supplies it even after the dependency is applied. None if unknown."""
    mocks = block.mocks
    if mocks is None:
        return False
    conditions = [
        None if isinstance(mocks.outputs, Unknown) else output in mocks.outputs,
        mocks.allowed_for("apply"),
    ]
    if has_outputs and block.skip_outputs is not True:
        if isinstance(block.skip_outputs, Unknown) or isinstance(mocks.merge_strategy, Unknown):
            conditions.append(None)
        else:
            conditions.append(mocks.merge_strategy != "no_merge")
    return False if False in conditions else None if None in conditions else True


@once_per_body
def _uses_in(body: Body) -> list[Use]:
    attributes = (found for found in body.all_attributes() if "dependency" in found.text)
    return [use for attribute in attributes for use in uses_of("dependency", attribute)]


def uses_of(variable: str, attribute: Attribute, part: Node | None = None) -> Iterator[Use]:
    """In an attribute or a part of it; also through another file, as `local.common.dependency`."""
    root = part or attribute.parsed
    if root is None:  # It may use anything. The error itself is another rule's.
        yield Use((), attribute, nodes.Node(0, 0), True, ())
        return
    found = [each for each in references(root, of_calls=True) if variable in each.path]
    conditions = _conditions(root) if found else {}
    for path, node, guarded in found:
        at = path.index(variable)
        yield Use(path[at + 1 :], attribute, node, guarded or at > 0, conditions[id(node)], at > 0)


def _conditions(root: Node) -> dict[int, tuple[_Condition, ...]]:
    """By the id of each node, what must hold for its value to count."""
    found: dict[int, tuple[_Condition, ...]] = {id(root): ()}
    for node in nodes.walk(root):
        for child in node.children():
            found[id(child)] = (*found[id(node)], *_conditions_on(child, node))
    return found


def _conditions_on(child: Node, parent: Node) -> Iterator[_Condition]:
    if isinstance(parent, nodes.Conditional) and child is not parent.condition:
        yield parent.condition, child is parent.if_true
    elif isinstance(parent, nodes.Binary) and parent.operator in ("&&", "||"):
        yield parent.right if child is parent.left else parent.left, parent.operator == "&&"
    elif isinstance(parent, nodes.For) and child is not parent.collection:
        yield parent.collection, True
        if parent.condition is not None and child is not parent.condition:
            yield parent.condition, True
