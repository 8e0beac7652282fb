"""`tgdag tf providers`."""

from typing import Annotated

import typer

from tgdag.base.logfile import LogFile
from tgdag.cli import console
from tgdag.cli.options import Format, TextOrJson
from tgdag.render.formats.json import render_json
from tgdag.render.providers import providers_data, render_providers
from tgdag.resources.providers import follow_plugins
from tgdag.terraform.trace import read_trace


def register(app: typer.Typer) -> None:
    app.command("providers")(providers)


def providers(
    log: Annotated[str, typer.Argument(metavar="LOG", help="A TF_LOG trace, or - for stdin.")],
    format: Format = TextOrJson.TEXT,
) -> None:
    """List the provider plugins in a trace, and their crashes.

    Exits 1 if a plugin crashed.

    \b
    Example:
      TF_LOG=TRACE TF_LOG_PATH=trace.log tofu apply
      tgdag tf providers trace.log
    """
    with console.progress("Reading the trace") as update:
        trace = LogFile(log, update)
        report = follow_plugins(read_trace(trace), trace.name)
    if format == "json":
        console.emit(render_json(providers_data(report)))
    else:
        console.emit(render_providers(report, console.painter()))
    console.finish(report.findings)
