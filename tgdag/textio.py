"""Reading users' files as they really save them, and writing ours without losing theirs."""

from __future__ import annotations

import codecs
import os
import stat
from typing import Any

from tgdag import limits
from tgdag.diagnostics import InputError, Location

StrPath = str | os.PathLike[str]

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(head: bytes) -> str:
    """The codec for a file that begins with `head`. It consumes a byte-order mark."""
    return next((codec for mark, codec in _MARKS if head.startswith(mark)), "utf-8-sig")


def decode(data: bytes, name: str) -> str:
    """The text of the file `name`, with LF line ends. A stray byte becomes U+FFFD."""
    text = data.decode() if data.isascii() else data.decode(encoding_of(data), "replace")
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
    import json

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
    """Replace the file in one step, so that a failure leaves the old one whole."""
    data = text.encode("utf-8", "surrogateescape")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # /dev/stdout, a pipe
            with open(path, "wb") as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise InputError(f"cannot write it: {cause}", Location(os.fspath(path))) from error


def _replace(target: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    draft = f"{target}.{os.getpid()}.tmp"
    try:
        with open(draft, "xb") as file:
            file.write(data)
        if os.path.exists(target):
            os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(draft, target)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
