"""Where tgdag keeps files of its own."""

from __future__ import annotations

import os


def cache_directory() -> str:
    """For what can be made again. It may not exist yet."""
    if chosen := os.environ.get("TGDAG_CACHE_DIR"):
        return os.path.abspath(chosen)
    from platformdirs import user_cache_dir

    return user_cache_dir("tgdag", appauthor=False)


def state_directory() -> str:
    """For what is worth keeping, and cannot be made again. It may not exist yet."""
    from platformdirs import user_state_dir

    return user_state_dir("tgdag", appauthor=False)
