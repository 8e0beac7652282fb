"""Starting a command so that nothing which happens to tgdag can harm it.

The command writes straight to a file, keeps the user's stdin and stays in the terminal's process
group. It ignores a hang-up, which a terminal sends when the process that leads it is killed.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any

from tgdag.base.diagnostics import InputError, Location

_POSIX = os.name == "posix"
_PYTHON = (sys.executable, "-I", "-S", "-c")
_STOPS = (signal.SIGINT, signal.SIGTERM)
# It blocks both signals, so one that was sent to the whole group stays pending there.
_WITNESS = """
import signal, sys
for _ in sys.stdin:
    print(*map(int, signal.sigpending()), flush=True)
"""
# Once the log cannot be written, it still drains the pipe.
_COPIER = """
import contextlib, os, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
while data := os.read(0, 65536):
    with contextlib.suppress(OSError):
        os.write(1, data)
"""


class Launched:
    def __init__(self, process: subprocess.Popen[bytes], log: str) -> None:
        self._process = process
        self.log = log
        self.interrupted = False

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def wait(self) -> int:
        """Its exit code, as a shell gives it."""
        code = self._process.wait()
        return 128 - code if code < 0 else code


@contextmanager
def launch(words: Sequence[str] | None, log: str | None) -> Iterator[Launched]:
    """Without `words`, stdin is copied to the log, by a process that would outlive this one."""
    with ExitStack() as stack:
        file, name = _open_log(log)
        stack.enter_context(file)
        pending: list[int] = []
        handle = _Signals(stack)
        handle.to(lambda number, _: pending.append(number))
        witness = _python(_WITNESS, subprocess.PIPE, subprocess.PIPE) if words and _POSIX else None
        if witness:
            stack.enter_context(witness)
        process = _start(words, file) if words else _python(_COPIER, None, file)
        launched = Launched(process, name)
        passed: set[int] = set()

        def pass_on(number: int, _: object = None) -> None:
            launched.interrupted = True
            if witness and number not in passed:
                passed.add(number)
                if not _reached_group(witness, number):
                    process.send_signal(number)

        handle.to(pass_on)
        for number in pending:
            pass_on(number)
        stack.callback(process.wait)
        yield launched


class _Signals:
    def __init__(self, stack: ExitStack) -> None:
        for number in _STOPS:
            stack.callback(signal.signal, number, signal.getsignal(number))
        if _POSIX:
            stack.callback(
                signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_IGN)
            )

    def to(self, handler: Any) -> None:
        for number in _STOPS:
            signal.signal(number, handler)


def _reached_group(witness: subprocess.Popen[bytes], number: int) -> bool:
    """Ctrl-C reaches the command by itself, and `kill PID` does not. In doubt, it has."""
    assert witness.stdin and witness.stdout
    time.sleep(0.05)
    with suppress(OSError):
        os.write(witness.stdin.fileno(), b"\n")
        if answer := os.read(witness.stdout.fileno(), 1024):
            return str(int(number)).encode() in answer.split()
    return True


def _python(code: str, stdin: int | None, stdout: int | IO[bytes]) -> subprocess.Popen[bytes]:
    """A helper that no interrupt can end, even as it starts."""
    with ExitStack() as stack:
        if _POSIX:
            before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        return subprocess.Popen(
            [*_PYTHON, code], stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL
        )


def _start(words: Sequence[str], log: IO[bytes]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(words, stdout=log, stderr=log)
    except OSError as error:
        message = f"cannot start {words[0]}: {(error.strerror or str(error)).lower()}"
        help = "no shell reads these words: set variables in front of tgdag, and quote no command"
        shellish = "=" in words[0] or " " in words[0]
        raise InputError(message, help=help if shellish else None) from None


def _open_log(name: str | None) -> tuple[IO[bytes], str]:
    """Only its owner can read a new one."""
    try:
        if name is None:
            made, name = tempfile.mkstemp(prefix="tgdag-", suffix=".log")
            os.close(made)
        elif os.path.exists(name) and not os.path.isfile(name):
            raise InputError("the log has to be a plain file, to be followed", Location(name))
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND | getattr(os, "O_BINARY", 0)
        return open(os.open(name, flags, 0o600), "wb"), name
    except OSError as error:
        message = f"cannot write the log: {(error.strerror or str(error)).lower()}"
        raise InputError(message, Location(name or tempfile.gettempdir())) from None
