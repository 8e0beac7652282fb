"""`tgdag logs`."""

import os
from contextlib import ExitStack
from typing import Annotated

import typer

from tgdag.api.logs import Excerpt, read_log
from tgdag.base.diagnostics import InputError, counted
from tgdag.cli import console
from tgdag.cli.options import Format
from tgdag.cli.outputs import check_output
from tgdag.render.logs import (
    chapter_text,
    file_names,
    render_transcript,
    render_transcript_json,
)


def logs(
    logs: Annotated[
        list[str], typer.Argument(metavar="LOG...", help="Logs of run --all; - for stdin.")
    ],
    units: Annotated[
        list[str] | None,
        typer.Option("--unit", metavar="UNIT", help="Only this unit. Repeatable."),
    ] = None,
    failed: Annotated[
        bool, typer.Option("--failed", help="Only units that failed or never finished.")
    ] = False,
    out_dir: Annotated[
        str | None, typer.Option("--out-dir", metavar="DIR", help="Write DIR/UNIT.log instead.")
    ] = None,
    unmasked: Annotated[
        bool, typer.Option("--unmasked", help="Keep command lines and what looks like a secret.")
    ] = False,
    format: Format = "text",
) -> None:
    """Print each unit's lines together, in run order.

    Lines with no unit prefix, such as the output of hooks, come last and are never guessed.

    \b
    Example:
      tgdag logs run.log --failed
    """
    if out_dir is not None and format == "json":
        raise InputError("--out-dir writes text files", help="leave out --format json")
    with ExitStack() as stack:
        with console.progress("Reading the log") as progress:
            excerpt = stack.enter_context(read_log(logs, units or (), failed, progress))
        transcript, chapters, findings = excerpt
        if out_dir is not None:
            _write(excerpt, out_dir, logs, unmasked)
        else:
            as_json = render_transcript_json(transcript, chapters, unmasked)
            as_text = render_transcript(transcript, chapters, console.painter(), unmasked)
            for piece in as_json if format == "json" else as_text:
                console.emit(piece)
    console.finish(findings)


def _write(excerpt: Excerpt, directory: str, logs: list[str], unmasked: bool) -> None:
    transcript, files = excerpt.transcript, file_names(excerpt.chapters)
    for name in files:
        check_output(os.path.join(directory, name), logs)
    for name, own in files.items():
        text = "".join(
            piece for chapter in own for piece in chapter_text(transcript, chapter, unmasked)
        )
        console.emit(text, os.path.join(directory, name))
    console.say(f"wrote {counted(len(files), 'file')} in {directory}")
