"""Why a unit is affected."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tgdag.base.diagnostics import Location
from tgdag.base.files import Files
from tgdag.changes.comparison import Changes
from tgdag.changes.matching import Matcher
from tgdag.changes.watch import Watch

MOST_REASONS = 25


class Reason(NamedTuple):
    kind: Literal["added", "changed", "deleted", "unknown", "dependent", "order"]
    """`unknown` is a guess."""
    subject: str | None
    """The file, or for a `dependent` the unit that it depends on."""
    via: str
    chain: tuple[Location, ...] = ()
    """From the line that uses the subject to the unit."""

    def __str__(self) -> str:
        head = {
            "unknown": f"may read {self.subject}" if self.subject else "cannot tell what is read",
            "dependent": f"depends on {self.subject}",
            "order": "keeps the order of the units around it",
        }.get(self.kind, f"{self.subject} {self.kind}")
        return " <- ".join(dict.fromkeys([head, *map(str, self.chain)]))


def reasons_of(
    watches: Iterable[Watch], matcher: Matcher, changes: Changes, files: Files
) -> tuple[Reason, ...]:
    """One for each changed file, up to a limit. Failing any, one for each line that is a guess."""
    found: dict[str, Reason] = {}
    guesses: dict[object, Reason] = {}
    for watch in watches:
        seen = matcher.seen_by(watch)
        if seen and watch.guess:
            subject = files.shown(seen[0]) if watch.path or watch.matches else None
            guesses.setdefault(watch.chain, Reason("unknown", subject, watch.via, watch.chain))
            continue
        for path in seen:
            if path not in found:
                found[path] = Reason(changes.files[path], files.shown(path), watch.via, watch.chain)
                if len(found) == MOST_REASONS:
                    return tuple(found.values())
    return tuple(found.values() or guesses.values())[:MOST_REASONS]


def is_guess(reasons: Iterable[Reason]) -> bool:
    return all(reason.kind == "unknown" for reason in reasons)
