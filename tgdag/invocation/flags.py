"""The one reader of the table's flags, for tgdag's command line and for Terragrunt's.

They are read as Terragrunt reads them: with one dash or two, by their old names too, and a switch
as `--dag` or `--dag=false`.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from tgdag.base.diagnostics import InputError, suggest
from tgdag.invocation.options import OLD_PREFIX, TABLE, Spelling


class Use(NamedTuple):
    """One flag on a command line."""

    option: str
    spelling: Spelling
    text: str
    typed: tuple[str, ...]
    """The flag, and its value if that was a word of its own."""


class Flags:
    """Takes the flags of `options` out of a command line. Of two with one name, the later wins."""

    def __init__(self, options: Iterable[str]) -> None:
        self.uses: list[Use] = []
        self._known: dict[str, tuple[str, Spelling]] = {}
        for option in options:
            row = TABLE[option]
            for each in row.spellings:
                names = [each.name, row.short, OLD_PREFIX + (each.old or each.name)]
                self._known |= dict.fromkeys(
                    filter(None, names[: 2 + bool(each.readers)]), (option, each)
                )

    def option_of(self, word: str) -> str | None:
        found = self._known.get(flag_name(word))
        return found[0] if found else None

    def take(self, words: deque[str]) -> bool:
        """Whether the first of `words` is such a flag. If so, it is removed with its value."""
        if flag_name(words[0]) not in self._known:
            return False
        option, spelling = self._known[flag_name(words[0])]
        typed = [words.popleft()]
        _, equals, text = typed[0].partition("=")
        if not equals and TABLE[option].kind == "switch":
            text = "true"
        elif not equals:
            if not words:
                raise InputError(f"{typed[0]} has no value")
            typed.append(text := words.popleft())
        self.uses.append(Use(option, spelling, text, tuple(typed)))
        return True

    def take_all(self, words: Iterable[str], others: Collection[str] = ()) -> list[str]:
        """The words that are left. `others` are further flags that are followed by a value."""
        left, pending = [], deque(words)
        while pending and pending[0] != "--":
            self._spell_out_off(pending)
            if not self.take(pending):
                left.append(pending.popleft())
                left += [pending.popleft()] if left[-1] in others and pending else []
        return [*left, *pending]

    def _spell_out_off(self, words: deque[str]) -> None:
        """`--off fail-fast` is `--fail-fast=false`."""
        flag, equals, name = words[0].partition("=")
        if flag == "--off" and (equals or len(words) > 1):
            option = self.option_of(f"--{name if equals else words[1]}")
            if option and TABLE[option].kind == "switch":
                if not equals:
                    words.popleft()
                words[0] = f"{TABLE[option].flag}=false"

    def values(self, options: Collection[str] = TABLE) -> dict[str, Any]:
        texts: dict[str, list[str]] = {}
        for use in self.uses:
            if use.option in options:
                texts.setdefault(use.option, []).append(use.text)
        return {name: TABLE[name].value(each, TABLE[name].flag) for name, each in texts.items()}

    def nearest(self, word: str) -> str | None:
        """A "did you mean" for a flag that is not known."""
        typed = flag_name(word)
        if typed and word == f"-{typed}" and all(letter in self._known for letter in typed):
            return f"write them apart: {' '.join(f'-{letter}' for letter in typed)}"
        long_flags = (f"--{name}" for name in self._known if len(name) > 1)
        return suggest(f"--{typed}", long_flags, cutoff=0.8)


def flag_name(word: str) -> str:
    """`feature` for `--feature=a=b`. Empty for a word that is no flag."""
    return word[1:].removeprefix("-").partition("=")[0] if word[:1] == "-" else ""
