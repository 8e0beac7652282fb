"""The jobs of a pipeline, and their names."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tgdag.base import paths

_PLAIN = re.compile(r"[a-z0-9-]+(?:/[a-z0-9-]+)*")
_LONGEST = 64
_LONGEST_ID = 99
"""GitHub refuses a workflow in which a job has a longer id."""


class Job(NamedTuple):
    id: str
    units: tuple[str, ...]
    """Run one after another. A job with none, and no task, only gathers `needs` for others."""
    needs: tuple[str, ...]
    level: int
    """From 0; higher than that of every job that it needs."""
    seconds: float
    profile: str | None = None
    task: str | None = None
    """The task of tgdag.toml that it runs in place of units."""
    turn: str | None = None
    """The profile with `after` in whose turn it runs."""

    @property
    def title(self) -> str:
        name = self.task or (self.units[0] if self.units else self.id)
        name += f" and {len(self.units) - 1:,} more" if self.units[1:] else ""
        return f"{name} in {self.turn}" if self.turn else name


class Packing(NamedTuple):
    jobs: tuple[Job, ...]
    """Each comes after those that it needs."""
    seconds: float
    """From start to end, with a machine free for every job."""

    @property
    def levels(self) -> list[list[Job]]:
        found: dict[int, list[Job]] = {}
        for job in self.jobs:
            found.setdefault(job.level, []).append(job)
        return [found[level] for level in sorted(found)]


Lines = Callable[[Job], list[str]]
"""Gives a job's shell commands."""


def slug(unit: str) -> str:
    """A name for `unit` alone, whatever else is selected, that suits a job, a file or a URL.

    A plain path only swaps `/` for `_`. Any other ends in `__` and a hash, which no plain one can.
    """
    if len(unit) <= _LONGEST and _PLAIN.fullmatch(unit):
        return unit.replace("/", "_")
    readable = re.sub(r"[^a-z0-9-]+", "_", unit.lower())[-_LONGEST:].strip("_")
    return f"{readable or 'root'}__{_digest([unit])}"


def job_id(units: Sequence[str]) -> str:
    """The prefix keeps ids clear of GitLab's keywords and hidden jobs, and of a leading digit."""
    return f"{'unit' if len(units) == 1 else 'units'}-{slug(units[0])}"


def in_turn(turn: str | None, name: str) -> str:
    """The id of a job of a later turn, which may run the same units as an earlier one."""
    whole = name if turn is None else f"in-{slug(turn)}-{name}"
    return whole if len(whole) <= _LONGEST_ID else f"{whole[:80]}__{_digest([whole])}"


def join_id(needs: Iterable[str]) -> str:
    return f"join-{_digest(needs)}"


def _digest(names: Iterable[str]) -> str:
    return hashlib.sha256(paths.byte_order("\0".join(names))).hexdigest()[:12]
