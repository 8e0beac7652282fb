"""JSON written by OpenTofu or Terraform: telling the kinds apart, and reading checked fields.

No message here quotes a value, since any of them may be a secret.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping
from typing import Any, Literal, NoReturn, TypeVar

from tgdag.base import limits, textio
from tgdag.base.diagnostics import InputError, Location
from tgdag.base.paths import slashed
from tgdag.terraform.address import Address, Key, Module, parse_module

T = TypeVar("T")
Kind = Literal["plan", "state", "shown state", "encrypted", "other"]
Shortcuts = Mapping[str, Callable[[Any], object]]
"""By top-level key, a quicker way to decode as much of its raw JSON as the reader needs."""

ZIP_MARK = b"PK\x03\x04"
_PLAN_KEYS = ("planned_values", "resource_changes", "output_changes", "configuration", "errored")
_TYPES = {
    str: "a string",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
_SHOW_JSON = "turn the saved plan into JSON with `tofu show -json FILE` (or terraform)"
_PLAN_TEXT = re.compile(r"will perform the following actions|No changes\.|Changes to Outputs:")
_EVENT = re.compile(r'\s*\{"@level":')
_SECOND_DOCUMENT = re.compile(r'\n\{"format_version":')


class Record:
    """A JSON object whose fields are checked as they are read. Null counts as absent."""

    __slots__ = ("data", "file", "path")

    def __init__(self, data: object, file: str, path: str = "") -> None:
        if not isinstance(data, dict):
            raise InputError(f"{path or 'the top level'} should be an object", Location(file))
        self.data: dict[str, Any] = data
        self.file = file
        self.path = path

    def optional(self, key: str, kind: type[T]) -> T | None:
        value = self.data.get(key)
        if value is None or type(value) is kind:
            return value
        raise self.error(key, f"should be {_TYPES[kind]}")

    def required(self, key: str, kind: type[T]) -> T:
        value = self.optional(key, kind)
        if value is None or value == "":
            raise self.error(key, "is missing")
        return value

    def strings(self, key: str) -> tuple[str, ...]:
        values = tuple(self.optional(key, list) or ())
        for value in values:
            if type(value) is not str:
                raise self.error(key, "should be a list of strings")
        return values

    def child(self, key: str) -> Record:
        return Record(self.optional(key, dict) or {}, self.file, self._path_to(key))

    def items(self, key: str) -> list[Record]:
        path = self._path_to(key)
        listed = enumerate(self.optional(key, list) or ())
        return [Record(item, self.file, f"{path}[{index}]") for index, item in listed]

    def members(self, key: str) -> dict[str, Record]:
        parent = self.child(key)
        return {name: parent.child(name) for name in sorted(parent.data)}

    def module(self, key: str) -> Module:
        if (module := parse_module(self.optional(key, str) or "")) is None:
            raise self.error(key, "is not a module address")
        return module

    def instance_key(self, key: str) -> Key:
        value: Key = self.data.get(key)
        if value is not None and type(value) not in (int, str):
            raise self.error(key, "should be a whole number or a string")
        return value

    def address(self, module: Module, key: Key) -> Address:
        mode, kind, name = (self.required(field, str) for field in ("mode", "type", "name"))
        if mode not in ("managed", "data", "ephemeral"):
            raise self.error("mode", "should be managed, data or ephemeral")
        return Address(module, mode, kind, name, key)

    def error(self, key: str, complaint: str) -> InputError:
        return InputError(f"{self._path_to(key)} {complaint}", Location(self.file))

    def _path_to(self, key: str) -> str:
        return f"{self.path}.{key}" if self.path else key


def read_input(path: textio.StrPath) -> tuple[bytes, str]:
    """The bytes of a file, or of stdin for `-`, and the name to show for it."""
    if path != "-":
        return textio.read_bytes(path), slashed(path)
    data = sys.stdin.buffer.read(limits.DOCUMENT_SIZE.maximum + 1)
    limits.DOCUMENT_SIZE.check(len(data), Location("<stdin>"))
    return data, "<stdin>"


def check_one_stdin(*paths: str | None) -> None:
    """A second reader would find stdin empty, and an empty state is a valid one."""
    if paths.count("-") > 1:
        raise InputError("only one of the files can come from stdin")


def parse_document(data: bytes, name: str, shortcuts: Shortcuts | None = None) -> Record:
    """Decode JSON, naming the files that people mistake for it. `shortcuts` may go unused."""
    document = _decode_clean(data, name, shortcuts or {}) or _decode_any(data, name)
    if kind_of(document) == "encrypted":
        raise InputError(
            "this file is encrypted",
            Location(name),
            help="with the key configured, `tofu state pull` and `tofu show -json` decrypt it",
        )
    return document


def _decode_clean(data: bytes, name: str, shortcuts: Shortcuts) -> Record | None:
    """Much quicker than `json`, but only for a valid object in plain UTF-8."""
    from msgspec import DecodeError, Raw
    from msgspec.json import decode

    try:
        parts = decode(data, type=dict[str, Raw])
        return Record({key: shortcuts.get(key, decode)(raw) for key, raw in parts.items()}, name)
    except (DecodeError, ValueError, RecursionError):
        return None


def _decode_any(data: bytes, name: str) -> Record:
    place = Location(name)
    if data.startswith(ZIP_MARK):
        raise InputError("this is a saved plan (a zip), not JSON", place, help=_SHOW_JSON)
    text = textio.decode(data, name)

    def refuse(constant: str) -> NoReturn:
        raise InputError(f"not valid JSON: {constant} is not a number", place)

    try:
        return Record(textio.parse_json(text, name, parse_constant=refuse), name)
    except InputError as error:
        raise _mistaken_for_json(text, place) or error from None


def _mistaken_for_json(text: str, place: Location) -> InputError | None:
    if _EVENT.match(text):
        return InputError("this is the event log of a run with -json", place, help=_SHOW_JSON)
    if _SECOND_DOCUMENT.search(text):
        return InputError(
            "there is other text besides the JSON document",
            place,
            help="capture only the stdout of one `show -json`, or use Terragrunt's --json-out-dir",
        )
    if not text.lstrip().startswith("{") and _PLAN_TEXT.search(text):
        return InputError("this is the text of a plan, not JSON", place, help=_SHOW_JSON)
    return None


def kind_of(document: Record) -> Kind:
    keys = document.data
    if "encrypted_data" in keys:
        return "encrypted"
    if "format_version" not in keys:
        return "state" if "version" in keys and ("serial" in keys or "backend" in keys) else "other"
    if any(key in keys for key in _PLAN_KEYS):
        return "plan"
    return "shown state" if "values" in keys or len(keys) == 1 else "other"


def format_version(document: Record) -> str:
    """The version of `show -json` output. A minor version only adds; a major one may not."""
    version = document.required("format_version", str)
    if not re.fullmatch(r"\d{1,9}\.\d{1,9}", version):
        raise document.error("format_version", "should be like 1.2")
    if int(version.partition(".")[0]) > 1:
        raise InputError(
            f"format version {version} is newer than tgdag reads (1.x)",
            Location(document.file),
            help="upgrade tgdag",
        )
    return version
