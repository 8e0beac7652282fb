"""A module's expressions as they come out for one unit, given its `inputs`."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from tgdag.base.diagnostics import InputError
from tgdag.hcl.evaluator import evaluate
from tgdag.hcl.memory import Allowance
from tgdag.hcl.scope import CallSite
from tgdag.hcl.values import Cause, Lazy, Unknown, Value
from tgdag.terraform.declarations import Declaration
from tgdag.terraform.module_scope import Lookup
from tgdag.terraform.modules import Module, ModuleReader
from tgdag.units.unit import Unit
from tgdag.units.unit_module import terraform_settings

_UNKNOWN = Unknown(Cause("is known only in a run"))
_SETS_VARIABLES = re.compile(r"-var\b|_var_files|TF_VAR_|(?:terraform|\.auto)\.tfvars").search


class Instance:
    """The scope of one use of a module. `given` has each variable's value, or None if unset."""

    def __init__(self, module: Module, reader: ModuleReader, given: Callable[[str], Value]) -> None:
        self.module = module
        self.allowance = Allowance(reader.files.memory)
        self._reader = reader
        self._given = given
        self._names = {
            "var": Lookup("var", module.variables, self._variable),
            "local": Lookup(
                "local", module.locals, lambda name: evaluate(module.locals[name], self)
            ),
        }

    def variable(self, name: str) -> Value | Lazy:
        # Even `path.module` is unknown: it is a place in the cache, not in the tree.
        return self._names.get(name, _UNKNOWN)

    def call(self, name: str, arguments: list[Value], site: CallSite) -> Value:
        if name == "abspath":
            return _UNKNOWN
        return self._reader.scope(self.module).call(name, arguments, site)

    def argument(self, block: Declaration, name: str) -> Value:
        return evaluate(block.attributes[name], self) if name in block.attributes else None

    def child(self, call: Declaration, directory: str) -> Instance:
        module = self._reader.read(directory)
        return Instance(module, self._reader, lambda name: self.argument(call, name))

    def _variable(self, name: str) -> Value:
        value = self._given(name)
        return self.argument(self.module.variables[name], "default") if value is None else value


def root_instance(unit: Unit, module: Module, reader: ModuleReader) -> Instance:
    def given(name: str) -> Value:
        return _UNKNOWN if _inputs_may_be_overruled(unit, module) else _input(unit, name)

    return Instance(module, reader, given)


def _inputs_may_be_overruled(unit: Unit, module: Module) -> bool:
    """Variable files and `-var` flags beat `inputs`."""
    generated = [block.body.attributes.get("path") for _, block in unit.config.blocks("generate")]
    attributes = [*terraform_settings(unit), *filter(None, generated)]
    words = [f"{attribute.name} {attribute.text}" for attribute in attributes]
    for directory in (unit.directory, module.directory):
        with suppress(InputError):
            words += unit.tree.files.entries(directory)
    return bool(unit.config.problems) or any(map(_SETS_VARIABLES, words))


def _input(unit: Unit, name: str) -> Value:
    given: list[Value] = []
    for file in unit.config.layers:
        bound = file.bind(file.body, "inputs")
        inputs = bound.value if bound else None
        if isinstance(inputs, Unknown):
            given.append(inputs)
        elif isinstance(inputs, dict) and name in inputs:
            given.append(inputs[name])
    deep = any(file.merge_strategy == "deep" for file in unit.config.layers)
    if deep and len(given) > 1 and isinstance(given[-1], list | dict):
        return _UNKNOWN
    return given[-1] if given else None
