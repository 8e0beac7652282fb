"""Where `run --all --json-out-dir J --out-dir P -- plan` leaves each unit's files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tgdag.base import paths, textio
from tgdag.base.diagnostics import InputError, Location
from tgdag.terraform.saved_plan import read_saved_plan

_JSON, _SAVED = "tfplan.json", "tfplan.tfplan"


@dataclass(frozen=True, slots=True)
class PlanDirectories:
    json: str
    saved: str | None = None

    def __post_init__(self) -> None:
        if self.saved is not None and not os.path.isdir(self.saved):
            raise InputError("--out-dir is not a directory", Location(self.saved))

    def json_file(self, unit: str) -> str:
        return paths.join(self.json, f"{unit}/{_JSON}")

    def saved_file(self, unit: str) -> str | None:
        """None unless it is there. One directory may hold both kinds."""
        file = paths.join(self.saved or self.json, f"{unit}/{_SAVED}")
        return file if os.path.exists(file) else None

    def saved_files(self, unit: str) -> Mapping[str, str]:
        """The root module as the unit's saved plan holds it; empty without one."""
        file = self.saved_file(unit)
        return read_saved_plan(file).root_module() if file else {}

    def units(self) -> list[str]:
        """Every path that has a JSON plan."""
        return sorted(self._walk(), key=paths.byte_order)

    def _walk(self) -> Iterator[str]:
        def fail(error: OSError) -> None:
            raise textio.unreadable(error, paths.slashed(error.filename))

        for directory, below, files in os.walk(self.json, onerror=fail):
            below[:] = [name for name in below if name not in (".git", ".terragrunt-cache")]
            if _JSON in files:
                yield paths.slashed(os.path.relpath(directory, self.json))
