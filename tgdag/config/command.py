"""The command of a run, and the direction in which Terragrunt runs it."""

from __future__ import annotations

from typing import NamedTuple

from tgdag.base.diagnostics import InputError, suggest


class Command(NamedTuple):
    """The OpenTofu or Terraform command of a run: `apply`, `plan -destroy`."""

    words: tuple[str, ...] = ("apply",)

    @classmethod
    def parse(cls, text: str) -> Command:
        """A command as a user typed it."""
        if not text.split():
            raise InputError("the command is empty", help="give one such as apply or destroy")
        command = cls(tuple(text.split()))
        for word in command.words:
            # Any other word runs forward, so a slip here would turn the order round in silence.
            bare = word.lstrip("-").partition("=")[0]
            if bare != "destroy" and (help := suggest(bare.lower(), ["destroy"], cutoff=0.8)):
                raise InputError(f"{word} is not a command or a flag of one", help=help)
        return command

    @property
    def name(self) -> str:
        return self.words[0]

    @property
    def destroys(self) -> bool:
        """Whether dependents run before their dependencies."""
        flagged = not {"-destroy", "--destroy"}.isdisjoint(self.words)
        return self.name == "destroy" or (self.name in ("plan", "apply") and flagged)

    def __str__(self) -> str:
        return " ".join(self.words)
