"""`tgdag tf moved`."""

from typing import Annotated

import typer

from tgdag.cli import console
from tgdag.cli.options import Format, TextOrJson
from tgdag.render.formats.json import render_json
from tgdag.render.moves import moves_data, moves_remark, render_moves
from tgdag.resources.moves import find_moves
from tgdag.terraform.plan import read_plan


def register(app: typer.Typer) -> None:
    app.command("moved")(moved)


def moved(
    plan: Annotated[
        str, typer.Argument(metavar="PLAN", help="`show -json` of a saved plan, or - for stdin.")
    ],
    format: Format = TextOrJson.TEXT,
) -> None:
    """Print the moved blocks that a refactoring needs.

    Objects that the plan destroys are paired, by their values, with those that it creates.
    What is ambiguous is listed on stderr, not guessed.

    \b
    Example:
      tofu show -json tfplan | tgdag tf moved - >> moved.tf
    """
    repair = find_moves(read_plan(plan))
    if format == "json":
        console.emit(render_json(moves_data(repair)))
    else:
        console.emit(render_moves(repair))
        console.say(moves_remark(repair))
    console.finish(repair.findings)
