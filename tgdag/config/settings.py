"""What every file of a tree is evaluated with."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.boundary import Boundary
from tgdag.base.diagnostics import Finding
from tgdag.invocation.releases import Release

SKIPPED_DIRECTORIES = frozenset({".git", ".terraform", ".terragrunt-cache"})
UNIT_FILE = "terragrunt.hcl"
STACK_FILE = "terragrunt.stack.hcl"
VALUES_FILE = "terragrunt.values.hcl"
AUTOINCLUDE_FILE = "terragrunt.autoinclude.hcl"
STACK_AUTOINCLUDE_FILE = "terragrunt.autoinclude.stack.hcl"


class Settings(NamedTuple):
    release: Release
    environment: Mapping[str, str]
    features: Mapping[str, str]
    assumed: Mapping[str, str]
    """Results of calls that tgdag will not make, by `assumptions.call_text`."""
    source_map: Mapping[str, str]
    """A remote source's address to the absolute path of a local copy."""
    command: tuple[str, ...]
    """What `get_terraform_cli_args` gives."""
    hidden: bool
    expand_stacks: bool
    boundary: Boundary
    source_notes: dict[Finding, None]
    """Gathers what answers rest on: a branch's commit, or a local copy in place of a ref."""
    config: str = UNIT_FILE
    """Terragrunt's `--config`: a file of this name makes a unit, as terragrunt.hcl still does."""
    source: str | None = None
    """Terragrunt's `--source`."""
    settled: frozenset[str] = frozenset()
    """The variables that the user gave to tgdag. The others may differ in the run."""
    any_environment: bool = False
    """`get_env` of a variable that is not settled is unknown, with today's value as one arm."""
    listing: bool = False
    """The tree is as `list` and `find` see it, not as a run does."""
    validate_stacks: bool = True
    behind_link: bool = False
    """The working directory, as it was typed, leads through a link."""
    terragrunt_source_map: Mapping[str, str] = MappingProxyType({})
    """Terragrunt's own `--source-map`, as it was typed."""
    reads_outputs: bool = True
    """False under `--no-dependency-outputs`."""
    tf_path: str | None = None
    """Terragrunt's `--tf-path`, which wins over a unit's `terraform_binary`."""
    not_generated: frozenset[str] = frozenset()
    """The directories of the stacks that a filter keeps from being generated."""
    forks: bool = False
    """Workers may be forked. That is not safe in another's program, which may have threads."""


@lru_cache(maxsize=1024)
def candidates(start: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """The places that a search upwards tries, in order."""
    return tuple([x for folder in paths.ancestors(start) for x in candidates_in(folder, names)])


def candidates_in(folder: str, names: tuple[str, ...]) -> list[str]:
    return [paths.join(folder, name.lstrip("/")) for name in names]
