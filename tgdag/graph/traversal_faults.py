"""Where Terragrunt does not follow a filter's `...` as it is written, or fails on the way."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from tgdag.base.diagnostics import Finding, some
from tgdag.config.explain import unknown_finding
from tgdag.config.includes import discovery_attributes
from tgdag.graph.filters import Match, Not, Query, Reach, Term, Traversal, needs_contents
from tgdag.hcl.values import first_unknown
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit


class Traversals:
    """Terragrunt sorts each unit into one class, by the first term that it finds to match.

    With `--filter db... --filter ...db`, db is a target of the first query and the second loses
    it. With `--filter db... --filter reading=x`, db is simply selected if it reads x.
    """

    def __init__(
        self, tree: Tree, queries: Sequence[Query], matching: Callable[[Term], Collection[Unit]]
    ) -> None:
        self._release = tree.release
        taken = {unit for query in queries for term in query for unit in self._take(term, matching)}
        self._lost: dict[Unit, None] = {}
        self._followed: list[Traversal] = []
        self._unread = False
        for query in queries:
            earlier = set(taken)
            for term in (term for term in query if isinstance(term, Traversal)):
                self._unread |= needs_contents(term.target)
                targets = () if needs_contents(term.target) else matching(term.target)
                self._lost |= {unit: None for unit in targets if unit in earlier}
                self._followed += [term] if not earlier.issuperset(targets) else []
                taken.update(targets)

    def _take(self, term: Term, matching: Callable[[Term], Collection[Unit]]) -> Collection[Unit]:
        plain = term.term if isinstance(term, Not) else term
        early = isinstance(term, Match) and not self._release.traverses_every_target
        return matching(plain) if early or needs_contents(plain) else ()

    def findings(self, nearby: Callable[[Reach], Iterable[Unit]]) -> Iterator[Finding]:
        if self._lost:
            lost = some([unit.path for unit in self._lost])
            message = f"Terragrunt {self._release} may not follow the edges of {lost}"
            details = ("it loses a unit's `...` if another term matches that unit too",)
            yield Finding("lost-traversal", "warning", message, details=details)
        if self._unread:
            message = "Terragrunt selects nothing for reading= or source= together with `...`"
            details = ("it looks for the units to start from before it has read any",)
            yield Finding("lost-traversal", "warning", message, details=details)
        searched = (
            x for term in self._followed if term.dependents for x in nearby(term.dependents)
        )
        yield from islice(filter(None, map(_broken_neighbour, searched)), 1)


def _broken_neighbour(unit: Unit) -> Finding | None:
    """Such as a template in a catalog, which works only where a stack puts it."""
    for bound in discovery_attributes(unit.config):
        if (unknown := first_unknown(bound.value)) and unknown.cause.fails:
            message = "Terragrunt's search for dependents fails here, and that stops a run"
            help = "pass --discovery-boundary DIR (1.1.3), or select with tgdag affected"
            finding = unknown_finding("broken-neighbour", message, bound.location, unknown)
            return replace(finding, severity="warning", unit=unit.path, help=help)
    return None
