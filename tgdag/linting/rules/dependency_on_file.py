"""Edges to a file."""

from __future__ import annotations

from tgdag.linting.rule import from_discovery

RULE = from_discovery(
    "dependency-on-file",
    "error",
    summary="A config_path names a file, so it orders nothing.",
    why="Terragrunt reads outputs through such a path, but does not see an edge to the unit. Both "
    "units can run at once, and the dependent gets stale outputs or none.",
    fix="Name the directory of the unit: ../db, not ../db/terragrunt.hcl.",
)
