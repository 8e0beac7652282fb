"""CSV as Go reads it. Python's reader takes a stray quote or a lone CR, and caps a field's size."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tgdag.base import limits
from tgdag.hcl.functions.declaration import STRING, Misuse, function
from tgdag.hcl.functions.text import BYTE_ORDER_MARK
from tgdag.hcl.values import ListValue

_FIELD = re.compile(r'(?:"((?:[^"]++|""|(?!))*+)"|([^",\n]*+))(,|\n+)')


@function(STRING)
def csvdecode(text: str) -> ListValue:
    limits.COLLECTION_SIZE.check(text.count(",") + text.count("\n"))
    records = _records(text.removeprefix(BYTE_ORDER_MARK))
    if (header := next(records, None)) is None:
        raise Misuse("text that has no header line")
    if len(set(header)) < len(header):
        raise Misuse("a header that names a column twice")
    rows = ListValue()
    for number, record in enumerate(records, 1):
        if len(record) != len(header):
            raise Misuse(f"a row that does not have one field for each column (row {number})")
        rows.append(dict(zip(header, record, strict=True)))
    return rows


def _records(text: str) -> Iterator[list[str]]:
    text = f"{text}\n".replace("\r\n", "\n")
    position = len(text) - len(text.lstrip("\n"))
    record: list[str] = []
    while position < len(text):
        if not (match := _FIELD.match(text, position)):
            line = text.count("\n", 0, position) + 1
            raise Misuse(f"text that has a quote out of place (line {line})")
        quoted, bare, end = match.groups("")
        record.append(bare or quoted.replace('""', '"'))
        position = match.end()
        if end != ",":
            yield record
            record = []
