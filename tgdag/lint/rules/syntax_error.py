"""Files that do not parse."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from tgdag.diagnostics import Exit, Finding, InputError
from tgdag.discovery.unit import Unit
from tgdag.hcl.outline import Body
from tgdag.lint.project import Project
from tgdag.lint.rule import Outcomes, Rule

_READ_AS_HCL = ("read_terragrunt_config", "read_tfvars_file", "include", "values", "autoinclude")


def check(project: Project) -> Outcomes:
    yield from project.discovered(RULE.name)
    faults_in = cache(lambda path: _faults(project.files.body(path)))
    for unit in (*project.units, *project.stacks):
        for path in _files_used(unit, project):
            if project.files.kind(path) == "file":
                yield from (replace(fault, unit=unit.path) for fault in faults_in(path))


def _files_used(unit: Unit, project: Project) -> Iterator[str]:
    yield from (file.path for file in unit.config.files)
    for read in unit.reads:
        if read.kind == "content" and read.function in _READ_AS_HCL:
            yield read.path
    if unit.kind == "unit":
        for directory in dict.fromkeys(filter(None, (unit.directory, unit.module_directory))):
            for module, _ in project.reader.reachable(project.reader.read(directory)):
                yield from module.files


def _faults(body: Body) -> list[Finding]:
    errors = [error for inner in body.nested() for error in inner.errors]
    for attribute in body.all_attributes():
        try:
            _ = attribute.expression
        except InputError as error:
            errors.append(error)
    return [
        replace(finding, exit=Exit.FINDING) if finding.rule == RULE.name else finding
        for error in errors
        for finding in error.findings
    ]


RULE = Rule(
    "syntax-error",
    "error",
    summary="A file that a unit uses does not parse.",
    why="Terragrunt's listings hide syntax errors, and before a run it parses only part of each "
    "file. An error in inputs, in a generate block or in a module shows when that unit's turn "
    "comes, after others have been applied.",
    fix="Mend the line. One unclosed bracket or quote can cause several errors below it.",
    check=check,
)
