"""What a walk of a resource graph will look like at a given `-parallelism`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tgdag.base import dag, limits
from tgdag.base.diagnostics import Location
from tgdag.resources.graph import ResourceGraph
from tgdag.resources.walk_order import node_of
from tgdag.schedule.critical_path import critical_path
from tgdag.schedule.policy import Rules
from tgdag.schedule.timeline import Turn, schedule
from tgdag.terraform.address import Address
from tgdag.terraform.apply_log import Apply

DEFAULT_PARALLELISM = 10


class Stint(NamedTuple):
    """From the start of a resource's first instance to the end of its last."""

    address: str
    instances: int
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Prediction:
    parallelism: int
    timed: bool
    """Whether the times come from a log. If not, every operation takes one step."""
    stints: tuple[Stint, ...]
    """In the order of their starts."""
    makespan: float
    peak: int
    chain: tuple[str, ...]
    """The slowest, which no parallelism can shorten."""
    chain_length: float
    guessed: tuple[str, ...]
    """Resources that count as one instance because their number is not known."""


def predict(graph: ResourceGraph, parallelism: int) -> Prediction:
    """A first apply, or a destroy, of everything in an acyclic graph."""
    numbers = {address: resource.instances for address, resource in graph.resources.items()}
    limits.RESOURCE_GRAPH.check(sum(n or 1 for n in numbers.values()), Location(graph.name))
    work = {
        address: [1.0] * (1 if number is None else number)
        for address, number in numbers.items()
        if not graph.destroys or graph.resources[address].mode in ("managed", "module")
    }
    guessed = tuple(address for address in work if numbers[address] is None)
    return _run(graph, work, parallelism, timed=False, guessed=guessed)


def replay(graph: ResourceGraph, apply: Apply, parallelism: int) -> Prediction:
    """The operations of `apply` again. The two halves of a replacement count as one."""
    work: dict[str, dict[Address, float]] = {}
    for operation in apply.operations:
        if node := node_of(operation, graph):
            instances = work.setdefault(node, {})
            instances[operation.address] = instances.get(operation.address, 0) + operation.seconds
    if graph.reversible and {op.action for op in apply.operations} == {"delete"}:
        graph = graph.for_destroy()
    seconds = {node: list(instances.values()) for node, instances in work.items()}
    return _run(graph, seconds, parallelism, timed=True, guessed=())


def _run(
    graph: ResourceGraph,
    work: Mapping[str, Sequence[float]],
    parallelism: int,
    *,
    timed: bool,
    guessed: tuple[str, ...],
) -> Prediction:
    blocks = dag.contract(graph.needs, {address for address in work if work[address]})
    pairs = sum(len(work[a]) * len(work[b]) for a in blocks for b in blocks[a])
    limits.INSTANCE_EDGES.check(pairs, Location(graph.name))
    names = {block: [f"{n} {block}" for n in range(len(work[block]))] for block in blocks}
    needs: dict[str, tuple[str, ...]] = {}
    seconds: dict[str, float] = {}
    for block, awaited in blocks.items():
        blockers = tuple(name for other in awaited for name in names[other])
        needs |= dict.fromkeys(names[block], blockers)
        seconds |= zip(names[block], work[block], strict=True)
    # Like Terragrunt's legacy scheduler, the walk lets whatever is ready race for a slot.
    run = schedule(needs, seconds, Rules(parallelism, legacy=True))
    slowest = critical_path(blocks, {block: max(work[block]) for block in blocks})
    return Prediction(
        parallelism,
        timed,
        _stints(run.turns),
        run.makespan,
        run.peak,
        slowest.names,
        slowest.seconds,
        guessed,
    )


def _stints(turns: Sequence[Turn]) -> tuple[Stint, ...]:
    by_block: dict[str, list[Turn]] = {}
    for turn in turns:
        by_block.setdefault(turn.name.partition(" ")[2], []).append(turn)
    stints = (
        Stint(block, len(own), own[0].start, max(turn.end for turn in own))
        for block, own in by_block.items()
    )
    return tuple(sorted(stints, key=lambda stint: (stint.start, stint.address)))
