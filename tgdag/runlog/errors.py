"""Why a unit failed, read line by line into a few lines of memory for each unit.

Source excerpts, the values under them and the arguments of commands are left out: any may be a
secret.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal, Protocol

from tgdag.base.logfile import strip_escapes
from tgdag.runlog.phrases import FORGIVEN, HOOK_FAILED
from tgdag.runlog.records import Record

_MOST_ERRORS, _MOST_LINES, _LAST_LINES, _WIDEST = 3, 30, 6, 1_000

# The frame of a diagnostic, also as code pages 437 and 1252 and as ASCII garble it.
_BAR = r"(?:│|Γöé|â”‚|[?\ufffd]{1,3}(?= |$))"
_FRAMED = re.compile(rf"{_BAR} ?")
_FRAME_END = re.compile(r"╷|╵|Γò╖|Γò╡|â•·|â•µ")
_EXCERPT = re.compile(rf" +(?:\d+:(?: |$)|{_BAR}|├|Γö£|â”œ|[?\ufffd]{{4}})")
_VALUE = re.compile(r"\s*(?:with$|\.$|(?:with )?[\w.\[\]\"*-]+ (?:as|set to) (?!an? |the ))")
"""How Terragrunt gives the values in an expression: `with local.x as "value".`"""
_ARGUMENTS = re.compile(r'(Failed to execute "[^\s"]+) .*?(?:(" in )|$)')
_WARNING = ("Warning: ", "There are some problems with the CLI configuration")
_PASSWORD = re.compile(r"(?<=://)(?!git@)[^\s/@]+@")
_QUERY_SECRET = re.compile(
    r"(?i)([?&][\w-]*(?:token|key|secret|sig|signature|password)=)[^\s&'\"]+"
)

_STARVED = (
    r"(?P<dependency>\S+?)[/\\][^/\\\s]+ is a dependency of (?P<starved>.+?)[/\\][^/\\\s]+ "
    r"but detected no outputs"
)
_ENTRY = re.compile(
    r'\s*\* (?:.*?Failed to execute "(?P<program>[^\s"]+).*?" in '
    rf"(?P<unit>.+?)(?:[/\\]\.terragrunt-cache.*)?$|(?:.*?: )?{_STARVED})"
)
_OWN_WORDS = re.compile(
    rf"{HOOK_FAILED}"
    r"|Error running hook (?P<old_hook>.+?) with message"
    rf"|{FORGIVEN}"
    rf"|(?:Unit|Module) .+? has finished with an error(?:: (?:{_STARVED}|(?P<cause>.+)))?"
    r"|\S+ invocation failed in |Errors encountered running |Dependency .+ just finished"
    r"|Failed to execute "
)


class _Text:
    """The `Error:` blocks of some output, or while it has none its last lines."""

    __slots__ = ("_mode", "errors", "lines")

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.errors = 0
        self._mode: Literal["plain", "error", "skip"] = "plain"

    def add(self, text: str) -> None:
        if _FRAME_END.match(text):
            self._mode = "plain"
            return
        frame = _FRAMED.match(text)
        text = text[frame.end() if frame else 0 :].rstrip()
        if text.startswith("Error: "):
            self.lines = self.lines if self.errors else []
            self.errors += 1
            self._mode = "error" if self.errors <= _MOST_ERRORS else "skip"
        elif text.startswith(_WARNING):
            self._mode = "skip"
        if not text or self._mode == "skip" or (not frame and _VALUE.match(text)):
            return
        if not self.errors:
            self.lines = [*self.lines[1 - _LAST_LINES :], text]
        elif self._mode == "error" and len(self.lines) <= _MOST_LINES and not _EXCERPT.match(text):
            self.lines.append(text if len(self.lines) < _MOST_LINES else "...")

    def end_block(self) -> None:
        self._mode = "plain"

    def shown(self) -> list[str]:
        rest = self.errors - _MOST_ERRORS
        return [*self.lines, f"and {rest:,} more"] if rest > 0 else self.lines


class Complaint:
    """What was said against one unit in its last attempt. `text` may be asked at any time."""

    __slots__ = ("cause", "forgiven", "hook", "listed", "printed", "program", "starved_of")

    def __init__(self) -> None:
        self.printed = _Text()
        """Under its prefix."""
        self.listed: _Text | None = None
        """In the list that ends the run, which quotes the command that failed."""
        self.program = self.hook = self.cause = self.starved_of = ""
        self.forgiven = False

    @property
    def is_error(self) -> bool:
        """Whether there is more than chatter on stderr."""
        return not self.forgiven and bool(self.printed.errors or self.hook or self.listed)

    @property
    def text(self) -> str | None:
        rows = (_ARGUMENTS.sub(r"\1 ...\2", row) for row in self._lines())
        text = _PASSWORD.sub("...@", "\n".join(rows))
        return _QUERY_SECRET.sub(r"\1...", text) or None

    def _lines(self) -> list[str]:
        listed, hook = self.listed, [self.hook] if self.hook else []
        if self.starved_of:
            return [f"its dependency {self.starved_of} has no outputs, and no mocks stand in"]
        if self.printed.errors:
            return [*self.printed.shown(), *hook]
        if listed and listed.errors:
            return [*hook, *listed.shown()]
        if listed:
            return [*(hook or [f"{self.program} failed"]), *listed.lines]
        return hook or ([self.cause] if self.cause else self.printed.lines)

    def absorb(self, other: Complaint) -> None:
        """`other` is of the same unit, in another spelling or another stream."""
        if other.forgiven and not other.listed:
            return
        if other.printed.errors or not self.printed.lines or self.forgiven:
            self.printed, self.forgiven = other.printed, False
        for fact in ("listed", "program", "hook", "cause", "starved_of"):
            setattr(self, fact, getattr(self, fact) or getattr(other, fact))

    def hear(self, text: str, level: str) -> None:
        """A line under the unit's prefix."""
        said = _OWN_WORDS.match(text)
        if said and said["forgiven"]:
            self.forgiven = True
        if level == "WARN":
            return
        if self.forgiven and not said:
            self.printed, self.hook, self.forgiven = _Text(), "", False
        if said is None:
            if level == "ERROR" or self.printed.errors or "Error: " in text:
                self.printed.add(text)
            return
        self.printed.end_block()
        if name := said["failed_hook"] or said["old_hook"]:
            if self.forgiven:
                self.printed, self.forgiven = _Text(), False
            self.hook = f"the hook {name} failed"
            self.hook += f" with exit code {said['code']}" if said["code"] else ""
        elif said["starved"]:
            self.starved_of = _last_part(said["dependency"])
        elif said["cause"] and not said["cause"].endswith("occurred:"):
            self.cause = said["cause"].partition("Failed to execute")[0]

    def begin_entry(self, entry: re.Match[str]) -> _Text | None:
        """The text that the entry's further lines go to. The list may be printed twice."""
        self.forgiven = False
        if entry["starved"]:
            self.starved_of = _last_part(entry["dependency"])
        elif self.listed is None:
            self.program, self.listed = _last_part(entry["program"]), _Text()
            return self.listed
        return None


