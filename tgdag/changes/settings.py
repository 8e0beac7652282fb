"""What a team has told `affected`, under `[affected]` in `tgdag.toml`."""

from __future__ import annotations

from typing import NamedTuple

from tgdag.base import globs, paths
from tgdag.base.diagnostics import Location
from tgdag.base.path_patterns import Patterns
from tgdag.changes.watch import Watch
from tgdag.invocation.options import Invocation
from tgdag.units.unit import Unit

DECLARED = "reads"
_KEYS = ("effective", "ignore", "reads")


class Settings(NamedTuple):
    ignore: Patterns = Patterns()
    """Files that affect only the units that read them by name."""
    reads: tuple[tuple[Patterns, tuple[Watch, ...]], ...] = ()
    """Units, and the files that they read out of tgdag's sight."""
    effective: bool = False

    def reads_of(self, unit: Unit) -> list[Watch] | None:
        """None if nothing is said of the unit. Otherwise they take the place of any guess."""
        found = [watches for units, watches in self.reads if units.match(unit.directory)]
        return [watch for watches in found for watch in watches] if found else None


def read_settings(invocation: Invocation) -> Settings:
    file, effective = invocation.settings, invocation.effective
    if file is None:
        return Settings(effective=effective)
    table = file.table(file.document.get("affected", {}), "affected", _KEYS)
    declared = file.table(table.get("reads", {}), "reads", None)
    reads = []
    for units in declared:
        place = file.place(units, after="reads").bare
        files = file.patterns(declared, units).texts
        watches = tuple(_watch(text, file.directory, place) for text in files)
        reads.append((file.patterns({units: units}, units), watches))
    return Settings(file.patterns(table, "ignore"), tuple(reads), effective)


def _watch(pattern: str, base: str, place: Location) -> Watch:
    start = paths.join(base, globs.fixed_prefix(pattern).rpartition("/")[0].lstrip("/"))
    patterns = Patterns([pattern], base)
    return Watch("pattern", start, DECLARED, (place,), lambda x: patterns.match(f"{start}/{x}"))
