"""`tgdag logs`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Annotated

import typer

from tgdag.base.diagnostics import Finding, InputError, Location, counted
from tgdag.base.logfile import LogFile
from tgdag.cli import console
from tgdag.cli.options import Format, TextOrJson
from tgdag.cli.outputs import check_output
from tgdag.render.transcript import (
    chapter_text,
    file_names,
    render_transcript,
    render_transcript_json,
)
from tgdag.runlog.transcript import Chapter, Transcript, read_transcript


def register(app: typer.Typer) -> None:
    app.command("logs")(logs_command)


def logs_command(
    log: Annotated[str, typer.Argument(metavar="LOG", help="A log of run --all; - for stdin.")],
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
    format: Format = TextOrJson.TEXT,
    # Scripts pass the same --working-dir to every command; this one reads no tree.
    _working_dir: Annotated[str, typer.Option("--working-dir", hidden=True)] = ".",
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
            file = LogFile(log, progress)
            transcript = stack.enter_context(read_transcript(file))
        chapters = transcript.of_units(units) if units else transcript.chapters
        if failed:
            chapters = [each for each in chapters if each.result in ("failed", "unfinished")]
        if out_dir is not None:
            _write(transcript, chapters, out_dir, log)
        else:
            as_json = render_transcript_json(transcript, chapters)
            as_text = render_transcript(transcript, chapters, console.painter())
            for piece in as_json if format == "json" else as_text:
                console.emit(piece)
    console.finish(_remarks(file, transcript, none_failed=failed and not chapters))


def _write(transcript: Transcript, chapters: Sequence[Chapter], directory: str, log: str) -> None:
    files = file_names(chapters)
    for name in files:
        check_output(os.path.join(directory, name), [log])
    for name, own in files.items():
        text = "".join(piece for chapter in own for piece in chapter_text(transcript, chapter))
        console.emit(text, os.path.join(directory, name))
    console.say(f"wrote {counted(len(files), 'file')} in {directory}")


def _remarks(file: LogFile, transcript: Transcript, *, none_failed: bool) -> list[Finding]:
    place, remarks = Location(file.name), []
    if file.cut_short:
        remarks.append(Finding("truncated-file", "warning", "the gzip data ends early", place))
    if not any(chapter.unit for chapter in transcript.chapters):
        help = "run Terragrunt with --log-format pretty and without --tf-forward-stdout"
        remarks.append(
            Finding("no-units", "warning", "no line has a unit prefix", place, help=help)
        )
    elif none_failed:
        remarks.append(Finding("no-failures", "note", "no unit's lines show a failure", place))
    return remarks
