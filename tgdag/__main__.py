"""The `tgdag` process: what must be settled before the command line is even imported."""

import gc
import os
import sys


def run() -> int:
    if (
        os.name == "posix"
        and sys.getfilesystemencoding() != "utf-8"
        and not sys._xoptions.get("utf8")
    ):
        # Terragrunt's paths are UTF-8 in any locale, and Python can be told so only as it starts.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Nearly all that a command allocates lives until it ends, so looking for garbage often, or
    # once more on the way out, is wasted time: half of the whole on a large tree.
    gc.set_threshold(200_000, 50, 1000)
    from tgdag.cli.main import main

    code = main()
    gc.freeze()
    return code


if __name__ == "__main__":
    sys.exit(run())
