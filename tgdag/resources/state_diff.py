"""What differs between two states, and what needs attention in one."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from shlex import quote
from typing import Any, Literal

from tgdag.base.diagnostics import Finding, InputError, Location
from tgdag.terraform.state import Instance, State

Kind = Literal["added", "removed", "changed"]


@dataclass(frozen=True, slots=True)
class Edit:
    """A top-level attribute that differs. Only its name is safe to show."""

    name: str
    before: Any = field(repr=False)
    after: Any = field(repr=False)


@dataclass(frozen=True, slots=True)
class Difference:
    address: str
    """An object's name, or `output.NAME`."""
    kind: Kind
    edits: tuple[Edit, ...] = ()
    notes: tuple[str, ...] = ()
    """Changes that are not to attributes, such as "now tainted"."""


def compare_objects(old: State, new: State) -> list[Difference]:
    before = {instance.name: instance for instance in old.instances}
    after = {instance.name: instance for instance in new.instances}
    found = []
    for name in {**before, **after}:
        if name not in before or name not in after:
            found.append(Difference(name, "added" if name in after else "removed"))
            continue
        edits = _edits(before[name].attributes, after[name].attributes)
        notes = tuple(_notes(before[name], after[name]))
        if edits or notes:
            found.append(Difference(name, "changed", edits, notes))
    return found


def compare_states(old: State, new: State) -> list[Difference]:
    if (old.version is None) != (new.version is None):
        raise InputError(
            "`show -json` output cannot be compared with a state file: values are stored otherwise",
            Location((old if old.version is None else new).file),
            help="give two of the same kind",
        )
    return [*compare_objects(old, new), *_output_differences(old, new)]


def _output_differences(old: State, new: State) -> Iterator[Difference]:
    for name in sorted({*old.outputs, *new.outputs}):
        address, before, after = f"output.{name}", old.outputs.get(name), new.outputs.get(name)
        if before is None or after is None:
            yield Difference(address, "added" if after else "removed")
            continue
        edits = _edits({"value": before.value}, {"value": after.value})
        notes = tuple(_flag_note("sensitive", before.sensitive, after.sensitive))
        if edits or notes:
            yield Difference(address, "changed", edits, notes)


def _edits(before: Mapping[str, Any], after: Mapping[str, Any]) -> tuple[Edit, ...]:
    edits = (Edit(name, before.get(name), after.get(name)) for name in sorted({*before, *after}))
    return tuple(edit for edit in edits if _canonical(edit.before) != _canonical(edit.after))


def _canonical(value: object) -> str:
    """To Python, true equals 1."""
    return json.dumps(value, sort_keys=True)


def _notes(before: Instance, after: Instance) -> Iterator[str]:
    yield from _flag_note("tainted", before.tainted, after.tainted)
    if before.provider != after.provider:
        yield f"provider now {after.provider}"
    if set(before.dependencies) != set(after.dependencies):
        yield "other dependencies"


def _flag_note(flag: str, before: bool, after: bool) -> Iterator[str]:
    if before != after:
        yield f"now {flag}" if after else f"no longer {flag}"


def state_findings(state: State) -> list[Finding]:
    """Objects that the next apply will destroy, whatever the configuration says."""
    place = Location(state.file)
    found = []
    for instance in state.instances:
        address = str(instance.address)
        if instance.deposed:
            message = f"{instance.name} is left from a failed create_before_destroy replacement"
            advice = "the next successful apply destroys it"
            found.append(Finding("deposed-object", "warning", message, place, help=advice))
        elif instance.tainted:
            message = f"{address} is tainted, so everyone's next apply replaces it"
            advice = (
                "`untaint` keeps it; to replace an object on purpose, "
                f"prefer `apply -replace={quote(address)}` to `taint`"
            )
            found.append(Finding("tainted-object", "warning", message, place, help=advice))
    return found
