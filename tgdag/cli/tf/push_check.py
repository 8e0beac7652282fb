"""`tgdag tf push-check`."""

from typing import Annotated

import typer

from tgdag.cli import console
from tgdag.cli.options import Format, TextOrJson
from tgdag.render.formats.json import render_json
from tgdag.render.states import push_data, render_push
from tgdag.resources.push import check_push
from tgdag.terraform.document import check_one_stdin
from tgdag.terraform.state import read_stored_state


def register(app: typer.Typer) -> None:
    app.command("push-check")(push_check)


def push_check(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The state to push.")],
    destination: Annotated[
        str,
        typer.Argument(
            metavar="DESTINATION",
            help="The current state; - for stdin. A file that does not exist is an empty state.",
        ),
    ],
    force: Annotated[bool, typer.Option("--force", help="Judge `state push -force`.")] = False,
    format: Format = TextOrJson.TEXT,
) -> None:
    """Predict whether `state push` would be accepted.

    Exits 0 if it would be and 1 if not. Nothing is pushed.

    \b
    Example:
      tofu state pull | tgdag tf push-check errored.tfstate -
    """
    check_one_stdin(source, destination)
    verdict = check_push(
        read_stored_state(source), read_stored_state(destination, may_be_absent=True), force=force
    )
    if format == "json":
        console.emit(render_json(push_data(verdict)))
    else:
        console.emit(render_push(verdict, console.painter()))
    console.finish(verdict.findings)
