"""The patterns by which `tgdag.toml` names files and units."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate

from tgdag.base import paths
from tgdag.base.globs import matcher


class Patterns:
    """Globs that start at the directory `base`. A directory stands for all that is in it."""

    def __init__(self, texts: Iterable[str] = (), base: str = "/") -> None:
        """Raises `GlobError`."""
        self.texts = tuple(texts)
        self._base = base
        self._matchers = [matcher(_plain(text), spanning_nothing=True) for text in self.texts]

    def match(self, path: str) -> bool:
        """`path` is absolute."""
        if not self._matchers:
            return False
        names = paths.relative(path, self._base).split("/")
        return any(
            matches(prefix)
            for prefix in accumulate(names, paths.child)
            for matches in self._matchers
        )


def _plain(text: str) -> str:
    """`./prod/`, `/prod` and `prod/**` all mean `prod`."""
    text = text.removeprefix("./").strip("/").removesuffix("/**")
    return "**" if text in ("", ".") else text
