"""From the options of a command to its graph, with progress."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tgdag.api import loading
from tgdag.api.options import Options
from tgdag.base.boundary import refuse_links_out
from tgdag.base.files import Disk
from tgdag.cli import console
from tgdag.cli.outputs import check_output

if TYPE_CHECKING:
    from tgdag import UnitGraph


def load_graph(
    options: Options,
    command: object = None,
    *,
    expand_stacks: bool = True,
    listing: bool = False,
    edges: bool = True,
    for_run: bool = False,
    may_be_empty: bool = False,
    disk: Disk | None = None,
) -> UnitGraph:
    """Without `edges` no unit is parsed yet; `for_run` also works out what a run queue asks."""
    graph = loading.load_graph(
        options,
        command or options.run_command,
        expand_stacks=expand_stacks,
        listing=listing,
        may_be_empty=may_be_empty,
        disk=disk,
    )
    if edges:
        with console.progress("Reading units") as update:
            loading.parse_ahead(graph, update, for_run)
    return graph


def check_files(
    options: Options,
    inputs: Iterable[str | None],
    output: str | None = None,
    *,
    page: bool = False,
) -> None:
    """Refuse the files that a command was given, if using them could lose or leak something."""
    named = [name for name in (*inputs, *options.durations, options.settings_file) if name]
    for name in named if options.untrusted else ():
        refuse_links_out(name)
    if output:
        named += loading.files_read(options)
        check_output(output, named, page=page, untrusted=options.untrusted)
