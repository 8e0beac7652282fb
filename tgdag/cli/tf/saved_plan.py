"""`tgdag tf saved-plan`."""

from typing import Annotated

import typer

from tgdag.cli import console
from tgdag.cli.options import Format, TextOrJson
from tgdag.render.formats.json import render_json
from tgdag.render.states import render_saved_plan, saved_plan_data
from tgdag.resources.staleness import check_staleness, summarize
from tgdag.terraform.saved_plan import read_saved_plan
from tgdag.terraform.state import read_stored_state


def register(app: typer.Typer) -> None:
    app.command("saved-plan")(saved_plan)


def saved_plan(
    file: Annotated[str, typer.Argument(metavar="ZIP", help="The file that `plan -out` wrote.")],
    state: Annotated[
        str | None,
        typer.Option(
            "--state", metavar="FILE", help="The current state; - for stdin. Exit 1 if stale."
        ),
    ] = None,
    format: Format = TextOrJson.TEXT,
) -> None:
    """Describe a saved plan, and tell whether it is stale.

    \b
    Example:
      tofu state pull | tgdag tf saved-plan tfplan --state -
    """
    plan = summarize(read_saved_plan(file))
    staleness = None if state is None else check_staleness(plan, read_stored_state(state))
    if format == "json":
        console.emit(render_json(saved_plan_data(plan, staleness)))
    else:
        console.emit(render_saved_plan(plan, staleness, console.painter()))
    console.finish(staleness.findings if staleness else ())
