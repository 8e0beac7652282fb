"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

import typer


class TextOrJson(StrEnum):
    TEXT = "text"
    JSON = "json"


Format = Annotated[TextOrJson, typer.Option("--format", help="Output format.")]
As = Annotated[
    str,
    typer.Option(
        "--as",
        "--queue-construct-as",
        metavar="COMMAND",
        envvar="TG_QUEUE_CONSTRUCT_AS",
        show_envvar=False,
        help="The command of the run: apply, destroy, 'plan -destroy'...",
    ),
]


def _option(flag: str, metavar: str | None, help: str, *aliases: str, **extra: Any) -> Any:
    """An option that, like Terragrunt's, can also be set by a TG_ variable."""
    extra.setdefault("envvar", "TG_" + flag[2:].upper().replace("-", "_"))
    return typer.Option(flag, *aliases, metavar=metavar, help=help, show_envvar=False, **extra)


def parallelism_option(help: str) -> Any:
    """The `--parallelism` of a Terragrunt run."""
    return _option("--parallelism", "N", help)


def _legacy(flag: str, *aliases: str) -> Any:
    return _option(flag, None, "", *aliases, hidden=True, envvar=None)


_Many = list[str] | None


class TreeOptions(NamedTuple):
    """The options of every command that reads a tree.

    The TG_ variables of repeatable options are comma-separated, so `cli.loading` reads them.
    """

    working_dir: Annotated[str, _option("--working-dir", "DIR", "The top of the tree.")] = "."
    filters: Annotated[
        _Many,
        _option("--filter", "QUERY", "Select units, as in Terragrunt. Repeatable.", envvar=None),
    ] = None
    filter_affected: Annotated[
        bool, _option("--filter-affected", None, "Select what changed since the default branch.")
    ] = False
    filters_file: Annotated[
        str | None, _option("--filters-file", "FILE", "Read queries here, not .terragrunt-filters.")
    ] = None
    no_filters_file: Annotated[
        bool, _option("--no-filters-file", None, "Ignore .terragrunt-filters.")
    ] = False
    external: Annotated[
        bool,
        _option(
            "--queue-include-external",
            None,
            "Also select dependencies outside the tree.",
            "--external",
        ),
    ] = False
    no_hidden: Annotated[bool, _option("--no-hidden", None, "Skip dot directories.")] = False
    features: Annotated[
        _Many, _option("--feature", "NAME=VALUE", "Set a feature flag. Repeatable.", envvar=None)
    ] = None
    env: Annotated[
        _Many, _option("--env", "NAME=VALUE", "A variable for get_env. Repeatable.", envvar=None)
    ] = None
    env_files: Annotated[
        _Many, _option("--env-file", "FILE", "NAME=VALUE lines for get_env.", envvar=None)
    ] = None
    assume: Annotated[
        _Many,
        _option(
            "--assume",
            "CALL=VALUE",
            "The result of a call that tgdag will not make: 'get_aws_account_id()=123456789012'.",
            envvar=None,
        ),
    ] = None
    source_map: Annotated[
        _Many,
        _option("--source-map", "URL=DIR", "A local copy of a remote source.", envvar=None),
    ] = None
    allow_incomplete: Annotated[
        bool,
        _option(
            "--allow-incomplete",
            None,
            "Warn about edges that cannot be worked out, instead of exit 3.",
            envvar=None,
        ),
    ] = False
    untrusted: Annotated[
        bool,
        _option(
            "--untrusted",
            None,
            "For somebody else's change: hide the environment and files outside the repository.",
            envvar="TGDAG_UNTRUSTED",
        ),
    ] = False
    terragrunt_version: Annotated[
        str | None,
        _option(
            "--terragrunt-version",
            "X.Y.Z",
            "The release to imitate. Default: the one pinned in the tree, else 1.1.",
            envvar="TGDAG_TERRAGRUNT_VERSION",
        ),
    ] = None
    experiments: Annotated[
        _Many, _option("--experiment", "NAME", "Turn on a Terragrunt experiment.", envvar=None)
    ] = None
    include_dirs: Annotated[_Many, _legacy("--queue-include-dir")] = None
    exclude_dirs: Annotated[_Many, _legacy("--queue-exclude-dir")] = None
    units_reading: Annotated[
        _Many, _legacy("--queue-include-units-reading", "--units-that-include")
    ] = None
    excludes_file: Annotated[
        str | None, _option("--queue-excludes-file", None, "", hidden=True)
    ] = None


_UNIT_OPTIONS = (
    "working_dir",
    "features",
    "env",
    "env_files",
    "assume",
    "source_map",
    "allow_incomplete",
    "untrusted",
    "terragrunt_version",
    "experiments",
)


def reads_tree(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the tree options, gathered into its first parameter."""
    return _with_options(command, TreeOptions._fields)


def reads_unit(command: Callable[..., None]) -> Callable[..., None]:
    """The same without the options that select units, for a command that is given one."""
    return _with_options(command, _UNIT_OPTIONS)


def _with_options(command: Callable[..., None], names: Sequence[str]) -> Callable[..., None]:
    first, *own = inspect.signature(command, eval_str=True).parameters.values()
    shared = [
        inspect.Parameter(
            f"tree_{name}",
            inspect.Parameter.KEYWORD_ONLY,
            default=TreeOptions._field_defaults[name],
            annotation=TreeOptions.__annotations__[name],
        )
        for name in names
    ]

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        options = TreeOptions(**{name: given.pop(f"tree_{name}") for name in names})
        command(**{first.name: options}, **given)

    parameters = [*own, *shared]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
