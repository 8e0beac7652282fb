"""tgdag under a pseudo-terminal, which it leads as under `ssh -t`."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time

from tgdag.base.logfile import strip_escapes

TGDAG = (sys.executable, "-m", "tgdag")
PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)


class Terminal:
    def __init__(self, *arguments, columns=80):
        self.raw = b""
        self._ours, theirs = os.openpty()
        self.resize(columns)
        self.process = subprocess.Popen(
            [*TGDAG, *map(str, arguments)],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm-256color"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)

    @property
    def text(self):
        return strip_escapes(self.raw.decode(errors="replace")).replace("\r", "")

    def resize(self, columns, rows=24):
        fcntl.ioctl(self._ours, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def read(self):
        """Whether anything came."""
        try:
            ready = select.select([self._ours], [], [], 0.02)[0]
            data = os.read(self._ours, 65536) if ready else b""
        except OSError:  # the other side has closed
            return False
        self.raw += data
        return bool(data)

    def expect(self, text):
        try:
            wait_until(lambda: (self.read(), text in self.text)[1])
        except AssertionError:
            raise AssertionError(f"no {text!r} in:\n{self.text}") from None

    def type(self, text):
        os.write(self._ours, text.encode())

    def end(self):
        wait_until(lambda: not self.read() and self.process.poll() is not None)
        return self.process.returncode
