"""Work on strings that several families share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tgdag.base import limits
from tgdag.hcl.functions.declaration import Misuse

BYTE_ORDER_MARK = "\ufeff"


def joined(parts: Iterable[str]) -> str:
    """The parts as one string. It stops at the limit, before the rest of them are made."""
    kept = []
    size = 0
    for part in parts:
        size += len(part)
        limits.STRING_SIZE.check(size)
        kept.append(part)
    return "".join(kept)


def graphemes(text: str) -> Sequence[str]:
    """The characters as a reader counts them: a flag is one, and so is CRLF."""
    if text.isascii() and "\r\n" not in text:
        return text
    import regex

    limits.COLLECTION_SIZE.check(len(text))
    try:
        return regex.findall(r"\X", text, timeout=limits.PATTERN_TIME.maximum)
    except TimeoutError:
        raise limits.PATTERN_TIME.error() from None


def to_utf8(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeError:
        raise Misuse("a string that is not valid Unicode") from None
