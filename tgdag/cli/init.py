"""`tgdag init`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import typer

from tgdag.api import starting
from tgdag.base.diagnostics import InputError
from tgdag.cli import console
from tgdag.cli.options import Workspace, takes
from tgdag.invocation.options import Invocation
from tgdag.render.formats.terminal import lines
from tgdag.render.init import next_steps, survey_rows


def _as_typed(flags: Mapping[str, Any], *_: object) -> Invocation:
    """No tgdag.toml is read, since one may be there and be broken."""
    return Invocation(given=flags)


@takes(
    effects=(), resolver=_as_typed, working_dir="The top of the live tree. Default: tgdag finds it."
)
def init(
    workspace: Workspace,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the files, and write nothing.")
    ] = False,
    ci: Annotated[
        Literal["github", "gitlab"] | None,
        typer.Option(help="Write the pipelines for pull requests, deploys and every night."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="With --ci: write nothing; exit 1 if out of date.")
    ] = False,
) -> None:
    """Look at the repository, and write a tgdag.toml at its top.

    It finds the live units, what to leave out, Terragrunt's version and the environments, so that
    the other commands need no flag. It asks nothing, and never replaces a file of yours.

    With --ci it goes on to write the pipelines from tgdag.toml. Run that again after a change.

    \b
    Examples:
      tgdag init
      tgdag init --ci github
    """
    working_dir = workspace.invocation.given.get("working_dir")
    if check and not ci:
        raise InputError("--check goes with --ci")
    if check and working_dir:
        raise InputError("--check reads the working directory from tgdag.toml, not --working-dir")
    if not ci:
        _first_settings(working_dir, dry_run)
        return
    from tgdag.cli.init_ci import has_settings, init_ci

    unwritten = None
    if not check and (working_dir or not has_settings()):
        unwritten = _first_settings(working_dir, dry_run)
    init_ci(ci, dry_run, check, unwritten)


def _first_settings(working_dir: str | None, dry_run: bool) -> str | None:
    """A dry run gives the text that it printed."""
    found = starting.look(working_dir)
    if dry_run:
        console.emit(text := starting.settings_text(found))
        return text
    rows = [*survey_rows(found), "", *next_steps(found, starting.write_settings(found))]
    console.emit(lines(map(console.painter(), rows)))
    return None
