"""Options that the `tf` commands share."""

from typing import Annotated, Literal

import typer

TextOrJson = Annotated[Literal["text", "json"], typer.Option("--format", help="The output format.")]
