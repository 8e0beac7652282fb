"""`tgdag tf state`."""

from typing import Annotated

import typer

from tgdag.base.diagnostics import InputError
from tgdag.cli import console
from tgdag.cli.options import Format, TextOrJson
from tgdag.render.formats.json import findings_data, render_json
from tgdag.render.states import comparison_data, render_comparison, render_state, state_data
from tgdag.resources.state_diff import compare_states, state_findings
from tgdag.terraform.document import check_one_stdin
from tgdag.terraform.state import read_state


def register(app: typer.Typer) -> None:
    app.command("state")(state)


def state(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A state, or its `show -json`; - for stdin.")
    ],
    newer: Annotated[
        str | None, typer.Argument(metavar="NEWER", help="A second state, to compare with.")
    ] = None,
    show_values: Annotated[
        bool, typer.Option("--show-values", help="Print the values that differ, secrets included.")
    ] = False,
    format: Format = TextOrJson.TEXT,
) -> None:
    """Describe a state, or compare two.

    \b
    Example:
      tgdag tf state terraform.tfstate.backup terraform.tfstate
    """
    if show_values and newer is None:
        raise InputError("--show-values is for comparing two states", help="give a second file")
    check_one_stdin(file, newer)
    first = read_state(file)
    paint = console.painter()
    if newer is None:
        findings = state_findings(first)
        data, text = state_data(first), render_state(first, paint)
    else:
        second = read_state(newer)
        findings, differences = state_findings(second), compare_states(first, second)
        data = comparison_data(first, second, differences, values=show_values)
        text = render_comparison(first, second, differences, paint, values=show_values)
    data["findings"] = findings_data(findings)
    console.emit(render_json(data) if format == "json" else text)
    console.finish(findings)
