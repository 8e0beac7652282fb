"""Lines that are safe to quote: the strings on them may be passwords."""

from __future__ import annotations

import re
from dataclasses import replace

from tgdag.base.diagnostics import Location

_HARMLESS = re.compile(r'\s*(?:(?:config_path|paths?)\s*=|\w+(?: +"[\w-]+"?)+\s*\{?\s*$)').match
_TELLING = re.compile(r'[^\s"${}()\[\],=]')


def masked(place: Location, *, in_heredoc: bool, keep_marked: bool = False) -> Location:
    """With `*` for the line's text from its first quote to its last, so that columns still hold.

    One line does not show where strings nest, and on a broken one they may not end at all.
    """
    line = place.text
    if in_heredoc:
        start, end = 0, len(line)
    elif '"' in line and not _HARMLESS(line):
        start = line.index('"')
        end = len(line) if line.replace('\\"', "").count('"') % 2 else line.rindex('"')
    else:
        return place
    kept = range(place.column - 1, place.end_column - 1) if keep_marked else range(0)

    def mask(found: re.Match[str]) -> str:
        return "*" if start <= found.start() < end and found.start() not in kept else found[0]

    return replace(place, text=_TELLING.sub(mask, line))
