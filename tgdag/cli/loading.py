"""From the tree options of a command to its graph."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from tgdag.api import loading
from tgdag.base import limits, textio
from tgdag.base.boundary import refuse_links_out
from tgdag.base.diagnostics import Finding, InputError, Location
from tgdag.base.files import Disk
from tgdag.cli import console
from tgdag.cli.options import TreeOptions
from tgdag.cli.outputs import check_output
from tgdag.config.assumptions import split_assumption
from tgdag.config.command import Command
from tgdag.graph.filters import GitRange, Not, Query, path_term
from tgdag.graph.unit_graph import UnitGraph
from tgdag.units.parallel import parse_units

_ENV_LINE = r"""(?:export\s+)?([^\s=#]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(.*?))(?:\s+#.*)?"""


def load_graph(
    options: TreeOptions,
    command: Command | str = "apply",
    *,
    expand_stacks: bool = True,
    listing: bool = False,
    edges: bool = True,
    for_run: bool = False,
    may_be_empty: bool = False,
    disk: Disk | None = None,
) -> UnitGraph:
    """A `listing` shows stacks too, and only warns of an empty tree. Without `edges` no unit is
    parsed yet; `for_run` also works out what the run queue will ask of each."""
    filters_file = None if options.no_filters_file else options.filters_file or loading.FILTERS_FILE
    graph = loading.load(
        options.working_dir,
        filters=_queries(options),
        filters_file=filters_file,
        excludes_file=options.excludes_file or loading.EXCLUDES_FILE,
        features=_pairs("--feature", _repeated(options.features, "TG_FEATURE")),
        env=environment(options),
        assume=dict(map(split_assumption, options.assume or ())),
        source_map=_pairs("--source-map", _repeated(options.source_map, "TG_SOURCE_MAP")),
        terragrunt_version=options.terragrunt_version,
        experiments=_repeated(options.experiments, "TG_EXPERIMENT"),
        command=str(command),
        hidden=not options.no_hidden,
        expand_stacks=expand_stacks,
        list_stacks=listing,
        allow_incomplete=options.allow_incomplete,
        untrusted=options.untrusted,
        disk=disk,
    )
    if options.filters_file and not os.path.exists(
        os.path.join(options.working_dir, options.filters_file)
    ):
        message = "there is no such filters file, so it selects nothing and excludes nothing"
        console.report(
            [Finding("missing-filters", "warning", message, Location(options.filters_file))]
        )
    if not (graph.tree.units or graph.tree.gaps or may_be_empty):
        message = f"there is no terragrunt.hcl in or below {options.working_dir}"
        help = "run from the top of the live tree, or pass --working-dir"
        if not listing:
            raise InputError(message, help=help)
        console.report([Finding("empty-tree", "warning", message, help=help)])
    if edges:
        with console.progress("Reading units") as update:
            parse_units(list(graph.units.values()), update, for_run=for_run)
    return graph


def check_files(
    options: TreeOptions,
    inputs: Iterable[str | None],
    output: str | None = None,
    *,
    page: bool = False,
) -> None:
    """Refuse the files that a command was given, if using them could lose or leak something."""
    named = [name for name in inputs if name]
    for name in named if options.untrusted else ():
        refuse_links_out(name)
    if output:
        lists = [options.excludes_file or loading.EXCLUDES_FILE]
        lists += [] if options.no_filters_file else [options.filters_file or loading.FILTERS_FILE]
        named += [os.path.join(options.working_dir, name) for name in lists]
        named += options.env_files or ()
        check_output(output, named, page=page, untrusted=options.untrusted)


def _repeated(given: list[str] | None, variable: str) -> list[str]:
    return given or [item for item in os.environ.get(variable, "").split(",") if item]


def _queries(options: TreeOptions) -> list[str | Query]:
    queries: list[str | Query] = [*_repeated(options.filters, "TG_FILTER")]
    for pattern in _repeated(options.include_dirs, "TG_QUEUE_INCLUDE_DIR"):
        queries.append((path_term(pattern, "--queue-include-dir"),))
    for pattern in _repeated(options.exclude_dirs, "TG_QUEUE_EXCLUDE_DIR"):
        queries.append((Not(path_term(pattern, "--queue-exclude-dir")),))
    for file in _repeated(options.units_reading, "TG_QUEUE_INCLUDE_UNITS_READING"):
        queries.append(f"reading={file}")
    if options.external:
        queries.append("{./**}...")
    if options.filter_affected:
        queries.append((GitRange(None, "HEAD"),))
    return queries


def _pairs(flag: str, items: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for item in items:
        # A source's address may hold `=` in its query; a value may hold it anywhere.
        name, equals, value = (
            item.rpartition("=") if flag == "--source-map" else item.partition("=")
        )
        if not (name and equals):
            raise InputError(f"{flag} takes NAME=VALUE")
        pairs[name] = value
    return pairs


def environment(options: TreeOptions) -> dict[str, str]:
    variables: dict[str, str] = {}
    for file in options.env_files or ():
        if options.untrusted:
            refuse_links_out(file)
        lines = textio.read_text(file, limits.FILE_SIZE).split("\n")
        for number, line in enumerate(map(str.strip, lines), 1):
            if not line or line.startswith("#"):
                continue
            if (match := re.fullmatch(_ENV_LINE, line)) is None:
                raise InputError("expected NAME=VALUE", Location(file, number))
            name, double, single, bare = match.groups("")
            variables[name] = re.sub(r'\\(["\\$])', r"\1", double) or single or bare
    return variables | _pairs("--env", options.env or ())
