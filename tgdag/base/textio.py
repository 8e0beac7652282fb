"""Reading users' files as they really save them, and writing ours without losing theirs."""

from __future__ import annotations

import errno
import json
import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tgdag.base import limits
from tgdag.base.diagnostics import InputError, Location

StrPath = str | os.PathLike[str]

_IRREPLACEABLE = (errno.EACCES, errno.EBUSY, errno.EPERM, errno.EROFS, errno.EXDEV)
"""The file is mounted into a container, or its directory is read-only."""


def several(given: StrPath | Iterable[StrPath]) -> list[str]:
    """For an argument that takes one name or many."""
    names: Iterable[StrPath] = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(name) for name in names]


def comma_separated(given: str | Iterable[str]) -> list[str]:
    """For an option that may be repeated, and whose values may be joined by commas."""
    return [name.strip() for listed in several(given) for name in listed.split(",")]


def decode(data: bytes, name: str) -> str:
    """The text of the file `name`, with LF line ends. A stray byte becomes U+FFFD."""
    text = data.decode(json.detect_encoding(data), "replace")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError("this is a binary file, not text", Location(name, line))
    if "\r" not in text:
        return text
    return text.replace("\r\n" if "\n" in text else "\r", "\n")


def unreadable(error: OSError, name: str) -> InputError:
    return InputError(f"cannot read it: {(error.strerror or str(error)).lower()}", Location(name))


def read_bytes(path: StrPath, limit: limits.Limit = limits.DOCUMENT_SIZE) -> bytes:
    """A file that the user named. A pipe is welcome, as in `<(tofu show -json)`."""
    name = os.fspath(path)
    try:
        with open(path, "rb") as file:
            limit.check(os.fstat(file.fileno()).st_size, Location(name))
            data = bytearray()
            while chunk := file.read(limits.MIB):
                data += chunk
                limit.check(len(data), Location(name))
    except OSError as error:
        raise unreadable(error, name) from error
    return bytes(data)


def read_text(path: StrPath, limit: limits.Limit = limits.DOCUMENT_SIZE) -> str:
    return decode(read_bytes(path, limit), os.fspath(path))


def parse_json(text: str, name: str, **options: Any) -> Any:
    """Decode JSON. The error gives the place but not the line, which may hold a secret."""
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        cut_short = error.msg.startswith("Unterminated") or not text[error.pos :].strip()
        cause = "it ends too early; is it truncated?" if cut_short else error.msg.lower()
        raise InputError(
            f"not valid JSON: {cause}" if text.strip() else "the file is empty",
            Location(name, error.lineno, error.colno),
        ) from error
    except RecursionError as error:
        raise limits.NESTING.error(Location(name)) from error
    except ValueError as error:
        raise limits.NUMBER_SIZE.error(Location(name)) from error


def write_text(path: StrPath, text: str) -> None:
    """Replace the file in one step where that can be done, so that a failure leaves it whole."""
    data = text.encode("utf-8", "surrogateescape")
    try:
        if (descriptor := _descriptor(path)) is not None:
            _overwrite(os.dup(descriptor), data)
        elif os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
            _overwrite(path, data)
        else:
            _replace(os.path.realpath(path), data)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise InputError(f"cannot write it: {cause}", Location(os.fspath(path))) from error


def _descriptor(path: StrPath) -> int | None:
    """The open stream that `path` stands for, as /dev/stdout does. Opening it anew would empty
    the file behind `>> file`."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,6})", os.fspath(path))
    for descriptor in [int(numbered[1])] if numbered else (1, 2):
        with suppress(OSError):
            status = os.fstat(descriptor)
            if status.st_ino and os.path.samestat(status, os.stat(path)):
                return descriptor
    return None


def _overwrite(file: StrPath | int, data: bytes) -> None:
    with open(file, "wb") as stream:
        stream.write(data)


def _replace(target: str, data: bytes) -> None:
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".tgdag-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
        if os.path.exists(target):
            os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(draft, target)
    except OSError as error:
        if error.errno not in _IRREPLACEABLE or not os.path.exists(target):
            raise
        _overwrite(target, data)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
