"""Which nodes start when: Terragrunt's two schedulers, with no clock and no tasks.

A driver calls `take` for the nodes to start now, and `done` for each that ends. It reports
everything that ends at one instant, in dispatch order, before it calls `take` again.

The pool (0.89 and later) works through one frozen batch at a time: all the nodes that were ready
when the last batch ran out, in queue order. The legacy scheduler serves nodes as they get ready.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from random import Random

from tgdag.base import dag
from tgdag.base.diagnostics import InputError


@dataclass(frozen=True, slots=True)
class Rules:
    """The flags of a run that steer its dispatch."""

    parallelism: int | None = None
    """None is no limit, as in Terragrunt."""
    fail_fast: bool = False
    ignore_errors: bool = False
    ignore_order: bool = False
    legacy: bool = False
    seed: int = 0
    """Picks one of the legacy scheduler's possible orders."""

    def __post_init__(self) -> None:
        if self.parallelism is not None and self.parallelism < 1:
            raise InputError(
                f"the parallelism must be 1 or more, not {self.parallelism}",
                help="leave it out for no limit",
            )

    @property
    def stops_at_failure(self) -> bool:
        """The legacy scheduler accepts `--fail-fast` and does nothing with it."""
        return self.fail_fast and not self.legacy


@dataclass(frozen=True, slots=True)
class Queue:
    """An acyclic graph made ready for many runs. A node is its position in the queue order."""

    names: tuple[str, ...]
    blockers: tuple[tuple[int, ...], ...]
    waiters: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, needs: dag.Needs) -> Queue:
        names = dag.order(needs)
        if len(names) != len(needs):
            raise ValueError("a graph with a cycle cannot be scheduled")
        position = {name: node for node, name in enumerate(names)}
        blockers = tuple(tuple([position[target] for target in needs[name]]) for name in names)
        waiters: list[list[int]] = [[] for _ in names]
        for node, targets in enumerate(blockers):
            for target in targets:
                waiters[target].append(node)
        return cls(tuple(names), blockers, tuple(map(tuple, waiters)))

    def nodes(self, names: Iterable[str]) -> frozenset[int]:
        wanted = set(names)
        return frozenset(node for node, name in enumerate(self.names) if name in wanted)


class Policy(ABC):
    """The state of one run."""

    def __init__(self, queue: Queue, rules: Rules) -> None:
        self._rules = rules
        self._waiters = queue.waiters
        self._free = rules.parallelism or len(queue.names)
        self._waiting = [True] * len(queue.names)
        self._blocked_by = [0 if rules.ignore_order else len(each) for each in queue.blockers]
        self._ready = [node for node, count in enumerate(self._blocked_by) if not count]

    @abstractmethod
    def take(self) -> list[int]:
        """The nodes to start now, in dispatch order."""

    def resume(self, running: Collection[int], over: Collection[int]) -> None:
        """Begin in the middle of a run. Those that are `over` hold no slot and block nothing."""
        for node in (*running, *over):
            self._waiting[node] = False
        self._free -= len(running)
        for waiter in (waiter for node in over for waiter in self._waiters[node]):
            self._blocked_by[waiter] -= not self._rules.ignore_order
        blocked = enumerate(self._blocked_by)
        self._ready = [node for node, count in blocked if self._waiting[node] and not count]

    def done(self, node: int, failed: bool = False) -> list[int]:
        """Free the slot of `node`. Returns the nodes that exit early because it failed."""
        self._free += 1
        cancelled = self._cancel_after(node) if failed else []
        blocked_by = self._blocked_by
        for waiter in self._waiters[node]:
            blocked_by[waiter] -= 1
            if not blocked_by[waiter] and self._waiting[waiter]:
                self._ready.append(waiter)
        return cancelled

    def _cancel_after(self, failed: int) -> list[int]:
        if self._rules.ignore_errors:
            return []
        reached = [failed]
        for node in reached:
            for waiter in self._waiters[node]:
                if self._waiting[waiter]:
                    self._waiting[waiter] = False
                    reached.append(waiter)
        return sorted(reached[1:])


class Pool(Policy):
    def __init__(self, queue: Queue, rules: Rules) -> None:
        super().__init__(queue, rules)
        self._batch: list[int] = []  # last member first
        self._head: int | None = None
        self._stopped = False

    def take(self) -> list[int]:
        started = []
        head = self._claim() if self._head is None else self._head
        while head is not None and self._free:
            started.append(head)
            self._free -= 1
            head = self._claim()
        self._head = head
        return started

    def _claim(self) -> int | None:
        """Terragrunt claims the next node before a slot is free; no failure cancels it after."""
        while self._batch or self._ready:
            if not self._batch:
                self._batch, self._ready = sorted(self._ready, reverse=True), []
            node = self._batch.pop()
            if self._waiting[node]:
                self._waiting[node] = False
                return node
        return None

    def _cancel_after(self, failed: int) -> list[int]:
        if not self._rules.fail_fast:
            return super()._cancel_after(failed)
        if self._stopped:
            return []
        cancelled = [node for node, waiting in enumerate(self._waiting) if waiting]
        self._waiting, self._stopped = [False] * len(self._waiting), True
        return cancelled


class Legacy(Policy):
    """`--queue-ignore-dag-order` drops its edges altogether, so a failure then cancels nothing."""

    def __init__(self, queue: Queue, rules: Rules) -> None:
        super().__init__(queue, rules)
        self._line: deque[int] = deque()
        self._random = Random(rules.seed)

    def take(self) -> list[int]:
        self._random.shuffle(self._ready)
        self._line += self._ready
        self._ready = []
        started = [self._line.popleft() for _ in range(min(self._free, len(self._line)))]
        self._free -= len(started)
        return started

    def _cancel_after(self, failed: int) -> list[int]:
        return [] if self._rules.ignore_order else super()._cancel_after(failed)


def new_policy(queue: Queue, rules: Rules) -> Policy:
    return Legacy(queue, rules) if rules.legacy else Pool(queue, rules)
