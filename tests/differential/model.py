"""A tree and a run as plain data. Paths start at the repository; expressions are HCL text."""

from dataclasses import dataclass, field

LIVE = "live"
"""The top of the live tree. Modules, the catalog and external units lie beside it."""


@dataclass
class Dependency:
    name: str
    path: str
    """The expression for `config_path`."""
    enabled: str | None = None
    skip_outputs: bool = False
    mocks: bool = True
    mocks_for: list[str] | None = None


@dataclass
class Include:
    label: str
    path: str
    strategy: str | None = None
    expose: bool = False


@dataclass
class Exclude:
    condition: str
    actions: list[str]
    dependencies: bool | None = None


@dataclass
class Config:
    """A unit's file, an included or read one, or an `autoinclude` block."""

    includes: list[Include] = field(default_factory=list)
    features: dict[str, str] = field(default_factory=dict)
    locals: dict[str, str] = field(default_factory=dict)
    source: str | None = None
    dependencies: list[Dependency] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    exclude: Exclude | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    """Such as `prevent_destroy` and `skip`."""
    inputs: dict[str, str] = field(default_factory=dict)


@dataclass
class Member:
    """A `unit` or `stack` block."""

    kind: str
    name: str
    source: str
    path: str
    values: dict[str, str] = field(default_factory=dict)
    beside: bool = False
    """`no_dot_terragrunt_stack`."""
    autoinclude: Config | None = None


@dataclass
class Tree:
    units: dict[str, Config] = field(default_factory=dict)
    """By directory. Each depends only on earlier ones. Those in catalog/ are templates."""
    shared: dict[str, Config] = field(default_factory=dict)
    """Included and read files, by path."""
    stacks: dict[str, list[Member]] = field(default_factory=dict)
    """By directory."""
    other: dict[str, str] = field(default_factory=dict)
    """The text of every other file, by path."""
    generated: list[str] = field(default_factory=list)
    """The directories of the units that the stacks generate."""


@dataclass(frozen=True)
class Release:
    version: str
    experiments: tuple[str, ...] = ()

    def since(self, *version):
        return tuple(map(int, self.version.split("."))) >= version

    def __str__(self):
        return self.version + ("+experiments" if self.experiments else "")


@dataclass
class Scenario:
    seed: int
    release: Release
    tree: Tree
    command: str = "plan"
    flags: list[tuple[str, ...]] = field(default_factory=list)
    """By today's names, without the dashes: `("parallelism", "1")`, `("fail-fast",)`."""
    variables: dict[str, str] = field(default_factory=dict)
    directory: str = LIVE
    """Where the command is typed."""
    failing: list[str] = field(default_factory=list)
    """The units whose command fails."""
    seconds: dict[str, float] = field(default_factory=dict)
    """How long a unit's command takes, if any time."""
    fresh: bool = False
    """Whether a unit has no outputs until this run applies it."""
