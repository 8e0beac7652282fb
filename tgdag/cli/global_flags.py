"""Flags that any command accepts, anywhere on the line."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from tgdag.config.releases import EXPERIMENTS

# Terragrunt's own, which scripts pass along and which change none of tgdag's answers.
_IGNORED_SWITCHES = frozenset(
    {
        "--filter-allow-destroy",
        "--hidden",
        "--log-disable",
        "--log-show-abs-paths",
        "--no-tips",
        "--non-interactive",
        "--queue-exclude-external",
        "--queue-strict-include",
        "--strict-mode",
    }
)
_IGNORED_OPTIONS = frozenset(
    {"--log-custom-format", "--log-format", "--log-level", "--no-tip", "--strict-control"}
)
# Terragrunt also takes these before the command.
_MOVABLE_OPTIONS = frozenset({"--experiment", "--working-dir"})
# Go's flags may be written with one dash, and a switch as `--dag=true`.
_SWITCHES = frozenset(
    {
        *("--dag", "--dependencies", "--exclude", "--external", "--include", "--json", "--long"),
        *("--filter-affected", "--no-color", "--no-filters-file", "--no-hidden", "--reading"),
        *("--queue-include-external", "--tree"),
    }
)
_LONG_FLAGS = (
    _SWITCHES
    | _IGNORED_SWITCHES
    | _IGNORED_OPTIONS
    | _MOVABLE_OPTIONS
    | {"--as", "--feature", "--filter", "--filters-file", "--format", "--queue-construct-as"}
)


def _respelled(arguments: Sequence[str]) -> Iterator[str]:
    for position, word in enumerate(arguments):
        if word == "--":
            yield from arguments[position:]
            return
        flag, equals, value = word.partition("=")
        if f"-{flag}" in _LONG_FLAGS:
            flag = f"-{flag}"
        if flag not in _SWITCHES or value.lower() not in ("true", "false"):
            yield flag + equals + value
        elif value.lower() == "true":
            yield flag


def take_global_flags(arguments: Sequence[str]) -> tuple[list[str], bool]:
    """The arguments for the command, and whether `--debug` was among them."""
    kept: list[str] = []
    moved: list[str] = []
    debug = False
    words = _respelled(arguments)
    for word in words:
        flag, equals, _ = word.partition("=")
        if word == "--":
            return [*kept, *moved, word, *words], debug
        if word == "--debug":
            debug = True
        elif word == "--no-color":
            os.environ["NO_COLOR"] = "1"
        elif word == "--experiment-mode":
            moved += [f"--experiment={name}" for name in EXPERIMENTS]
        elif flag in _IGNORED_OPTIONS:
            if not equals:
                next(words, None)
        elif flag in _MOVABLE_OPTIONS and not kept:
            moved += [word] if equals else [word, next(words, "")]
        elif flag not in _IGNORED_SWITCHES:
            kept.append(word)
    if os.environ.get("TG_NO_COLOR", "").lower() in ("1", "true"):
        os.environ["NO_COLOR"] = "1"
    return kept + moved, debug
