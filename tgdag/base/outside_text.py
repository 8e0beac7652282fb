"""Text that a tree has taken from the environment, or from a file outside the repository.

It may be a secret, so an output gives where it came from instead: with `TOKEN=abc123`, the missing
path `db/abc123` is shown as `db/${TOKEN}`, and `upper(get_env("TOKEN"))` as `${from TOKEN}`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from tgdag.base.diagnostics import Finding

_SHORTEST = 4
"""A shorter text is no secret, and would be found in every other word."""
_SHORTEST_PIECE = 8
_FOLLOWED = 100
"""How many texts are followed through functions. It keeps the work for each call small."""


class OutsideText:
    def __init__(self) -> None:
        self.origins: dict[str, str] = {}
        self.is_public: Callable[[str], bool] = lambda text: False
        """Whether a text names something that exists in the repository."""

    def __bool__(self) -> bool:
        return bool(self.origins)

    def add(self, value: object, origin: str) -> None:
        """Every string in `value`. A path is cleaned and split, so its longer pieces count too."""
        for text in _strings(value):
            if text not in self.origins:
                self.origins[text] = origin
                for piece in re.split(r"[/\\\n=]", text):
                    if len(piece := piece.strip()) >= _SHORTEST_PIECE:
                        self.origins.setdefault(piece, _derived(origin))

    def follow(self, arguments: Iterable[object], result: object) -> None:
        """What a function has made of such text, by encoding it or taking it apart, is the same."""
        for argument in arguments:
            if type(argument) is not str or len(argument) < _SHORTEST:
                continue
            known = islice(self.origins, _FOLLOWED)
            if found := [x for x in known if len(x) >= _SHORTEST and x in argument]:
                source = max(found, key=len)
                own = argument.replace(source, "\0")
                made = (x for x in _strings(result) if len(x) >= _SHORTEST)
                self.add(
                    [x for x in made if x not in own and source not in x],
                    _derived(self.origins[source]),
                )

    def is_in(self, text: str) -> bool:
        return any(known in text for known in self.origins)

    def by_origin(self, text: str) -> str:
        """With the origin in the place of all such text, as where a variable chooses a state."""
        return self._replaced(
            text, lambda known: len(known) >= _SHORTEST or " " not in self.origins[known]
        )

    def hidden(self, text: str, but: Container[str] = ()) -> str:
        """The same, but for what is too short to be a secret, is in the repository anyway, or comes
        from one of the variables in `but`."""

        def wanted(known: str) -> bool:
            spared = self.origins[known].removeprefix("from ") in but
            return len(known) >= _SHORTEST and not (spared or self.is_public(known))

        return self._replaced(text, wanted)

    def in_data(self, data: Any) -> Any:
        """`hidden` for each string of what JSON holds."""
        if isinstance(data, dict):
            return {self.hidden(key): self.in_data(item) for key, item in data.items()}
        if isinstance(data, list):
            return list(map(self.in_data, data))
        return self.hidden(data) if isinstance(data, str) else data

    def in_finding(self, finding: Finding) -> Finding:
        if not self.origins:
            return finding
        place = finding.location
        return replace(
            finding,
            message=self.hidden(finding.message),
            details=tuple(map(self.hidden, finding.details)),
            help=finding.help and self.hidden(finding.help),
            location=place
            if place is None or place.line
            else replace(place, file=self.hidden(place.file)),
        )

    def _replaced(self, text: str, wanted: Callable[[str], bool]) -> str:
        found = [known for known in self.origins if known in text and wanted(known)]
        if not found:
            return text
        pattern = "|".join(map(self._pattern, sorted(found, key=len, reverse=True)))
        return re.sub(pattern, lambda match: f"${{{self.origins[match[0]]}}}", text)

    def _pattern(self, known: str) -> str:
        """In a container the home directory is `/root`, which `live/root.hcl` does not tell."""
        is_home = self.origins[known] == "HOME"
        return re.escape(known) + r"(?!\.hcl\b)" * is_home


def _derived(origin: str) -> str:
    return origin if origin.startswith("from ") else f"from {origin}"


def _strings(value: object) -> Iterator[str]:
    pending, seen = [value], set()
    for item in pending:
        if isinstance(item, str) and item:
            yield item
        elif isinstance(item, list | dict) and id(item) not in seen:
            seen.add(id(item))
            pending += item.values() if isinstance(item, dict) else item
