"""What every file of a tree is evaluated with."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from tgdag.base import paths
from tgdag.base.boundary import Boundary
from tgdag.config.releases import Release
from tgdag.hcl.files import HclFiles

if TYPE_CHECKING:
    from tgdag.base.diagnostics import Finding
    from tgdag.config.config import Config
    from tgdag.config.stacks import Destinations, Member
    from tgdag.hcl.outline import Body

SKIPPED_DIRECTORIES = frozenset({".git", ".terraform", ".terragrunt-cache"})
GENERATED_DIRECTORY = ".terragrunt-stack"
UNIT_FILE = "terragrunt.hcl"
STACK_FILE = "terragrunt.stack.hcl"
VALUES_FILE = "terragrunt.values.hcl"
AUTOINCLUDE_FILE = "terragrunt.autoinclude.hcl"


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
    config: str = UNIT_FILE
    """Terragrunt's `--config`: a file of this name makes a unit, as terragrunt.hcl still does."""
    source: str | None = None
    """Terragrunt's `--source`."""


class Context:
    def __init__(self, files: HclFiles, settings: Settings) -> None:
        self.files = files
        self.settings = settings
        self.release = settings.release
        self.unit_files = sorted({paths.name(settings.config), UNIT_FILE} - {STACK_FILE, "", "."})
        """The names that make a directory a unit. Where it has both, the first one counts."""
        self.generated: dict[str, Member] = {}
        """The units and stacks expanded in memory, by directory."""
        self.nested_stacks: set[str] = set()
        """The generated stacks that have been opened."""
        self.endless_stacks: dict[Body, Finding] = {}
        """The stack files that have led past the limit on depth."""
        self.destinations: dict[tuple[Config, str], Destinations] = {}
        """The variables `unit` and `stack` of each stack file."""
        self.stack_units: dict[str, tuple[list[str], list[Finding]]] = {}
        """What an edge to each stack stands for."""
        self.shared_configs: dict[str, Config] = {}
        """HclFiles that give the same result whichever unit reads them."""
        self.secrets: set[str] = set()
        """What `get_env` has handed out, to keep it out of messages."""
        self._searches: dict[tuple[str, tuple[str, ...]], str | None] = {}

    def search_upwards(self, start: str, names: tuple[str, ...]) -> str | None:
        """The nearest of `names` in `start` or above it."""
        key = (start, names)
        if key not in self._searches:
            found = (path for path in candidates(start, names) if self.files.kind(path))
            self._searches[key] = next(found, None)
        return self._searches[key]

    def unit_file(self, directory: str) -> str | None:
        """The configuration of the unit in `directory`, if there is one."""
        places = (paths.child(directory, name) for name in self.unit_files)
        return next((path for path in places if self.files.kind(path) not in (None, "dir")), None)

    def local_source(self, source: str, base: str) -> str | None:
        from tgdag.sources.addresses import local_source

        return local_source(self.files, self.settings.source_map, source, base)

    def repository_root(self, start: str) -> str | None:
        marker = self.search_upwards(start, (".git",))
        return marker and paths.parent(marker)


def candidates(start: str, names: tuple[str, ...]) -> Iterator[str]:
    """The places that a search upwards tries, in order."""
    for directory in paths.ancestors(start):
        yield from (paths.join(directory, name.lstrip("/")) for name in names)
