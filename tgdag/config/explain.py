"""Why a value is unknown, from its use down to the cause."""

from __future__ import annotations

from collections.abc import Container
from itertools import pairwise

from tgdag.base.diagnostics import Exit, Finding, Location, Severity
from tgdag.hcl.outline import Block
from tgdag.hcl.values import Cause, Unknown

_MOST_STEPS = 8


def explain(unknown: Unknown, use: Location | None = None) -> tuple[str, ...]:
    """One line for each local on the way. `use` is the place that the reader is already shown."""
    cause, trail = unknown.cause, unknown.trail
    lines = [f"{step.name} ({step.location}) uses {after.name}" for step, after in pairwise(trail)]
    if len(lines) > _MOST_STEPS:
        lines[_MOST_STEPS - 2 : -1] = ["..."]
    place = cause.location
    if trail:
        subject = f"{trail[-1].name} ({place or trail[-1].location})"
    else:
        subject = "it" if place is None or str(place) == str(use) else f"the value at {place}"
    return (*lines, f"{subject} {cause.message}")


def unknown_at(message: str, location: Location) -> Unknown:
    return Unknown(Cause(message, location))


def unknown_finding(
    rule: str,
    message: str,
    location: Location,
    unknown: Unknown,
    unit: str | None = None,
    severity: Severity = "error",
) -> Finding:
    """As an error it makes the graph incomplete, unless the input itself cannot be used."""
    unusable = unknown.cause.rule in ("limit", "bad-input")
    return Finding(
        rule,
        severity,
        message,
        location,
        unit,
        explain(unknown, location),
        unknown.cause.help,
        related=(unknown.cause.location,) if unknown.cause.location else (),
        exit=Exit.BAD_INPUT if unusable else Exit.UNDECIDED,
    )


def later_settings(block: Block, known: Container[str]) -> list[Finding]:
    """What a later release may add to a block that shapes the queue, such as `expansion`."""
    written = [(x.name, x.location) for x in block.body.attributes.values()]
    written += [(x.type, x.location) for x in block.body.blocks]
    return [
        Finding(
            "unknown-setting",
            "error",
            f'cannot tell what {name} does to {block.type} "{block.label}"',
            location,
            details=("no release that tgdag imitates honours it; it may change what runs",),
            help="remove it, or pass --allow-incomplete to go on as if it were not there",
            exit=Exit.UNDECIDED,
        )
        for name, location in written
        if name not in known
    ]
