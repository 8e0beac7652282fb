"""The words of tgdag's command line that belong to no one command."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Sequence

from tgdag.cli import console
from tgdag.invocation.flags import Flags
from tgdag.invocation.options import TABLE, Invocation
from tgdag.invocation.resolving import passed_value

EVERYWHERE = [name for name, row in TABLE.items() if row.everywhere]
"""The options that every command takes, also in front of its name."""
DEBUG = "--debug"
_GROUPS = ("dag", "tf")


def arrange(arguments: Sequence[str]) -> tuple[list[str], set[str]]:
    """The arguments with the command's name first, and tgdag's own switches apart."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    own = {DEBUG, console.Findings.FLAG}.intersection(arguments[:end])
    pending = deque([*(word for word in arguments[:end] if word not in own), *arguments[end:]])
    early, name = Flags(EVERYWHERE), list[str]()
    while pending and (not name or (name[0] in _GROUPS and not name[1:])):
        if not early.take(pending):
            name.append(pending.popleft())
    moved = (
        [word for use in early.uses for word in use.typed] if name and name[-1][:1] != "-" else []
    )
    return [*name, *moved, *pending], own


def heed_colour(flags: Flags) -> None:
    """Terragrunt's switch becomes the variable that rich and tgdag's painter both know."""
    typed = Invocation(passed_on=tuple(use.typed for use in flags.uses))
    if passed_value(typed, "no_color", os.environ):
        os.environ["NO_COLOR"] = "1"
