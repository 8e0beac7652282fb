"""The files that a root module and the modules below it read, given its variables.

Most of it is the same for every unit, and is worked out once with the variables unknown. Only the
attributes that this leaves open are evaluated again for each unit.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Location
from tgdag.hcl import conversions
from tgdag.hcl.arms import is_untaken
from tgdag.hcl.evaluator import evaluate
from tgdag.hcl.listings import condensed
from tgdag.hcl.named_paths import handed
from tgdag.hcl.outline import Attribute
from tgdag.hcl.partial_paths import PRODUCED, Shape
from tgdag.hcl.unknowns import arms_of, derived, one_of
from tgdag.hcl.values import Cause, Lazy, Term, Unknown, Value
from tgdag.terraform.declarations import Declaration
from tgdag.terraform.module_instance import Given, ModuleInstance
from tgdag.terraform.module_scope import NAMED, ModuleRead
from tgdag.terraform.modules import MOST_CALLS, Call, Module, ModuleReader, is_local

_Chain = tuple[Location, ...]
_IN_A_RUN = Unknown(Cause("is known only in a run"), term=Term("var"))
_PRODUCED = Unknown(Cause("comes from a resource", rule=PRODUCED))
_MAY_NAME_A_PATH = re.compile(r"file|template|path\.|local\.|\.\./").search


class Use(NamedTuple):
    """A module in the tree of calls."""

    module: Module
    chain: _Chain
    """The `source` line that calls it, then those that lead there. Empty for the root."""
    reads: list[ModuleRead]
    unknown_sources: list[tuple[Unknown, Location]]


class _Slot(NamedTuple):
    """An attribute, and the blocks around it, outermost first."""

    attribute: Attribute
    blocks: tuple[Declaration, ...] = ()


class _Shared(NamedTuple):
    reads: list[ModuleRead]
    open: list[_Slot]


class ModuleReads:
    def __init__(self, reader: ModuleReader, top: str) -> None:
        """Only a path in `top` counts as named."""
        self._reader = reader
        self._top = top
        self._shared = cache(self._share)

    def of(self, root: Module, given: Given, *, thorough: bool = False) -> Iterator[Use]:
        """`thorough` follows the variables into every attribute, not only into those that read."""
        pending: list[tuple[_Reading, _Chain]] = [
            (_Reading(self._reader, root, given, root.directory), ())
        ]
        seen = {root.directory}
        for scope, chain in pending:
            module = scope.module
            shared = (
                _Shared([], _slots(module)) if thorough else self._shared(module, root.directory)
            )
            reads = [*shared.reads, *(x for slot in shared.open for x in self._reads(scope, slot))]
            use = Use(module, chain, reads, [])
            for call in module.calls.values():
                few = len(pending) < MOST_CALLS
                for directory in self._called(call, scope, use):
                    if few or directory not in seen:
                        seen.add(directory)
                        child, block = self._reader.read(directory), call.declaration
                        passed = scope.passed_to(block) if few else _unknown
                        inner = _Reading(self._reader, child, passed, root.directory, block)
                        pending.append((inner, (call.location, *chain)))
            yield use

    def _called(self, call: Call, scope: _Reading, use: Use) -> Iterator[str]:
        files = self._reader.files
        if call.source is not None:
            # No change to the repository alters a fetched module.
            if call.directory and not files.fetched_top(call.directory):
                yield call.directory
            return
        for source in arms_of(scope.argument(call.declaration, "source")):
            if isinstance(source, Unknown):
                use.unknown_sources.append((source, call.location))
            elif isinstance(source, str) and is_local(source):
                yield paths.join(files.resolve(use.module.directory), source)

    def _share(self, module: Module, root: str) -> _Shared:
        shared = _Shared([], [])
        scope = _Reading(self._reader, module, _unknown, root)
        for slot in _slots(module):
            if _MAY_NAME_A_PATH(slot.attribute.text) or self._top in slot.attribute.text:
                reads = self._reads(scope, slot)
                if any(x.kind == "unknown" or isinstance(x.matches, Shape) for x in reads):
                    shared.open.append(slot)
                else:
                    shared.reads.extend(reads)
        return shared

    def _reads(self, scope: _Reading, slot: _Slot) -> list[ModuleRead]:
        value, reads = scope.noting(slot)
        if slot.blocks:
            for kind, path, matches in handed(value, [scope.top], self._top):
                reads.append(ModuleRead(kind, path, NAMED, slot.attribute.location, matches))
        return [
            ModuleRead(*read) for read in condensed(list(dict.fromkeys(reads)), self._reader.files)
        ]


def _unknown(name: str) -> Sequence[Value]:
    return [_IN_A_RUN]


def _slots(module: Module) -> list[_Slot]:
    found = [_Slot(attribute) for attribute in module.locals.values()]
    pending: list[tuple[Declaration, ...]] = [(block,) for block in module.declarations()]
    for blocks in pending:
        *_, block = blocks
        passed_over = ("description", "type", *["source"] * (block.type == "module"))
        found += [_Slot(x, blocks) for x in block.attributes.values() if x.name not in passed_over]
        pending += [(*blocks, inner) for inner in block.blocks]
    return found


class _Reading(ModuleInstance):
    """It notes what each attribute reads. One evaluation stands for all instances of a block, so
    `each` and a dynamic block's iterator are any of their elements."""

    def __init__(
        self,
        reader: ModuleReader,
        module: Module,
        given: Given,
        top: str,
        called_by: Declaration | None = None,
    ) -> None:
        super().__init__(reader, module, given, top, called_by)
        self.top = top
        self._iterators: dict[str, Value] = {}
        self._apart: dict[Attribute, tuple[Value, list[ModuleRead]]] = {}

    def variable(self, name: str) -> Value | Lazy:
        if name in self._iterators:
            return self._iterators[name]
        if name in ("var", "local", "path"):
            return super().variable(name)
        return _IN_A_RUN if name in ("count", "each", "terraform", "tofu") else _PRODUCED

    def noting(self, slot: _Slot) -> tuple[Value, list[ModuleRead]]:
        """The value, and what the attribute itself reads. One that is never evaluated is null."""
        if slot.attribute not in self._apart:
            self._apart[slot.attribute] = _IN_A_RUN, []  # what a cycle finds
            outer = self.reads, self._iterators
            self._iterators = {}
            self.reads = []
            made = all(self._enter(block, slot.attribute) for block in slot.blocks)
            self.reads = []
            value = evaluate(slot.attribute, self) if made else None
            reads, self.reads = self.reads, []
            holds = partial(evaluate, scope=self)
            reads = [
                x for x in reads if not (x.cause and is_untaken(slot.attribute, x.location, holds))
            ]
            self._apart[slot.attribute] = value, reads
            self.reads, self._iterators = outer
        value, reads = self._apart[slot.attribute]
        return value, list(reads)

    def argument(self, block: Declaration, name: str) -> Value:
        attribute = block.attributes.get(name)
        return self.noting(_Slot(attribute, (block,)))[0] if attribute else None

    def _local(self, attribute: Attribute) -> Value:
        return self.noting(_Slot(attribute))[0]

    def _enter(self, block: Declaration, attribute: Attribute) -> bool:
        """Binds the block's iterator. False if there is no such block."""
        repeats = block.attributes.get("for_each") or block.attributes.get("count")
        if repeats is None or repeats is attribute:
            return True
        collection = evaluate(repeats, self)
        if repeats.name == "count":
            return collection != 0
        name = block.iterator if block.type == "dynamic" else "each"
        elements = [each for arm in arms_of(collection) for each in _elements(arm)]
        if elements:
            self._iterators[name] = one_of(elements, _IN_A_RUN)
        return bool(elements)


def _elements(collection: Value) -> list[Value]:
    if isinstance(collection, Unknown):
        return [derived(collection, "each", (collection,))]
    if not isinstance(collection, list | dict):
        return []
    pairs = conversions.elements(collection)
    return [{"key": key, "value": value} for key, value in pairs]
