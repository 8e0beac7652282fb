"""A loop that reads every file of a `fileset`, as one read."""

from __future__ import annotations

from typing import Any

from tgdag.base import paths
from tgdag.base.diagnostics import InputError
from tgdag.base.files import Files

_MANY = 50


def condensed(reads: list[Any], files: Files) -> list[Any]:
    """Each read is a tuple of kind, path, function, place and matcher. Few are left as they are."""
    for kind, directory, _, _, matches, *_ in reads if len(reads) > _MANY else ():
        try:
            names = filter(matches, files.below(directory)) if kind == "listing" else ()
            listed = {paths.child(directory, name) for name in names}
        except InputError:
            continue
        each = [read for read in reads if read[0] == "content" and read[1] in listed]
        if len(listed) > _MANY and len({read[1] for read in each}) == len(listed):
            others = [read for read in reads if read[0] != "content" or read[1] not in listed]
            return [*condensed(others, files), ("pattern", directory, *each[0][2:4], matches)]
    return reads
