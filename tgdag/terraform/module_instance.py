"""One use of a module: what its expressions come to once its variables have values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tgdag.hcl.evaluator import evaluate
from tgdag.hcl.scope import CallSite
from tgdag.hcl.unknowns import arms_of, derived
from tgdag.hcl.values import Cause, Lazy, Term, Unknown, Value
from tgdag.terraform.declarations import Declaration
from tgdag.terraform.module_scope import Lookup, ModuleScope
from tgdag.terraform.modules import Call, Module, ModuleReader
from tgdag.terraform.variable_types import typed

Given = Callable[[str], Sequence[Value]]
"""All that a variable may be set to. None among them leaves it at its default."""

IN_A_RUN = Unknown(Cause("is known only in a run"))
_SEVERAL = Unknown(Cause("is set in several places"))


def all_unknown(name: str) -> Sequence[Value]:
    """For a module whose variables could be anything."""
    return [IN_A_RUN]


class ModuleInstance(ModuleScope):
    """Variables and local values are known; resources are not.

    `top` is the directory that the root module is taken to run in. Without it every path is
    unknown, even `path.module`, since a run has its own copy somewhere in the cache.
    `called_by` is the `module` block of any but the root module.
    """

    def __init__(
        self,
        reader: ModuleReader,
        module: Module,
        given: Given,
        top: str | None = None,
        called_by: Declaration | None = None,
    ) -> None:
        super().__init__(reader.files, module.directory, top, module.locals)
        self.reader, self.module = reader, module
        self._given, self._called_by = given, called_by
        self._variables = Lookup("var", module.variables, self._variable)

    def variable(self, name: str) -> Value | Lazy:
        if name == "path" and self._root is None:
            return IN_A_RUN
        return self._variables if name == "var" else super().variable(name)

    def call(self, name: str, arguments: list[Value], site: CallSite) -> Value:
        if name == "abspath" and self._root is None:
            return IN_A_RUN
        return super().call(name, arguments, site)

    def argument(self, block: Declaration, name: str) -> Value:
        return evaluate(block.attributes[name], self) if name in block.attributes else None

    def resolved(self, call: Call) -> Call:
        """With the source that the variables give, as OpenTofu allows."""
        if call.source is not None:
            return call
        return self.reader.with_source(self.module, call, self.argument(call.declaration, "source"))

    def passed_to(self, call: Declaration) -> Given:
        return lambda name: [self.argument(call, name)]

    def _variable(self, name: str) -> Value:
        declared, given = self.module.variables[name], self._given(name)
        could_be = [arm for value in given for arm in arms_of(value)]
        if None in could_be and not self._keeps_null(declared):
            could_be = [arm for arm in could_be if arm is not None]
            given = [value for value in given if value is not None]
            if "default" in declared.attributes:
                default = self.argument(declared, "default")
                could_be, given = [*could_be, default], [*given, default]
        if not given:
            cause = Cause(f"uses var.{name}, which nothing sets")
            return Unknown(cause, term=Term("reference", (f"var.{name}", None)))
        if len(given) == 1:
            return typed(declared, given[0], self)
        why = next((value for value in given if isinstance(value, Unknown)), _SEVERAL)
        return typed(declared, derived(why, "one of", given, could_be), self)

    def _keeps_null(self, variable: Declaration) -> bool:
        """A null that a `module` block passes is a value, unless the variable is not nullable."""
        passed = self._called_by and variable.labels[0] in self._called_by.attributes
        return bool(passed) and self.argument(variable, "nullable") is not False
