"""What every log format comes down to: a time, a level, a unit and a message."""

from __future__ import annotations

from typing import Literal, NamedTuple

from tgdag.base.diagnostics import Location

Format = Literal["pretty", "json", "key-value", "bare", "custom", "json report", "csv report"]


class Form(NamedTuple):
    """How a record was written, and what its time is worth."""

    format: Format
    tick: float
    """The clock's resolution in seconds."""
    clock: Literal["dated", "time of day", "elapsed", "none"]
    """`dated` times count from the Unix epoch, so they compare between machines."""
    zone: float = 0.0
    """Seconds to add to a time to get the clock on the writer's wall."""

    @property
    def is_report(self) -> bool:
        return self.format.endswith("report")


class Record(NamedTuple):
    """One line of a log or row of a report. Records sort by time, then by line."""

    time: float
    line: int
    file: str
    level: str
    """`STDOUT`, `STDERR`, `ERROR`, `WARN`, `INFO`, `DEBUG`, `TRACE`, or empty if not shown."""
    unit: str
    """As the log spells it; empty if the line has no prefix."""
    text: str
    """The message, without the tool's name in front."""
    shown: str
    """The whole line, without the CI system's additions."""
    form: Form | None
    """None for a line that is not Terragrunt's, such as hook output. It has the last time seen."""
    arguments: tuple[str, ...] = ()
    """The tool's arguments, in the formats that give them."""
    lead: str = ""
    """What the CI system put in front of a line that is not Terragrunt's."""

    @property
    def place(self) -> Location:
        return Location(self.file, self.line)

    @property
    def timed(self) -> bool:
        return self.form is not None and self.form.clock != "none"

    @property
    def owner(self) -> str:
        """Its prefix. The tool's lines have none in a single unit's run, and that unit is `.`."""
        return self.unit or ("." if self.level in ("STDOUT", "STDERR") else "")
