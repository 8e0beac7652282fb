"""State that would be lost with the cache."""

from __future__ import annotations

from tgdag.linting.project import Project, is_applied, whole_file
from tgdag.linting.rule import Outcomes, Rule, Unjudged
from tgdag.units.backends import Backend


def check(project: Project) -> Outcomes:
    always_cached = project.graph.tree.release.always_runs_in_cache
    for unit in project.units:
        if not is_applied(unit):
            continue
        if backend := unit.backend:
            if _is_in_cache(backend) and (unit.source or always_cached):
                message = "this local backend keeps the state in .terragrunt-cache"
                help = 'give it an absolute path, as "${get_terragrunt_dir()}/terraform.tfstate"'
                yield RULE.finding(message, backend.location, unit.path, help=help)
            continue
        code = unit.module
        if code.doubt:
            yield Unjudged(unit.path, code.doubt)
        elif not code.module.empty and (unit.source or always_cached):
            yield RULE.finding(
                f"{unit.path} has no backend, so its state would live in .terragrunt-cache",
                whole_file(unit),
                unit.path,
                help="add a remote_state block, best in a file that every unit includes",
            )


def _is_in_cache(backend: Backend) -> bool:
    address = backend.address
    return bool(
        address and address.backend == "local" and "/.terragrunt-cache/" in address.parts[0]
    )


RULE = Rule(
    "state-in-cache",
    "warning",
    summary="A unit's state would live in .terragrunt-cache: it has no backend, or a local one "
    "with a relative path.",
    why="The cache is scratch space. Once it is cleared, or on another machine, the state is gone "
    "and the next apply creates everything again.",
    fix="Add a remote_state block with generate, or a backend block in the module. A local "
    "backend needs an absolute path.",
    check=check,
    steps=(check,),
)
