"""A list of changed files, as `git diff --name-only` or a person writes it."""

from __future__ import annotations

import codecs
import json
import os
import re

_STATUS = re.compile(r"[ACDMRTU]\d{0,3}\t")


def parse_file_list(data: bytes) -> list[str]:
    """One path a line, or between NULs as with `-z`. `--name-status` lines are understood too."""
    # With -z, a first name of one letter would pass for UTF-16.
    encoding = "utf-8" if b"\0" in data[:2] else json.detect_encoding(data)
    text = data.decode(encoding, "surrogateescape" if "utf-8" in encoding else "replace")
    if "\0" in text:
        return [name for name in text.split("\0") if name]
    return names_in_lines(text)


def names_in_lines(text: str) -> list[str]:
    """Also for an argument: `$(cat list)` hands over line ends, quotes and a byte-order mark."""
    names: list[str] = []
    for line in re.split(r"[\r\n\ufeff]", text):
        names += line.split("\t")[1:] if _STATUS.match(line) else [line]
    return [_unquoted(name.strip()) for name in names if name.strip()]


def _unquoted(name: str) -> str:
    """Git quotes an unusual name as C would."""
    if not re.fullmatch(r'"(?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})+"', name):
        return name
    return os.fsdecode(codecs.decode(os.fsencode(name[1:-1]), "unicode_escape").encode("latin-1"))
