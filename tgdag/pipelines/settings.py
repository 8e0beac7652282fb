"""The settings that users merge into generated jobs, kept as they were written."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import yaml

from tgdag.base import limits, textio
from tgdag.base.diagnostics import InputError, Location
from tgdag.render.formats.yaml import Scalar, Tagged

Settings = Mapping[str, Any]
"""Mappings, lists, `Tagged` lists and `Scalar`s."""

_SHAPES = {"steps": list, "env": dict, "strategy": dict, "variables": dict, "autoplan": dict}


def read_settings(path: str, reserved: Collection[str]) -> Settings:
    """A YAML or JSON mapping. `reserved` holds the dotted keys that tgdag writes itself."""
    text = textio.read_text(path, limits.FILE_SIZE)
    try:
        loader = yaml.SafeLoader(text)
        top = loader.get_single_node()
        if not isinstance(top, yaml.MappingNode):
            raise InputError(
                "expected a mapping of job settings" if top else "the file is empty",
                Location(path),
                help="write one setting a line, such as `image: alpine`",
            )
        return _Reader(loader, path, reserved).mapping(top, "", 0)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = Location(path, mark.line + 1, mark.column + 1) if mark else Location(path)
        raise InputError(f"not valid YAML: {error.problem}", place) from error
    except yaml.YAMLError as error:
        raise InputError("not valid YAML: it holds control characters", Location(path)) from error
    except RecursionError as error:
        raise limits.NESTING.error(Location(path)) from error


class _Reader:
    def __init__(self, loader: yaml.SafeLoader, name: str, reserved: Collection[str]) -> None:
        self._loader = loader
        self._name = name
        self._reserved = reserved
        self._count = 0

    def mapping(self, node: yaml.MappingNode, prefix: str, depth: int) -> dict[str, Any]:
        self._loader.flatten_mapping(node)
        found = {}
        for key, value in node.value:
            place = Location(self._name, key.start_mark.line + 1)
            if not isinstance(key.value, str):
                raise InputError("a key must be text", place)
            dotted = prefix + key.value
            if dotted in self._reserved:
                raise InputError(f"{dotted} is for tgdag to write", place, help="remove it")
            found[key.value] = self._value(value, f"{dotted}.", depth + 1)
            if dotted in _SHAPES and not isinstance(found[dotted], _SHAPES[dotted]):
                shape = "a list" if _SHAPES[dotted] is list else "a mapping"
                raise InputError(f"{dotted} must be {shape}", place)
        return found

    def _value(self, node: Any, prefix: str, depth: int) -> Any:
        self._count += 1
        if self._count > limits.YAML_NODES.maximum:
            raise limits.YAML_NODES.error(Location(self._name))
        if depth > limits.NESTING.maximum:
            raise limits.NESTING.error(Location(self._name, node.start_mark.line + 1))
        if node.id == "mapping":
            return self.mapping(node, prefix, depth)
        if node.id == "scalar":
            return Scalar(node.tag, node.value, node.style)
        items = [self._value(item, prefix, depth + 1) for item in node.value]
        return Tagged(node.tag, items) if node.tag.startswith("!") else items


def merged(job: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """Mappings merge, lists grow, and any other setting replaces the job's own."""
    result = dict(job)
    for key, value in settings.items():
        own = result.get(key)
        if isinstance(own, dict) and isinstance(value, dict):
            result[key] = merged(own, value)
        else:
            result[key] = own + value if isinstance(own, list) and type(value) is list else value
    return result


def only(settings: Settings, *keys: str) -> Settings:
    return {key: value for key, value in settings.items() if key in keys}


def without(settings: Settings, *keys: str) -> Settings:
    return {key: value for key, value in settings.items() if key not in keys}
