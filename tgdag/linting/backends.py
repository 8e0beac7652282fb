"""Where a unit keeps its state."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import InputError, Location
from tgdag.hcl import nodes
from tgdag.hcl.outline import Attribute
from tgdag.hcl.values import Value, first_unknown
from tgdag.linting.instances import Instance
from tgdag.terraform.declarations import Declaration
from tgdag.units.unit import Unit
from tgdag.units.unit_module import UnitModule, terraform_settings


class _Kind(NamedTuple):
    """The settings of one type of backend that tell one state from another."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    server: tuple[str, ...] = ()
    """These may hold credentials, so they are compared but never shown."""


_KINDS = {
    "azurerm": _Kind(("storage_account_name", "container_name", "key"), (), ("environment",)),
    "consul": _Kind(("path",), (), ("address", "datacenter")),
    "cos": _Kind(("bucket",), ("prefix", "key")),
    "gcs": _Kind(("bucket",), ("prefix",)),
    "http": _Kind((), (), ("address",)),
    "kubernetes": _Kind(("secret_suffix",), ("namespace",), ("host", "config_context")),
    "local": _Kind(("path",)),
    "oss": _Kind(("bucket",), ("prefix", "key")),
    "pg": _Kind((), ("schema_name", "table_name"), ("conn_str",)),
    "s3": _Kind(("bucket", "key"), (), ("endpoint", "endpoints")),
}
_MOVES_STATE = re.compile(r"-backend-config|-state[=\"]|TF_WORKSPACE|\bworkspace\b").search


class StateAddress(NamedTuple):
    backend: str
    parts: tuple[str, ...]
    server: str


class Backend(NamedTuple):
    address: StateAddress | None
    """None if it cannot be worked out."""
    location: Location


class _RemoteState(NamedTuple):
    settings: Mapping[str, Value]
    location: Location


def state_address(backend: Value, config: Value) -> StateAddress | None:
    if not isinstance(backend, str) or backend not in _KINDS or not isinstance(config, dict):
        return None
    kind = _KINDS[backend]
    required = [config.get(key) for key in kind.required]
    optional = [config.get(key) or "" for key in kind.optional]
    server = [config.get(key) for key in kind.server]
    parts = [part for part in (*required, *optional) if isinstance(part, str)]
    if len(parts) < len(required) + len(optional) or first_unknown(server):
        return None
    if not all(required or server):  # left for the environment to give
        return None
    if backend == "local":
        if not os.path.isabs(parts[0]):  # starts somewhere in the cache
            return None
        parts = [paths.join("/", parts[0])]
    elif backend == "gcs":
        parts = [part.strip("/") for part in parts]
    return StateAddress(backend, tuple(parts), repr(server))


def backend_of(unit: Unit, code: UnitModule, instance: Instance) -> Backend | None:
    """None if the unit is not known to have one."""
    declared = code.module.backend
    remote_state = _remote_state(unit)
    if remote_state is not None:
        settings, location = remote_state
        backend, config = settings.get("backend"), settings.get("config")
        if not settings.get("generate") and isinstance(config, dict):
            # Without `generate`, the settings are passed to init, on top of the module's own.
            config = {**(_settings(declared, instance) if declared else {}), **config}
    elif declared is not None:
        backend, config = "".join(declared.labels), _settings(declared, instance)
        location = code.placed(declared.location)
    else:
        return None
    if any(_MOVES_STATE(attribute.text) for attribute in terraform_settings(unit)):
        return Backend(None, location)
    if backend == "local" and isinstance(config, dict):
        config = {"path": _local_path(unit, config.get("path") or "terraform.tfstate")}
    return Backend(state_address(backend, config), location)


def _local_path(unit: Unit, path: Value) -> Value:
    """A relative path starts in the unit's own copy of the module, wherever that is."""
    if isinstance(path, str) and ".." not in path:
        return paths.join(paths.child(unit.directory, ".terragrunt-cache"), path)
    return path


def _settings(backend: Declaration, instance: Instance) -> dict[str, Value]:
    return {name: instance.argument(backend, name) for name in backend.attributes}


def _remote_state(unit: Unit) -> _RemoteState | None:
    """The strongest file's, whole: not even a deep merge combines two."""
    for file in reversed(unit.config.layers):
        for block in file.body.blocks_of("remote_state"):
            attributes = block.body.attributes
            place = _telling_line(attributes["config"]) if "config" in attributes else None
            settings = {name: file.value(attribute) for name, attribute in attributes.items()}
            return _RemoteState(settings, place or block.location)
        if attribute := file.body.attributes.get("remote_state"):
            value = file.value(attribute)
            if value is not None:
                unknown = dict.fromkeys(("backend", "config", "generate"), value)
                return _RemoteState(
                    value if isinstance(value, dict) else unknown, attribute.location.bare
                )
    return None


def _telling_line(config: Attribute) -> Location | None:
    """The setting that ought to differ from unit to unit."""
    try:
        root = config.expression
    except InputError:
        return None
    for key, value in root.items if isinstance(root, nodes.Object) else ():
        if isinstance(key, nodes.Literal) and key.value in ("key", "prefix", "path"):
            return config.locate_safely(value)
    return None
