"""What a YAML scalar means to `yamldecode`, which follows neither YAML 1.1 nor 1.2."""

from __future__ import annotations

import re
from datetime import datetime

from tgdag.base.diagnostics import LimitError
from tgdag.hcl import conversions, numbers
from tgdag.hcl.functions.declaration import Misuse
from tgdag.hcl.values import Cause, Unknown, Value

STANDARD_TAG = "tag:yaml.org,2002:"

_WORDS: dict[str, Value] = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"), (None, "~ null"))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?")
_PREFIXED = re.compile("0o[0-7]+|0x[0-9a-fA-F]+")
_INFINITY = re.compile(r"[-+]?\.(?:inf|Inf|INF)")
_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)"
    r"(?:([Tt ])(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d++)?(Z|[-+]\d\d:\d\d)?)?",
    re.ASCII,
)
# Only this value is lost: it may be a commit such as 1234e56789 that nothing uses.
_TOO_LARGE = Unknown(Cause("is a number in YAML that is too large to work with"))


def scalar_value(text: str, tag: str | None, *, plain: bool) -> Value:
    """A scalar that is not `plain` is quoted or a block, and so always a string."""
    kind = tag.removeprefix(STANDARD_TAG) if tag else None
    if kind not in (None, "str", "binary", "bool", "int", "float", "null", "timestamp"):
        raise unsupported_tag()
    if not plain or kind in ("str", "binary"):
        return conversions.normalized(text)
    if kind == "null" or not text:
        return None
    value = _plain_value(text)
    if value is text and kind:
        raise Misuse(f"YAML with a value that does not fit its !!{kind} tag")
    return conversions.normalized(value) if isinstance(value, str) else value


def unsupported_tag() -> Misuse:
    return Misuse("YAML with a tag that Terragrunt does not support")


def _plain_value(text: str) -> Value:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    if _DECIMAL.fullmatch(text):
        try:
            return numbers.parse(text)
        except LimitError:
            return _TOO_LARGE
    if _PREFIXED.fullmatch(text):
        if (number := int(text, 0)).bit_length() > 64:
            raise Misuse("YAML with an octal or hexadecimal number of more than 64 bits")
        return number
    if text in (".nan", ".NaN", ".NAN"):
        raise Misuse("YAML with .nan, which is not a number")
    return _TOO_LARGE if _INFINITY.fullmatch(text) else _timestamp(text) or text


def _timestamp(text: str) -> str | None:
    if not (match := _TIMESTAMP.fullmatch(text)):
        return None
    year, month, day, separator, hour, minute, second, zone = match.groups("")
    if bool(zone) != (separator in ("T", "t")):
        return None
    try:
        moment = datetime(
            int(year), int(month), int(day), int(hour or 0), int(minute or 0), int(second or 0)
        )
    except ValueError:
        return None
    return moment.isoformat() + ("Z" if zone[1:] in ("", "00:00") else zone)
