"""What a module's `moved` and `removed` blocks do to the objects in a state."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from tgdag.base.diagnostics import InputError
from tgdag.hcl import nodes
from tgdag.hcl.evaluator import evaluate
from tgdag.hcl.expressions import parse_expression
from tgdag.hcl.outline import Attribute
from tgdag.hcl.scanning import Fault
from tgdag.terraform.address import Key
from tgdag.terraform.declarations import Declaration
from tgdag.terraform.modules import Module
from tgdag.units.objects import MODULE, Expansion, Part, Path


class Move(NamedTuple):
    """A `moved` block. Its addresses start at the module that holds it."""

    source: Path
    target: Path

    @property
    def whole(self) -> bool:
        """With no key at either end, it moves every instance of a block, and they keep theirs."""
        return self.source[-1].key is None and self.target[-1].key is None


Proposed = Collection[tuple[Module, Move]]


class Statements:
    """Those of one unit's modules, applied to `state`, the objects that it has. The `extra` ones
    are not written yet."""

    def __init__(self, root: Expansion, state: Collection[Path], extra: Proposed = ()) -> None:
        self._extra = extra
        self._root = root
        self._moves: dict[Module, list[Move]] = {}
        starts = [path[:end] for path in state for end in range(1, len(path) + 1)]
        self._instances = set(starts)
        self._blocks = {(*path[:-1], path[-1].name) for path in starts}

    def moved(self, path: Path) -> Path:
        """Where an object ends up. Moves chain, and the one that names it most closely goes first.

        With `a` to `b` in the root module and `x.old` to `x.new` inside the module that they
        call, `module.a.x.old` becomes `module.b.x.old` and then `module.b.x.new`.
        """
        done: set[tuple[int, Move]] = set()
        while True:
            fitting = [
                (depth, move)
                for depth, move in self._moves_along(path)
                if (depth, move) not in done and _fits(path[depth:], move)
            ]
            if not fitting:
                return path
            depth, move = max(fitting, key=lambda x: (x[0] + len(x[1].source), not x[1].whole))
            done.add((depth, move))
            end = depth + len(move.source)
            key = path[end - 1].key if move.whole else move.target[-1].key
            target = (*path[:depth], *move.target[:-1], Part(move.target[-1].name, key))
            block = (*target[:-1], target[-1].name)
            # OpenTofu leaves an object where it is if the new address is taken.
            if not (block in self._blocks if move.whole else target in self._instances):
                path = (*target, *path[end:])

    def names(self, path: Path) -> bool:
        """Whether a `moved` block starts or ends at this very block, with whatever keys."""
        return any(
            _names(end) == _names(path[depth:])
            for depth, move in self._moves_along(path)
            for end in move
        )

    def selects(self, instance: Path) -> bool:
        """Whether a `moved` block starts or ends at this instance of a module, or at a resource
        directly in it. A block inside the module counts too, for all of its instances."""
        for depth, move in self._moves_along((*instance, Part(""))):
            wanted = instance[depth:]
            for end in move:
                if not end[-1].name.startswith(MODULE):
                    end = end[:-1]
                elif move.whole and wanted:
                    end = (*end[:-1], Part(end[-1].name, wanted[-1].key))
                if end == wanted:
                    return True
        return False

    def clashes(self, move: Move) -> bool:
        """Whether a `moved` block starts near its source, or ends near its target."""
        return any(
            all(a.name == b.name for a, b in zip(written[side], move[side][depth:], strict=False))
            for side in (0, 1)
            for depth, written in self._moves_along(move[side])
        )

    def may_move(self, path: Path) -> bool:
        """Whether one could apply to a part of `path`, if its keys or its contents were known."""
        return any(
            all(a.name == b.name for a, b in zip(move.source, path[depth:], strict=False))
            and (len(move.source) > len(path) - depth or _has_unknown_key(path[depth:], move))
            for depth, move in self._moves_along(path)
        )

    def removal(self, path: Path) -> Declaration | None:
        """The `removed` block that covers an object, whatever its keys. Of several, the last."""
        found = None
        for depth, module in self._modules_along(path):
            for block in (x for x in module.others if x.type == "removed"):
                source = _endpoint(block.attributes.get("from"))
                if source and _names(source) == _names(path[depth : depth + len(source)]):
                    found = block
        return found

    def _moves_along(self, path: Path) -> Iterator[tuple[int, Move]]:
        for depth, module in self._modules_along(path):
            if module not in self._moves:
                written = (x.attributes for x in module.others if x.type == "moved")
                ends = ((_endpoint(x.get("from")), _endpoint(x.get("to"))) for x in written)
                self._moves[module] = [Move(a, b) for a, b in ends if a and b]
                self._moves[module] += (move for home, move in self._extra if home is module)
            yield from ((depth, move) for move in self._moves[module])

    def _modules_along(self, path: Path) -> Iterator[tuple[int, Module]]:
        return enumerate(each.module for each in self._root.modules_along(path))


def destroys(removal: Declaration, module: Expansion) -> bool | None:
    """Whether a `removed` block destroys its objects, or only forgets them. Where it does not
    say, Terraform destroys and OpenTofu forgets, so the answer is None unless the tool is known."""
    if written := _destroy_argument(removal):
        return evaluate(written, module) not in (False, "false")
    if module.unit.binary_name.startswith("tofu"):
        return False
    return module.unit.runs_terraform or None


def is_spared(block: Declaration, module: Expansion) -> bool:
    """Whether a resource says `destroy = false`. OpenTofu notes that in the state, and forgets
    the object where it would destroy it, even once the block is gone."""
    written = _destroy_argument(block)
    return written is not None and evaluate(written, module) in (False, "false")


def _destroy_argument(block: Declaration) -> Attribute | None:
    said = (x.attributes.get("destroy") for x in block.blocks if x.type == "lifecycle")
    return next(filter(None, said), None)


def _names(path: Path) -> list[str]:
    return [part.name for part in path]


def _fits(path: Path, move: Move) -> bool:
    *way, last = move.source
    if len(path) <= len(way) or list(path[: len(way)]) != way:
        return False
    return path[len(way)].name == last.name if move.whole else path[len(way)] == last


def _has_unknown_key(path: Path, move: Move) -> bool:
    return any(part.key is ... for part in path[: len(move.source) - move.whole])


def _endpoint(written: Attribute | None) -> Path:
    """Empty if it is no address."""
    with suppress(InputError, Fault, RecursionError):
        node = written.expression if written else None
        if isinstance(node, nodes.Literal) and isinstance(node.value, str):  # as JSON has it
            node = parse_expression(node.value)
        steps: list[tuple[str, Key]] = []
        key: Key = None
        while isinstance(node, nodes.GetAttr | nodes.Index):
            if isinstance(node, nodes.GetAttr):
                steps, key = [(node.name, key), *steps], None
            elif isinstance(node.key, nodes.Literal) and isinstance(node.key.value, int | str):
                key = node.key.value
            else:
                return ()
            node = node.target
        if isinstance(node, nodes.Variable) and len(steps) % 2:
            steps = [(node.name, None), *steps]
            pairs = zip(steps[::2], steps[1::2], strict=True)
            return tuple(Part(f"{kind}.{name}", key) for (kind, _), (name, key) in pairs)
    return ()