def _last_part(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


class _Trail(Protocol):
    complaint: Complaint | None


class _Run(Protocol):
    @property
    def trails(self) -> Mapping[str, _Trail]: ...

    def trail(self, name: str) -> _Trail: ...


class ErrorReader:
    """Hears the records that are not plain output, after the collector has."""

    def __init__(self) -> None:
        self._entry: _Text | None = None

    def hear(self, record: Record, run: _Run) -> None:
        level = record.level
        if record.form is None or (self._entry and record.shown[:1] == " "):
            self._loose(record.shown, run)
            return
        self._entry = None
        if level in ("STDERR", "ERROR", "WARN", ""):
            unit = record.unit or ("." if level == "STDERR" else "")
            text = record.text[:_WIDEST]
            if unit in run.trails or (unit not in ("", ".") and level == "ERROR"):
                trail = run.trail(unit)
                trail.complaint = trail.complaint or Complaint()
                trail.complaint.hear(text, level)

    def _loose(self, text: str, run: _Run) -> None:
        if text.lstrip().startswith("* ") and (entry := _match_entry(text)):
            trail = run.trails.get(entry["unit"] or entry["starved"])
            self._entry = None
            if trail is not None:
                trail.complaint = trail.complaint or Complaint()
                self._entry = trail.complaint.begin_entry(entry)
        elif self._entry and text[:2].isspace():
            self._entry.add(text[2:_WIDEST])
        elif text:
            self._entry = None


def _match_entry(text: str) -> re.Match[str] | None:
    known = "Failed to execute" in text or "but detected no outputs" in text
    return _ENTRY.match(text[: 5 * _WIDEST]) if known else None


def quoted_complaint(cause: str) -> Complaint:
    """From the `Cause` of a report's row, which holds the unit's entries of the closing list."""
    complaint, body = Complaint(), None
    for line in strip_escapes(cause).splitlines():
        if entry := _match_entry(line if line.lstrip().startswith("* ") else f"* {line}"):
            body = complaint.begin_entry(entry)
        elif body:
            body.add(line.removeprefix("  ")[:_WIDEST])
        elif line.strip() and not line.endswith("occurred:"):
            complaint.cause = complaint.cause or line.strip().removeprefix("* ")[:_WIDEST]
    return complaint
