"""Which lines of a run its watcher has to see, though each unit's own are put aside."""

from __future__ import annotations

import re

from tgdag.base.redaction import redacted
from tgdag.runlog import tagging
from tgdag.runlog.evidence import Evidence
from tgdag.runlog.records import Record

_WARNING = re.compile(r"(?:\S{1,3} )?Warning: (.+)").match
_PARTICULARS = re.compile(r"\S*[/\\]\S*")
_REPEATS, _KINDS, _WIDEST = 3, 100, 300


def belongs_to_a_unit(record: Record) -> bool:
    return bool(record.form and record.owner)


def is_question(record: Record) -> bool:
    """Terragrunt gives the tool's prompt a prefix and a line end, like any other line."""
    return record.text.startswith("  Enter a value:")


class LineFilter:
    def __init__(self) -> None:
        self.begun = False
        self._goes_on = True
        """Whether the lines that follow with no prefix are printed."""
        self._warned: dict[str, set[str]] = {}
        """For each kind of warning, the units for which it has been shown."""

    def should_print(self, record: Record, run: Evidence) -> bool:
        """Errors, and the counts that end a run, are told in `check`'s words instead."""
        text, last_words = record.text, run.header and (run.closed or "gave_up" in run.facts)
        if belongs_to_a_unit(record):
            self.begun, self._goes_on = True, record.level not in ("WARN", "ERROR")
            return not (record.unit or run.header) or "(y/n)" in text
        if record.form:
            self._goes_on = record.level not in ("DEBUG", "TRACE") and not last_words
        elif last_words and text[:1].strip():
            self._goes_on = not (text.startswith("* ") or tagging.SUMMARY.search(text))
        elif self.begun and not text.strip():
            return False
        return self._goes_on

    def warning(self, record: Record) -> str | None:
        """Its first line, for the first few units that have it."""
        text = record.text
        if record.level == "WARN":
            said = tagging.ABOUT_UNIT.match(text[:5_000])
            if text.startswith(("Failed to execute", "Encountered retryable")):
                return None
            title = "mock outputs stand in" if said and said["mocked"] else text
        elif "Warning: " in text and (said := _WARNING(text)):
            title = said[1]
        else:
            return None
        title = redacted(title[:5_000])[:_WIDEST]
        kind = _PARTICULARS.sub("", title)
        units = self._warned.get(kind, set())
        if (
            record.unit in units
            or len(units) == _REPEATS
            or (not units and len(self._warned) == _KINDS)
        ):
            return None
        self._warned[kind] = units = units | {record.unit}
        return f"{title} (not shown again)" if len(units) == _REPEATS else title
