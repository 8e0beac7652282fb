"""Includes that lead nowhere."""

from __future__ import annotations

from tgdag.linting.rule import from_discovery

RULE = from_discovery(
    "missing-include",
    "error",
    summary="An include names a file that is not there.",
    why="Listings drop the edges of the missing file in silence, and run --all stops before "
    "anything runs.",
    fix="Correct the path. A relative one starts at the unit, and find_in_parent_folders starts "
    "at the directory above it.",
)
