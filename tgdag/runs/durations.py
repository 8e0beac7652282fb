"""How long each unit takes: what past runs and tables say, and what is assumed for the rest."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal, TypeGuard

from tgdag.base.diagnostics import Finding, InputError, Location, counted, merge_repeats, suggest

LONGEST = 1e9
"""Seconds. Anything above is a timestamp or a mistake."""
_NOMINAL = 1.0


@dataclass(frozen=True, slots=True)
class Source:
    """The durations that one table, one past run or a directory of records gives."""

    seconds: Mapping[str, Sequence[float]]
    file: str | None = None
    kind: Literal["table", "report", "log", "debug log", "records"] = "table"
    recovered: float = 0.0
    """The seconds in all that units held their slots unseen. `seconds` includes them."""
    command: str | None = None
    """The command of the run, where the file shows it."""
    findings: tuple[Finding, ...] = ()
    """What could not be read."""


Durations = Mapping[str, float] | Sequence[Source]
"""Seconds by unit path, or what was read from files."""


@dataclass(frozen=True, slots=True)
class Timing:
    """A duration for each unit of a run."""

    seconds: Mapping[str, float]
    """The median of a unit's samples, or else `fallback`."""
    samples: Mapping[str, Sequence[float]]
    """Only for the units that were seen."""
    fallback: float
    fallback_kind: Literal["given", "median", "equal"]
    sources: tuple[Source, ...]

    @property
    def assumed(self) -> list[str]:
        return [unit for unit in self.seconds if unit not in self.samples]


def is_duration(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= LONGEST


def time_units(
    units: Iterable[str], durations: Durations | None = None, default: float | None = None
) -> Timing:
    """A unit never seen takes `default`, else the median of the others, else one second."""
    if default is not None and not is_duration(default):
        raise InputError(f"the default duration must be 0 seconds or more, not {default}")
    sources = _as_sources(durations)
    seen: dict[str, list[float]] = {}
    for source in sources:
        for unit, values in source.seconds.items():
            seen.setdefault(unit, []).extend(values)
    units = list(units)
    samples = {unit: seen[unit] for unit in units if unit in seen}
    medians = {unit: median(values) for unit, values in samples.items()}
    kind: Literal["given", "median", "equal"] = "given"
    if default is None:
        default, kind = (median(medians.values()), "median") if medians else (_NOMINAL, "equal")
    seconds = {unit: medians.get(unit, default) for unit in units}
    return Timing(seconds, samples, default, kind, sources)


def of_command(runs: Sequence[Source], command: str) -> list[Source]:
    """Of the runs in one file, such as an init, a plan and an apply, those most like `command`."""
    same = [run for run in runs if run.command == command]
    return same or [run for run in runs if run.command is None] or list(runs)


def _as_sources(durations: Durations | None) -> tuple[Source, ...]:
    if not isinstance(durations, Mapping):
        return tuple(durations or ())
    for unit, value in durations.items():
        if not is_duration(value):
            raise InputError(f"the duration of {unit} must be 0 seconds or more, not {value!r}")
    return (Source({unit: [value] for unit, value in durations.items()}),) if durations else ()


def check_sources(sources: Sequence[Source], known: Collection[str], command: str) -> list[Finding]:
    """Warn of names that are no units, and of runs of another command."""
    findings = [finding for source in sources for finding in _strangers(source, known)]
    for source in sources:
        findings += source.findings
        if source.file and source.command not in (None, command):
            message = f"these durations are of a run of {source.command}, not of {command}"
            findings.append(Finding("other-command", "note", message, Location(source.file)))
    return merge_repeats(findings)


def _strangers(source: Source, known: Collection[str]) -> Iterator[Finding]:
    strangers = [unit for unit in source.seconds if unit not in known]
    if not strangers:
        return
    place = Location(source.file) if source.file else None
    first, nearest = strangers[0], suggest(strangers[0], known)
    if len(strangers) == len(source.seconds):
        raise InputError(
            f"none of these durations is for a unit of this tree; the first is for {first}",
            place,
            help=nearest or "unit paths are relative to the working directory",
        )
    others = f", and so for {counted(len(strangers) - 1, 'other name')}" if strangers[1:] else ""
    message = f"{first} has a duration but is not a unit of this tree{others}"
    yield Finding("unknown-unit", "warning", message, place, help=nearest)
