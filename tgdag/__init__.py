"""Dependency graphs, run predictions and log checks for Terragrunt live trees.

    graph = tgdag.load("live")
    tgdag.simulate(graph, parallelism=4).schedule.order
    tgdag.check(graph, ["apply.log"]).verdict

The names here are the public API; docs/api.md describes them. Each is imported on first use, so
that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tgdag.api.durations import read_durations
    from tgdag.api.loading import load
    from tgdag.api.runs import check, simulate, tune
    from tgdag.base.diagnostics import CycleError, Finding, InputError, Location, TgdagError
    from tgdag.graph.unit_graph import UnitGraph
    from tgdag.hcl.values import Unknown

__all__ = [
    "CycleError",
    "Finding",
    "InputError",
    "Location",
    "TgdagError",
    "UnitGraph",
    "Unknown",
    "check",
    "load",
    "read_durations",
    "simulate",
    "tune",
]

_MODULES = {
    "UnitGraph": "graph.unit_graph",
    "Unknown": "hcl.values",
    "check": "api.runs",
    "load": "api.loading",
    "read_durations": "api.durations",
    "simulate": "api.runs",
    "tune": "api.runs",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'tgdag' has no attribute {name!r}")
    return getattr(import_module(f"tgdag.{_MODULES.get(name, 'base.diagnostics')}"), name)


def __dir__() -> list[str]:
    return __all__
