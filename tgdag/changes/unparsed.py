"""What a file that cannot be parsed could reach: all that its strings name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from tgdag.base import paths
from tgdag.base.diagnostics import Location
from tgdag.changes.watch import Watch
from tgdag.hcl.partial_paths import ANY, NAME, place_of, with_holes

_INTERPOLATION = re.compile(r"\$\{[^{}]*\}")
_STRING = re.compile(r'"([^"\n]+)')
_ONLY_HOLES = f"{ANY}{NAME}/."


def reach_of(text: str, bases: Sequence[str], via: str, place: Location) -> Iterator[Watch]:
    """A string may start in one of `bases`, or be looked for in their parents."""
    above = dict.fromkeys(folder for base in bases for folder in paths.ancestors(base))
    for name in map(with_holes, dict.fromkeys(_strings(text))):
        for start in (bases if name.startswith(".") else above) if name.strip(_ONLY_HOLES) else ():
            kind, path, matches = place_of(name, start, whole=True)
            if kind != "content" or path not in above:
                yield Watch(kind, path, via, (place,), matches, guess=True)


def _strings(text: str) -> Iterable[str]:
    """Quotes may be unbalanced, so all that follows one counts, up to the next."""
    inner = " ".join(_INTERPOLATION.findall(text))
    return _STRING.findall(f"{_INTERPOLATION.sub(ANY, text)}\n{inner}")
