"""Configurations that discovery takes for units, but that are there to be included."""

from __future__ import annotations

from collections.abc import Collection

from tgdag.base import paths
from tgdag.units.unit import Unit


def includers(units: Collection[Unit]) -> dict[str, list[Unit]]:
    """By the configuration file of one of `units`, the others that include it."""
    found: dict[str, list[Unit]] = {unit.config_path: [] for unit in units}
    for unit in units:
        for file in unit.config.includes:
            if file.path in found and file.path != unit.config_path:
                found[file.path].append(unit)
    return {path: others for path, others in found.items() if others}


def only_included(units: Collection[Unit]) -> set[str]:
    """The paths of those that others include, and that show no sign of being run themselves."""
    included = includers(units)
    needed = {target for unit in units for target in unit.dependencies} if included else set()
    return {
        unit.path
        for unit in units
        if unit.config_path in included
        and unit.path not in needed
        and not _has_code(unit, included[unit.config_path])
    }


def _has_code(unit: Unit, others: list[Unit]) -> bool:
    """A parent's `source` is for the units below it."""
    own = unit.tree.modules.read(unit.directory)
    if own.resources or own.calls or own.outputs or own.errors:
        return True
    parent = any(paths.is_within(other.directory, unit.directory) for other in others)
    return bool(not parent and unit.source and unit.remote_state)
