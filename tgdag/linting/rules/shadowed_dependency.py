"""Included edges that outlive their override."""

from __future__ import annotations

from tgdag.linting.rule import from_discovery

RULE = from_discovery(
    "shadowed-dependency",
    "warning",
    summary="An included edge survives the block that overrides or disables it.",
    why="Under the default shallow merge, a block of the same name replaces the included block "
    "but not its edge. The unit still waits for the old target, which can even make a cycle.",
    fix='Set merge_strategy = "deep" on the include, and repeat config_path in the overriding '
    "block. Or move the dependency out of the shared file.",
)
