"""`inputs` after includes are merged."""

from __future__ import annotations

from collections.abc import Sequence

from tgdag.config.config import Bound, ConfigFile
from tgdag.config.parts import Part
from tgdag.hcl.evaluator import unusable
from tgdag.hcl.unknowns import derived
from tgdag.hcl.values import Unknown, Value, force


def merged_deeply(weaker: Value, stronger: Value) -> Value:
    """Terragrunt's deep merge: objects recurse, lists append, and an entry of null overrides."""
    if isinstance(weaker, dict) and isinstance(stronger, dict):
        return weaker | {
            key: None if item is None else merged_deeply(weaker.get(key), item)
            for key, item in stronger.items()
        }
    if isinstance(weaker, list) and isinstance(stronger, list):
        return weaker + stronger
    if isinstance(weaker, Unknown) and isinstance(stronger, list | dict):
        return derived(weaker, "deep_merge", (weaker, stronger))
    if isinstance(stronger, Unknown) and isinstance(weaker, list | dict | Unknown):
        return derived(stronger, "deep_merge", (weaker, stronger), stronger.arms)
    return weaker if stronger is None else stronger


class Inputs:
    """Each include is merged under all that is stronger, by its own strategy.

    With a deep include of `{ a = [1] }`, then a shallow one of `{ a = [2] }`, and `{ a = [3] }` in
    the unit, `a` is `[1, 3]`.
    """

    def __init__(self, layers: Sequence[ConfigFile]) -> None:
        self.values: dict[str, Value] = {}
        self.rest: Unknown | None = None
        """Why there may be more inputs than `values`."""
        self.written: dict[Bound, dict[str, Value] | Unknown] = {}
        """Each file's own `inputs`, strongest first."""
        for file in reversed(layers):
            if file.body.errors:
                self._add(unusable(file.body.errors[0], file.body.source.locate(0, 0)), file)
            elif bound := file.bind(file.body, "inputs"):
                value = force(file.exported(bound.attribute))
                if isinstance(value, dict | Unknown):
                    self.written[bound] = value
                    self._add(value, file)

    def get(self, name: str) -> Value:
        return self.values.get(name, self.rest)

    def set_by(self, name: str) -> list[Part]:
        """The entries that make an input, or may, strongest first. Each has its file and line."""
        parts: list[Part] = []
        settled, merges = False, True
        for bound, value in self.written.items():
            listed = isinstance(value, Unknown) or name in value
            if listed and (not settled or (merges and bound.file.merge_strategy == "deep")):
                parts.append(part := Part(bound, (name,)))
                if isinstance(value, dict) or part.node:
                    settled, merges = True, isinstance(part.value, list | dict | Unknown)
        return parts

    def _add(self, weaker: dict[str, Value] | Unknown, file: ConfigFile) -> None:
        if isinstance(weaker, Unknown):
            below: dict[str, Value] = dict.fromkeys(self.values, weaker)
            self.rest = self.rest or weaker
        else:
            below = dict.fromkeys(weaker, self.rest) if self.rest else weaker
        deep = merged_deeply(below, self.values) if file.merge_strategy == "deep" else None
        self.values = deep if isinstance(deep, dict) else below | self.values
