"""A unit's plan and operations, from the tool's own lines in a Terragrunt log."""

from __future__ import annotations

import marshal
import re
import zlib
from collections.abc import Sequence
from itertools import chain

from tgdag.runlog.records import Record
from tgdag.terraform.apply_log import ApplyReader, Operation, ToolLine

tells_of_work = re.compile(
    r"  # |\+/- |Plan: |No changes|Changes to |Apply c|Destroy c|\S.*: (?:Creat|Modif|Destr|Read)"
).match
"""The few lines that name an operation, or end a plan or an apply."""
_PACKED = 100


class Printed:
    """Those lines of one unit in one file. They are parsed only when somebody asks."""

    def __init__(self) -> None:
        self._unread: list[tuple[int, str, float | None]] = []
        self._packed: list[bytes] = []
        self._reader = ApplyReader("")

    def add(self, record: Record) -> None:
        self._unread.append((record.line, record.text, record.time if record.timed else None))
        if len(self._unread) == _PACKED:  # or memory would grow as the log does
            self._packed.append(zlib.compress(marshal.dumps(self._unread), 1))
            self._unread.clear()

    @property
    def reader(self) -> ApplyReader:
        packed = (line for each in self._packed for line in marshal.loads(zlib.decompress(each)))
        for line in chain(packed, self._unread):
            self._reader.read(ToolLine(*line))
        self._packed, self._unread = [], []
        return self._reader


def started_in(printed: Sequence[Printed]) -> list[Operation]:
    """Those of every attempt, completed or not."""
    readers = [each.reader for each in printed]
    ended = [x for reader in readers for apply in reader.applies for x in apply.operations]
    return ended + [x for reader in readers for x in reader.operations if x.action != "read"]


def operations_in(printed: Sequence[Printed]) -> tuple[list[Operation], float | None]:
    """Those that were completed, and the seconds from the first start to the last end.

    There are no such seconds unless the lines show one whole apply, with all that it counts.
    """
    applies = [apply for each in printed for apply in each.reader.applies]
    every = started_in(printed)
    done = [each for each in every if each.result == "complete"]
    times = [at.time for each in done for at in (each.start, each.end) if at.time is not None]
    whole = len(applies) == 1 and applies[0].finished and len(times) == 2 * len(every)
    if not whole or applies[0].unread or applies[0].unmatched:
        return done, None
    return done, max(times, default=0.0) - min(times, default=0.0)
