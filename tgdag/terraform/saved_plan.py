"""Saved plans: the zip that `plan -out` writes. Nothing is unpacked to disk."""

from __future__ import annotations

import io
import zipfile
import zlib
from typing import NamedTuple

from tgdag.base import limits, textio
from tgdag.base.diagnostics import InputError, Location
from tgdag.terraform.document import ZIP_MARK, parse_document, read_input
from tgdag.terraform.state import State, parse_state

_ROOT_MODULE = "tfconfig/m-/"
# What zipfile raises for damage depends on where it lies; RuntimeError is for a password.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class Member(NamedTuple):
    name: str
    size: int


class SavedPlan:
    """Members are read when they are asked for."""

    def __init__(self, data: bytes, name: str) -> None:
        self.file = name
        if not data.startswith(ZIP_MARK):
            raise _not_a_zip(data, name)
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise InputError("the zip is damaged; is it truncated?", Location(name)) from error
        entries = self._archive.infolist()
        self.members = tuple(Member(entry.filename, entry.file_size) for entry in entries)
        limits.UNPACKED_SIZE.check(sum(member.size for member in self.members), Location(name))
        for needed in ("tfplan", "tfstate"):
            if needed not in self._archive.namelist():
                message = f"this zip is not a saved plan: it has no {needed} member"
                raise InputError(message, Location(name))

    def state(self) -> State:
        """The state after refresh, with the serial and lineage that an apply insists on."""
        return self._state("tfstate")

    def state_before_refresh(self) -> State | None:
        """Terraform 0.14 and older did not save it."""
        return self._state("tfstate-prev") if "tfstate-prev" in self._archive.namelist() else None

    def root_module(self) -> dict[str, str]:
        """The root module's files by name, with those that Terragrunt generated."""
        return {
            name.removeprefix(_ROOT_MODULE): textio.decode(self._read(name), f"{self.file}:{name}")
            for name, _ in self.members
            if name.startswith(_ROOT_MODULE)
        }

    def _state(self, member: str) -> State:
        return parse_state(self._read(member), f"{self.file}:{member}")

    def _read(self, member: str) -> bytes:
        entry = self._archive.getinfo(member)
        try:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("only deflate is unpacked a bounded piece at a time")
            with self._archive.open(entry) as stream:
                # Without a size, a member that lies about its own would be inflated in full.
                return stream.read(entry.file_size + 1)
        except _DAMAGE as error:
            raise InputError(f"the member {member} is damaged", Location(self.file)) from error


def read_saved_plan(path: textio.StrPath) -> SavedPlan:
    return SavedPlan(*read_input(path))


def _not_a_zip(data: bytes, name: str) -> InputError:
    if not data:
        return InputError("the file is empty", Location(name))
    if data.lstrip().startswith(b"{"):
        parse_document(data, name)  # An encrypted plan is JSON, and has its own message.
    return InputError(
        "this is not a saved plan, which is a zip",
        Location(name),
        help="give the file that `plan -out=FILE` wrote; its JSON has no serial or lineage",
    )
