"""`yamlencode`. Go's emitter is a port of libyaml, so the same events give the same text."""

from __future__ import annotations

import io
from collections.abc import Iterator

import yaml

from tgdag.base import limits
from tgdag.hcl import conversions
from tgdag.hcl.functions.declaration import KNOWN, Misuse, function
from tgdag.hcl.values import Value

_DUMPER = getattr(yaml, "CBaseDumper", yaml.BaseDumper)
_END_MARK = "...\n"


class _LimitedText(io.StringIO):
    """Indentation can make the text far larger than the value."""

    def write(self, text: str) -> int:
        limits.STRING_SIZE.check(self.tell() + len(text))
        return super().write(text)


@function(KNOWN)
def yamlencode(value: Value) -> str:
    stream = _LimitedText()
    try:
        yaml.emit(_document(value), stream, _DUMPER, allow_unicode=True)
    except UnicodeError:
        raise Misuse("a string that is not valid Unicode") from None
    # Releases of libyaml differ in when they mark the end; Go does so after a bare scalar.
    text = stream.getvalue().replace(f"\n{_END_MARK}", "\n")
    return text if isinstance(value, str | list | dict) else text + _END_MARK


def _document(value: Value) -> Iterator[yaml.Event]:
    yield from (yaml.StreamStartEvent(), yaml.DocumentStartEvent())
    yield from _events(value)
    yield from (yaml.DocumentEndEvent(), yaml.StreamEndEvent())


def _events(value: Value) -> Iterator[yaml.Event]:
    if isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for key in sorted(value):
            yield from _events(key)
            yield from _events(value[key])
        yield yaml.MappingEndEvent()
    else:
        text = "null" if value is None else conversions.to_string(value)
        style = ("|" if "\n" in value else '"') if isinstance(value, str) else None
        yield yaml.ScalarEvent(None, None, (True, True), text, style=style)
