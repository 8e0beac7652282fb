"""Lines of a `--log-custom-format`, whose fields are told by their looks and not their order."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

_NAMES = ("STDERR", "STDOUT", "ERROR", "WARN", "INFO", "DEBUG", "TRACE")
LEVELS = {name[:size]: name for name in _NAMES for size in (3, 4, 6)} | {"WARNING": "WARN"}
"""Full names, and those cut to three or four letters. `STD` is taken for `STDOUT`."""

TOOL_TAG = r"(?!(?:Plan|Error|Warning|Note):)[\w*+-]{1,60}+(?:\.\d[\w-]*)*(?:\.exe|\.sh|\.py)?: "
"""The binary's file name, which can be anything but a resource address or the tool's own label."""

_FIELD = re.compile(
    r"[\s|,;>-]{0,20}(?:[\w-]{1,12}=)?[\[(<\"]?(?:"
    r"(?P<stamp>\d{4}[-/]\d\d[-/]\d\d(?: |[^\s:]{1,6}?)\d\d:\d\d:\d\d[\w.:+-]{0,30})"
    r"|(?:[\d/.-]{8,10} )?(?P<wall>\d\d:\d\d:\d\d)(?P<fraction>\.\d{1,9})?(?: ?(?P<half>[ap]m))?"
    r"|(?P<elapsed>\d{4,6})"
    rf"|(?P<level>{'|'.join(LEVELS)})"
    r")(?![\w/]) {0,5}?[\])>\":]{0,2}(?![\w./-])",
    re.ASCII | re.IGNORECASE,
)
_GAP = r"[\s|,;>-]{0,20}"
_BRACKETED = re.compile(rf"{_GAP}\[(.{{1,1000}}?)\]:?(?=[\s|]|$)")
_UNMARKED = (
    re.compile(rf"{_GAP}(?:[\w-]{{1,12}}=)?[(<\"]?([^|\t()<>\"]{{1,1000}}?)(?:[)>\"]|: |\s?[|\t])"),
    re.compile(rf"{_GAP}(?:[\w-]{{1,12}}=)?(\S{{1,1000}} \S{{1,1000}})(?=\s|$)"),
    re.compile(rf"{_GAP}(?:[\w-]{{1,12}}=)?([^\s,;]{{1,1000}})"),
)
_MESSAGE = re.compile(rf"(?: ?[|,;>]| -(?= [^UM])|:)?\s?(?:msg=)?(?:{TOOL_TAG})?")
_TOOL_ERROR = re.compile(r"[\s|]*(?:Error: |Warning: |Error running command ')")


class Fields(NamedTuple):
    """Empty where the line has no such field."""

    text: str
    unit: str = ""
    level: str = ""
    stamp: str = ""
    """A date and a time."""
    wall: str = ""
    """`HH:MM:SS` on the 24-hour clock."""
    fraction: str = ""
    elapsed: str = ""


def split(line: str, is_unit: Callable[[str], bool]) -> Fields | None:
    """None unless the line has a unit, or a time or level in front of a message."""
    found: dict[str, str] = {}
    position = 0
    while True:
        if match := _field(line, position, found):
            found.update((key, value) for key, value in match.groupdict().items() if value)
        elif "unit" not in found and (match := _unit(line, position, found, is_unit)):
            found["unit"] = match[1]
        else:
            break
        position = match.end()
    gap = _MESSAGE.match(line, position)
    text = line[gap.end() if gap else position :]
    if "unit" not in found and text.endswith("]"):
        message, _, name = text[:-1].rpartition(" [")
        if found and is_unit(name):
            text, found["unit"] = message, name
    if not found.keys() - {"elapsed"}:
        return None
    if half := found.pop("half", "").lower():
        hour = int(found["wall"][:2]) % 12 + (12 if half == "pm" else 0)
        found["wall"] = f"{hour:02}{found['wall'][2:]}"
    return Fields(text, **found)


def _field(line: str, position: int, found: dict[str, str]) -> re.Match[str] | None:
    """A time or a level, unless the line has shown one already."""
    match = _FIELD.match(line, position)
    if match is None or _TOOL_ERROR.match(line, position):
        return None
    kinds = ("level",) if match["level"] else ("stamp", "wall", "elapsed")
    return None if any(kind in found for kind in kinds) else match


def _unit(
    line: str, position: int, found: dict[str, str], is_unit: Callable[[str], bool]
) -> re.Match[str] | None:
    """Without a time or level to vouch for it, a name must be known and set apart."""
    if match := _BRACKETED.match(line, position):
        vouched = "level" in found and (len(found) > 1 or found["level"].upper().startswith("STD"))
        return match if vouched or is_unit(match[1]) else None
    for pattern in _UNMARKED:
        match = pattern.match(line, position)
        if not match or match[1].startswith("[") or not is_unit(match[1]):
            continue
        # A name that ends the line may be the cut-off start of a longer one.
        if match.end() < len(line) and (found or _field(line, match.end(), found)):
            return match
    return None
