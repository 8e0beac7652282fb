"""The `tgdag` process: what must be settled before the command line is even imported."""

import gc
import io
import os
import sys
from typing import Any


class _Diagnostics(io.FileIO):
    """A stderr that is full, or that nobody reads, must not change the answer or the exit code."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data) or len(data)
        except OSError:
            return len(data)


def _settle_streams() -> None:
    for descriptor, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
        if stream is None:
            # Closed. The next file would take its number; with this there, writing fails.
            os.dup2(os.open(os.devnull, os.O_RDONLY), descriptor)
    # Under PYTHONUNBUFFERED, Python's own stream would drop the rest of a write that is cut short.
    if sys.stdout is None or isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        sys.stdout = io.TextIOWrapper(
            io.BufferedWriter(io.FileIO(1, "w", closefd=False)), line_buffering=True
        )
    if sys.stderr is None or not sys.stderr.isatty():
        sys.stderr = io.TextIOWrapper(
            io.BufferedWriter(_Diagnostics(2, "w", closefd=False)), line_buffering=True
        )


def run() -> int:
    if (
        os.name == "posix"
        and sys.getfilesystemencoding() != "utf-8"
        and not sys._xoptions.get("utf8")
    ):
        # Terragrunt's paths are UTF-8 in any locale, and Python can be told so only as it starts.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    _settle_streams()
    from tgdag.base.limits import collecting_seldom

    with collecting_seldom():
        from tgdag.cli.main import main

        code = main()
        gc.freeze()  # or Python would look for garbage once more on the way out
    return code


if __name__ == "__main__":
    sys.exit(run())
