"""Why a unit is affected."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tgdag.base.diagnostics import Location
from tgdag.base.files import Files
from tgdag.changes.comparison import Changes
from tgdag.changes.matching import Matcher
from tgdag.changes.watches import Watch

MOST_REASONS = 25


class Reason(NamedTuple):
    kind: Literal["added", "changed", "deleted", "unknown", "dependent", "order"]
    subject: str | None
    """The file, or for a `dependent` the unit that it depends on."""
    via: str
    chain: tuple[Location, ...] = ()
    """From the line that uses the subject to the unit."""

    def __str__(self) -> str:
        head = {
            "unknown": "cannot tell what is read",
            "dependent": f"depends on {self.subject}",
            "order": "keeps the order of the units around it",
        }.get(self.kind, f"{self.subject} {self.kind}")
        return " <- ".join(dict.fromkeys([head, *map(str, self.chain)]))


def reasons_of(
    watches: Iterable[Watch], matcher: Matcher, changes: Changes, files: Files
) -> tuple[Reason, ...]:
    """One for each changed file, up to a limit. Failing any, one for each read that is unknown."""
    found: dict[str, Reason] = {}
    doubts: dict[Reason, None] = {}
    for watch in watches:
        if watch.kind == "unknown":
            doubts[Reason("unknown", None, watch.via, watch.chain)] = None
            continue
        for path in matcher.seen_by(watch):
            if path not in found:
                found[path] = Reason(changes.files[path], files.shown(path), watch.via, watch.chain)
                if len(found) == MOST_REASONS:
                    return tuple(found.values())
    return tuple(found.values() or doubts)[:MOST_REASONS]
