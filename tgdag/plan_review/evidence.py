"""Which outputs a plan was made from.

Nothing in a plan says where a value came from. So a use of a dependency is evaluated with the
outputs in question, and the result is held against the plan's variables and saved files.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from functools import cached_property

from tgdag.hcl.values import Value, first_unknown
from tgdag.plan_review.uses import Scenario, Use
from tgdag.plan_review.values import dig, from_json, same
from tgdag.terraform.plan import Plan

Agreement = dict[str, bool | None]
"""Whether the plan has the value, or None if unknown: per key of an object, else under ""."""


class Evidence:
    def __init__(
        self, plan: Plan, given: Scenario, read_saved_files: Callable[[], Mapping[str, str]]
    ) -> None:
        self._plan = plan
        self._given = given
        self._read_saved_files = read_saved_files

    @cached_property
    def _variables(self) -> Value:
        return from_json(self._plan.variables)

    @cached_property
    def _saved_files(self) -> Mapping[str, str]:
        return self._read_saved_files()

    def reaches_plan(self, use: Use) -> bool:
        """An input that the module does not declare goes nowhere."""
        return use.kind != "input" or not use.target or use.target[0] in self._plan.variables

    def agreement(self, use: Use, dependency: str, outputs: Value) -> Agreement:
        """Would the plan be as it is, had `dependency` given these outputs?"""
        value = use.value({**self._given, dependency: outputs})
        if use.kind == "input":
            planned = dig(self._variables, use.target)
            if not isinstance(value, dict) or not value:
                return {"": _agrees(value, planned)}
            keys = [key for key in value if use.target or key in self._plan.variables]
            return {key: _agrees(value[key], dig(planned, [key])) for key in keys}
        saved = self._saved_file(use)
        if saved is None or not isinstance(value, str):
            return {"": None}
        # Terragrunt signs a generated file, and may reformat it.
        return {"": "".join(value.split()) in "".join(saved.split())}

    def mentions(self, use: Use, text: str) -> bool:
        """Whether `text` stands, as a word of its own, where the use would have put it."""
        place = self._saved_file(use)
        if place is None:
            variables = self._plan.variables
            named = use.kind == "input" and use.target
            found = variables[str(use.target[0])] if named else variables
            place = json.dumps(found, ensure_ascii=False)
        return re.search(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", place) is not None

    def _saved_file(self, use: Use) -> str | None:
        name = str(use.target[0]).removeprefix("./") if use.kind == "file" else None
        return self._saved_files.get(name) if name else None


def _agrees(value: Value, planned: Value) -> bool | None:
    return None if first_unknown(value) else same(value, planned)
