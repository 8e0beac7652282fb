"""References in a module to something that it does not declare."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from tgdag.base.diagnostics import Finding, suggest
from tgdag.linting.project import Project
from tgdag.linting.rule import Outcomes, Rule, Unjudged
from tgdag.terraform.module_references import Use, UseFinder
from tgdag.terraform.modules import Module
from tgdag.units.root_module import HOOK_ADDS_FILES
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit

_HARMLESS = re.compile(r'\[\s*"(?:echo|tflint|tfsec|trivy|checkov)"').match
_NOT_JUDGED = ("action.", "list.")
"""Newer kinds of block, which tgdag does not read."""


def check(project: Project) -> Outcomes:
    reader = project.graph.tree.modules
    finder = project.once(_Finder)
    for unit in project.applied:
        if unit.module.doubt:
            yield Unjudged(unit.path, unit.module.doubt)
            continue
        found = [
            _finding(unit, *each)
            for module, chain in unit.modules.reachable(unit.module.module)
            if not (
                chain
                and (unit.lays_over(module.directory) or reader.files.fetched_top(module.directory))
            )
            for each in finder.undeclared(module)
        ]
        if found and _runs_a_script(unit):
            yield Unjudged(unit.path, HOOK_ADDS_FILES)
        else:
            yield from found


def _runs_a_script(unit: Unit) -> bool:
    hooks = (block for _, block in unit.terraform_blocks if block.type == "before_hook")
    commands = (hook.body.attributes.get("execute") for hook in hooks)
    return any(each and not _HARMLESS(each.text) for each in commands)


def _finding(unit: Unit, use: Use, message: str, help: str | None) -> Finding:
    return RULE.finding(message, unit.module.placed(use.location).bare, unit.path, help=help)


class _Finder:
    def __init__(self, tree: Tree) -> None:
        self._reader = tree.modules
        self.undeclared = lru_cache(maxsize=1024)(lambda module: list(self._undeclared(module)))
        self._uses: dict[int, tuple[object, list[Use]]] = {}

    def _undeclared(self, module: Module) -> Iterator[tuple[Use, str, str | None]]:
        if not _is_whole(module):
            return
        tables: dict[str, Mapping[str, object]] = {
            "var.": module.variables,
            "local.": module.locals,
            "module.": module.calls,
            "": module.resources,
        }
        declared = {prefix + name for prefix, table in tables.items() for name in table}
        reported = set()
        for use in self._uses_in(module):
            if use.subject in reported:
                continue
            if use.subject not in declared and not use.subject.startswith(_NOT_JUDGED):
                reported.add(use.subject)
                help = suggest(use.subject, declared, 0.8)
                yield use, f"the module declares no {use.subject}", help
            elif use.output and not use.explicit:
                yield from self._of_output(module, use, use.output)

    def _of_output(
        self, module: Module, use: Use, name: str
    ) -> Iterator[tuple[Use, str, str | None]]:
        call = module.calls[use.subject.removeprefix("module.")]
        child = self._reader.read(call.directory) if call.directory else None
        repeated = not {"count", "for_each"}.isdisjoint(call.declaration.attributes)
        if child and _is_whole(child) and not (name in child.outputs or repeated or use.guarded):
            yield use, f"{use.subject} has no output {name}", suggest(name, child.outputs)

    def _uses_in(self, module: Module) -> Iterator[Use]:
        """Units that generate different text into one module still share its other blocks."""
        finder = UseFinder()
        for attribute in module.locals.values():
            if id(attribute) not in self._uses:
                self._uses[id(attribute)] = attribute, finder.in_attribute(attribute)
            yield from self._uses[id(attribute)][1]
        for block in module.declarations()[: -len(module.others) or None]:
            if id(block.attributes) not in self._uses:
                self._uses[id(block.attributes)] = block, finder.in_block(block)
            yield from self._uses[id(block.attributes)][1]


def _is_whole(module: Module) -> bool:
    """In JSON, a nested block cannot be told from an argument."""
    return not (module.errors or module.empty or any(x.endswith(".json") for x in module.files))


RULE = Rule(
    "undeclared-reference",
    "error",
    summary="A unit's module refers to a variable, local, resource or module that it lacks.",
    why="The module is judged as the unit runs it, with the generated files. A reference that "
    "holds for one unit can fail for another, in the middle of the run.",
    fix="Correct the name, or declare it in the module or in a generate block.",
    check=check,
    steps=(check,),
)
