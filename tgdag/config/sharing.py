"""The expressions of a file that many units include or read, evaluated once for them all.

That holds for each whole attribute, and within one that differs by unit, for its costly parts.
While one is evaluated, all that it asks of its unit is noted with the answer. Another unit that
gives the same answers gets the same value. `[for f in fileset(get_repo_root(), "*") : file(f)]`
asks only for `get_repo_root()`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from tgdag.hcl.evaluator import Met
from tgdag.hcl.values import EvalError, Lazy, Unknown, Value

Ask = Callable[[Any], "Value | Lazy"]
"""Puts a question to the file of a unit."""
Questions = dict[Hashable, tuple[Ask, object]]
UNSHAREABLE: tuple[Hashable, tuple[Ask, object]] = None, (lambda file: None, object())
"""A question that no other unit answers alike."""
MOST_MISSES = 20
"""An attribute that comes out anew for so many units in a row is no longer offered as a whole."""


class Shared(NamedTuple):
    questions: Questions
    touches: list[Any]
    """Those that asking the questions again does not repeat."""
    met: list[Met]
    value: Value | Lazy
    siblings: tuple[str, list[Any]] | None
    """If all the units in one folder must answer alike: that folder, and what asking touches."""

    def holds_for(self, file: object) -> bool:
        if UNSHAREABLE[0] in self.questions:
            return False
        try:
            return all(_same(ask(file), answer) for ask, answer in self.questions.values())
        except EvalError:
            return False


def is_common(value: object) -> bool:
    """Whether it is, or is part of, a file that is read and cannot tell by whom."""
    file = getattr(value, "file", None)
    return file is not None and file.config.context.shared_configs.get(file.path) is file.config


def are_about_parents(questions: Questions) -> bool:
    """As in `read_terragrunt_config(find_in_parent_folders("env.hcl"))`: nothing below the unit's
    parent folder has a say in the answers."""
    for key, (_, answer) in questions.items():
        name, *arguments = key if isinstance(key, tuple) else (None,)
        reads = name == "read_terragrunt_config" and os.path.isabs(arguments[0])
        if name != "find_in_parent_folders" and not (reads and is_common(answer)):
            return False
    return True


def _same(first: object, second: object) -> bool:
    """A collection is the same only if it is shared itself, and so is a file that is read."""
    if isinstance(first, (list, dict, Unknown)) or type(first) is not type(second):
        return first is second
    if isinstance(first, Lazy):
        return getattr(first, "file", first) is getattr(second, "file", second)
    return first == second
