"""Edges that cannot be worked out."""

from __future__ import annotations

from tgdag.linting.rule import from_discovery

RULE = from_discovery(
    "unresolved-edge",
    "warning",
    summary="An edge cannot be worked out, so the graph is incomplete.",
    why="The edge may hide a cycle or cross a boundary. Where Terragrunt cannot work it out "
    "either, its listings drop every edge of the unit without a word.",
    fix="Give tgdag the missing value with --env, --feature or --assume, give get_env a default, "
    "or write the path out.",
)
