"""Reading a file while it is being written."""

from __future__ import annotations

import glob
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from tgdag.base import textio
from tgdag.base.logfile import strip_escapes

_CHUNK, _POLL, _LONGEST_TAIL = 64 * 1024, 0.1, 2_000
_ABANDONED = 3
"""Seconds without a write, after which a file that no process has open is taken to be whole."""


class Follower:
    """`has_ended` says that no more will come. It is asked only at the end of the file."""

    def __init__(self, path: str, has_ended: Callable[[], bool]) -> None:
        self.path = path
        self.caught_up = False
        self._has_ended = has_ended
        self._tail = b""
        self._writer = ""

    def chunks(self) -> Iterator[bytes]:
        try:
            with open(self.path, "rb", buffering=0) as file:
                ended = False
                while (chunk := file.read(_CHUNK)) or not ended:
                    self.caught_up = not chunk
                    if chunk:
                        self._tail = (self._tail + chunk).rpartition(b"\n")[2][-_LONGEST_TAIL:]
                        yield chunk
                    if len(chunk) < _CHUNK and not ended:
                        self.caught_up, ended = True, self._has_ended()
                        time.sleep(0 if ended else _POLL)
        except OSError as error:
            raise textio.unreadable(error, self.path) from error

    @property
    def open_line(self) -> str:
        """What has come since the last line end, such as a prompt."""
        return strip_escapes(self._tail.decode(errors="replace")) if self.caught_up else ""

    @property
    def quiet_for(self) -> float:
        return time.time() - os.stat(self.path).st_mtime

    def is_abandoned(self) -> bool:
        """Only Linux tells who has a file open. Elsewhere no file is."""
        if abs(self.quiet_for) < _ABANDONED or not os.path.isdir("/proc/self/fd"):
            return False
        if not self._writes(self._writer):
            self._writer = next(filter(self._writes, glob.iglob("/proc/[0-9]*/fd/*")), "")
        return not self._writer

    def _writes(self, descriptor: str) -> bool:
        with suppress(OSError):
            writable = os.lstat(descriptor).st_mode & stat.S_IWUSR
            return bool(writable) and os.readlink(descriptor) == os.path.realpath(self.path)
        return False
