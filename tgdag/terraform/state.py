"""State files of format 4, and what `show -json` prints for one."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tgdag.base.diagnostics import InputError, Location
from tgdag.base.textio import StrPath
from tgdag.terraform.address import Address, object_name
from tgdag.terraform.document import Record, format_version, kind_of, parse_document, read_input

FORMAT = 4


@dataclass(frozen=True, slots=True)
class Instance:
    """One object. A failed replacement leaves two at an address, one of them deposed."""

    address: Address
    provider: str
    """`registry.opentofu.org/hashicorp/aws`, followed by `.ALIAS` if it has one."""
    tainted: bool
    deposed: str | None
    dependencies: tuple[str, ...]
    """Block addresses (see `Address.block`) of all that it waits for, directly or not."""
    attributes: Mapping[str, Any] = field(repr=False)
    record: Mapping[str, Any] = field(repr=False)
    """All that the file says of it."""

    @property
    def name(self) -> str:
        return object_name(self.address, self.deposed)


@dataclass(frozen=True, slots=True)
class Output:
    sensitive: bool
    value: Any = field(repr=False)
    type: Any = field(repr=False)


@dataclass(frozen=True, slots=True)
class State:
    file: str
    version: int | None
    """None for `show -json` output, which has no serial or lineage either."""
    tool_version: str | None
    serial: int | None
    lineage: str | None
    instances: tuple[Instance, ...]
    outputs: Mapping[str, Output]
    empty: bool
    """No outputs and no resources, not even one that has no instances."""
    check_results: tuple[Any, ...] = field(default=(), repr=False)


def read_state(path: StrPath) -> State:
    return parse_state(*read_input(path))


def parse_state(data: bytes, name: str) -> State:
    document = parse_document(data, name)
    match kind_of(document):
        case "state":
            return _stored_state(document)
        case "shown state":
            return _shown_state(document)
        case "plan":
            raise InputError(
                "this is a plan, not a state", Location(name), help="`tgdag plans` reads plans"
            )
    raise InputError("this is not a state: it has no version and serial", Location(name))


def read_stored_state(path: str, *, may_be_absent: bool = False) -> State | None:
    """A state with its serial and lineage. Zero bytes are no state, as they are to the tools."""
    if may_be_absent and path != "-" and _absent(path):
        return None
    data, name = read_input(path)
    state = parse_state(data, name) if data else None
    if state and state.serial is None:
        raise InputError(
            "this is the output of `show -json`, which has no serial or lineage",
            Location(name),
            help="get the state itself with `tofu state pull` (or terraform)",
        )
    return state


def _absent(path: str) -> bool:
    """`os.path.exists` would also deny a state that is there but may not be read."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _stored_state(document: Record) -> State:
    _check_format(document)
    return State(
        document.file,
        FORMAT,
        document.optional("terraform_version", str),
        document.required("serial", int),
        document.optional("lineage", str) or "",
        tuple(_stored_instances(document)),
        _outputs(document),
        not document.data.get("resources") and not document.data.get("outputs"),
        tuple(document.optional("check_results", list) or ()),
    )


def _check_format(document: Record) -> None:
    version = document.required("version", int)
    place = Location(document.file)
    if "backend" in document.data:
        raise InputError(
            "this is the backend's configuration, not a state",
            place,
            help="get the state with `tofu state pull` (or terraform)",
        )
    if version < FORMAT:
        raise InputError(
            f"state format {version} is older than tgdag reads ({FORMAT}, since Terraform 0.12)",
            place,
            help="apply once with a newer Terraform to upgrade it",
        )
    if version > FORMAT:
        message = f"state format {version} is newer than tgdag reads ({FORMAT})"
        raise InputError(message, place, help="upgrade tgdag")


def _stored_instances(document: Record) -> Iterator[Instance]:
    for resource in document.items("resources"):
        block = resource.address(resource.module("module"), None)
        for entry in resource.items("instances"):
            # With OpenTofu's `for_each` on providers, each instance names its own.
            provider = entry.optional("provider", str) or resource.required("provider", str)
            yield Instance(
                block._replace(key=entry.instance_key("index_key")),
                _provider_name(provider),
                _is_tainted(entry),
                entry.optional("deposed", str) or None,
                entry.strings("dependencies") or entry.strings("depends_on"),
                entry.optional("attributes", dict) or entry.optional("attributes_flat", dict) or {},
                entry.data,
            )


def _is_tainted(entry: Record) -> bool:
    status = entry.optional("status", str)
    if status and status != "tainted":
        raise entry.error("status", "should be tainted, or absent")
    return bool(status)


def _provider_name(configuration: str) -> str:
    """`module.m.provider["host/ns/aws"].west` is `host/ns/aws.west`. 0.12 wrote `provider.aws`."""
    _, bracket, rest = configuration.partition('provider["')
    return rest.replace('"]', "", 1) if bracket else configuration.rpartition("provider.")[2]


def _shown_state(document: Record) -> State:
    format_version(document)
    values = document.child("values")
    tool_version = document.optional("terraform_version", str)
    instances, outputs = tuple(_shown_instances(values.child("root_module"))), _outputs(values)
    empty = not instances and not outputs
    return State(document.file, None, tool_version, None, None, instances, outputs, empty)


def _shown_instances(root: Record) -> Iterator[Instance]:
    pending = [root]
    while pending:
        module = pending.pop()
        steps = module.module("address")
        pending += reversed(module.items("child_modules"))
        for entry in module.items("resources"):
            yield Instance(
                entry.address(steps, entry.instance_key("index")),
                entry.required("provider_name", str),
                bool(entry.optional("tainted", bool)),
                entry.optional("deposed_key", str) or None,
                entry.strings("depends_on"),
                entry.optional("values", dict) or {},
                entry.data,
            )


def _outputs(parent: Record) -> dict[str, Output]:
    return {
        name: Output(
            bool(output.optional("sensitive", bool)),
            output.data.get("value"),
            output.data.get("type"),
        )
        for name, output in parent.members("outputs").items()
    }
