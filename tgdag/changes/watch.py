"""A place on the disk where a change can alter what a unit does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from tgdag.base.diagnostics import Location
from tgdag.config.model import Read
from tgdag.hcl.values import Cause

GLOB_MARK = "mark_glob_as_read"
"""The one listing for which the content of the files counts too."""
_HIDE_THE_CONTENT = ("run_cmd", "sops_decrypt_file", "mark_as_read", GLOB_MARK)

Chain = tuple[Location, ...]


class Watch(NamedTuple):
    kind: Literal["content", "presence", "listing", "pattern", "unknown", "directory", "pins"]
    """As for a `Read`. `directory` is all the files below `path` that are not another unit's.
    `pins` is the versions of Terragrunt, OpenTofu and Terraform that hold at `path`."""
    path: str
    """Absolute, on the disk."""
    via: str
    """The function that reads it, or `unit`, `stack`, `include`, `module`, `var file`..."""
    chain: Chain
    matches: Callable[[str], bool] | None = None
    cause: Cause | None = None
    role: Literal["value", "module", "file"] = "file"
    """A change to a `value` shows in the unit's evaluated configuration, or else has no effect."""
    guess: bool = False
    linked: bool = False
    """It is where a symbolic link leads."""

    def through(self, chain: Chain) -> Watch:
        return self._replace(chain=self.chain + chain) if chain else self


def of_config(reads: Iterable[Read]) -> Iterator[Watch]:
    """For the reads of Terragrunt's and Terraform's functions."""
    for read in reads:
        hidden = read.function in _HIDE_THE_CONTENT or read.cause is not None
        yield Watch(*read, "file" if hidden else "value")
