"""What a dependency's own plan says of its outputs, and what Terragrunt makes of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tgdag.config.model import Dependency
from tgdag.hcl.values import Value
from tgdag.plan_review.values import ABSENT, dig, from_json, same
from tgdag.terraform.plan import Change


class Upstream(NamedTuple):
    """A dependency block, with its target's outputs; None for those if the target has no plan."""

    block: Dependency
    before: dict[str, Value] | None
    after: dict[str, Value] | None

    @classmethod
    def of(cls, block: Dependency, outputs: Mapping[str, Change] | None) -> Upstream:
        if outputs is None or block.skip_outputs is True or block.enabled is False:
            return cls(block, None, None)
        before = {name: from_json(x.before) for name, x in outputs.items() if x.before is not None}
        after = {
            name: from_json(change.after, change.unknown)
            for name, change in outputs.items()
            if change.after is not None or change.unknown is True
        }
        return cls(block, before, after)

    @classmethod
    def of_stack(
        cls, block: Dependency, plans: Mapping[str, Mapping[str, Change] | None]
    ) -> Upstream:
        """A stack's outputs are those of its units, by name. A unit with none is left out."""
        units = {name: cls.of(block, outputs) for name, outputs in plans.items()}
        if any(each.before is None for each in units.values()):
            return cls(block, None, None)
        before: dict[str, Value] = {name: x.before for name, x in units.items() if x.before}
        return cls(block, before, {name: x.after for name, x in units.items() if x.after})

    @property
    def mocks(self) -> Value:
        """`ABSENT` unless a plan may use some."""
        mocks = self.block.mocks
        if mocks and (self.block.enabled is False or mocks.allowed_for("plan") is not False):
            return mocks.outputs
        return ABSENT

    @property
    def given(self) -> Value:
        """The outputs that a plan made together with the target's was given."""
        if not self.before:
            return self.mocks
        strategy = self.block.mocks and self.block.mocks.merge_strategy
        if strategy in ("shallow", "deep_map_only"):
            return _filled(self.before, self.mocks, deep=strategy != "shallow")
        return self.before

    def lacks(self, path: Sequence[str | int]) -> bool:
        """Whether, by the target's plan, only a mock can have supplied something at `path`."""
        if self.before is None:
            return False
        real, given = dig(self.before, path), dig(self.given, path)
        return given is not real and not same(given, real)


def _filled(real: Value, mocks: Value, *, deep: bool) -> Value:
    if not isinstance(real, dict) or not isinstance(mocks, dict):
        return real
    if deep:
        real = {key: _filled(value, mocks.get(key), deep=True) for key, value in real.items()}
    return mocks | real
