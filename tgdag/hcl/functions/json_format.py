"""JSON, read and written as Terraform does."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import NoReturn

from tgdag.base import limits, textio
from tgdag.base.diagnostics import InputError, LimitError
from tgdag.hcl import conversions, numbers
from tgdag.hcl.functions.declaration import KNOWN, STRING, Misuse, function
from tgdag.hcl.functions.text import BYTE_ORDER_MARK
from tgdag.hcl.values import Number, Value

_ESCAPED_FOR_HTML = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def encode(value: Value) -> str:
    """A wholly known value of checked size, with sorted keys and no spaces."""
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).translate(_ESCAPED_FOR_HTML)
    if isinstance(value, list):
        return f"[{','.join(map(encode, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{encode(key)}:{encode(value[key])}' for key in sorted(value))}}}"
    return "null" if value is None else conversions.to_string(value)


@lru_cache(maxsize=64)
def decode(text: str) -> Value:
    """Cached, since every unit of a tree tends to decode the same few files."""
    limits.COLLECTION_SIZE.check(text.count(","))
    digits = 0

    def read_number(written: str) -> Number:
        nonlocal digits
        number = numbers.parse(written)
        digits += conversions.text_size(number)
        limits.STRING_SIZE.check(digits)
        return number

    hooks = {"parse_int": read_number, "parse_float": read_number, "parse_constant": _refuse}
    try:
        value: Value = textio.parse_json(text.removeprefix(BYTE_ORDER_MARK), "", **hooks)
    except LimitError as error:
        raise LimitError(error.message) from None
    except InputError as error:
        place = f" (line {error.location.line})" if error.location else ""
        raise Misuse(f"text that is not valid JSON{place}") from None
    conversions.check_size(value)
    return value if text.isascii() and "\\u" not in text else _normalized(value)


def _refuse(constant: str) -> NoReturn:
    raise Misuse(f"{constant}, which is not valid JSON")


def _normalized(value: Value) -> Value:
    if isinstance(value, list):
        return [_normalized(item) for item in value]
    if isinstance(value, dict):
        return {_normalized_text(key): _normalized(item) for key, item in value.items()}
    return _normalized_text(value) if isinstance(value, str) else value


def _normalized_text(text: str) -> str:
    return conversions.normalized(re.sub("[\ud800-\udfff]", "\ufffd", text))


jsonencode = function(KNOWN)(encode)
jsondecode = function(STRING)(decode)
