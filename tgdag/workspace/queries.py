"""The filter queries that an invocation's flags and files come to."""

from __future__ import annotations

import os

from tgdag.base import limits, paths, textio
from tgdag.base.boundary import refuse_links_out
from tgdag.base.diagnostics import Finding, InputError, Location
from tgdag.graph.filters import (
    FilterError,
    GitRange,
    Not,
    Query,
    Reach,
    Traversal,
    parse_query,
    path_term,
)
from tgdag.graph.unit_graph import LeftOut
from tgdag.invocation.options import Invocation
from tgdag.units.tree import Tree

FILTERS_FILE = ".terragrunt-filters"
EXCLUDES_FILE = ".terragrunt-excludes"


def queries_of(invocation: Invocation, tree: Tree, by_flags: list[Query]) -> list[Query]:
    if invocation.graph:
        return [_dependents_query(invocation, tree)]
    queries = [query_of(query, tree) for query in invocation.filters]
    queries += [(GitRange(None, "HEAD"),)] if invocation.filter_affected else []
    filters, excludes = (_queries_in(tree, file) for file in query_files(invocation))
    has_filters = tree.release.has_filters or "filter-flag" in tree.release.experiments
    if invocation.words and not (has_filters or invocation.filters_file):
        filters = []  # the pasted run would not read .terragrunt-filters
    return [*queries, *by_flags, *filters, *map(_exclusion, excludes)]


def query_of(text: str, tree: Tree, file: str = "--filter", line: int = 0) -> Query:
    return parse_query(text, file, line, parens=tree.release.bounds_discovery)


def narrowing_queries(text: str, tree: Tree) -> list[Query]:
    """Of one `--narrow`. Its lines add up, like those of a filters file."""
    return [query_of(line, tree, "--narrow") for line in text.strip().split("\n")]


def flag_queries(invocation: Invocation, tree: Tree) -> tuple[list[Query], LeftOut]:
    if tree.release.selects_by_flags:
        from tgdag.graph.include_flags import IncludeFlags, selected_by

        return selected_by(
            IncludeFlags(*(getattr(invocation, x) for x in IncludeFlags._fields)), tree
        )
    files = (*invocation.units_reading, *invocation.units_including)
    return [
        *((path_term(each, "--queue-include-dir"),) for each in invocation.include_dirs),
        *((Not(path_term(each, "--queue-exclude-dir")),) for each in invocation.exclude_dirs),
        *(parse_query(f"reading={file}") for file in files),
        *([parse_query("{./**}...")] if invocation.external else []),
    ], LeftOut()


def _dependents_query(invocation: Invocation, tree: Tree) -> Query:
    """`run --graph` takes the unit in the working directory and all that depends on it."""
    if tree.kind_at(tree.root) != "unit":
        message = f"run --graph starts in a unit, and {invocation.working_dir} is none"
        raise InputError(message, help="pass the unit as --working-dir")
    query: Query = (Traversal(path_term(".", "--graph"), Reach(), None, True),)
    if invocation.graph_root is None:
        return query
    if not paths.is_within(tree.real_root, top := paths.absolute(invocation.graph_root)):
        raise InputError(
            f"--graph-root {invocation.graph_root} does not hold the working directory"
        )
    return (*query, path_term(f"{top}/**", "--graph-root"))


def query_files(invocation: Invocation) -> tuple[str, str]:
    """The filters file and the excludes file, from the working directory. Empty for none."""
    filters = "" if invocation.no_filters_file else invocation.filters_file or FILTERS_FILE
    return filters, EXCLUDES_FILE if invocation.excludes_file is None else invocation.excludes_file


def missing_filters(invocation: Invocation) -> list[Finding]:
    name = invocation.filters_file
    if not name or os.path.exists(os.path.join(invocation.working_dir, name)):
        return []
    message = "there is no such filters file, so it selects nothing and excludes nothing"
    return [Finding("missing-filters", "warning", message, Location(name))]


def misread_filters(tree: Tree, invocation: Invocation) -> list[Finding]:
    """Terragrunt takes the file for plain UTF-8 with line feeds."""
    name = query_files(invocation)[0]
    if not name or not os.path.isfile(path := os.path.join(tree.root, name)):
        return []
    data = textio.read_bytes(path, limits.FILE_SIZE)
    marked = data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
    if not marked and (b"\n" in data or b"\r" not in data.strip()):
        return []
    cause = "byte-order mark" if marked else "line ends"
    message = f"Terragrunt misreads this file for its {cause}, and may select other units"
    help = "save it as UTF-8, with no mark and with LF or CRLF"
    return [Finding("misread-filters", "warning", message, Location(name), help=help)]


def _exclusion(query: Query) -> Query:
    first, *rest = query
    return (first.term if isinstance(first, Not) else Not(first), *rest)


def _queries_in(tree: Tree, file: str) -> list[Query]:
    """Like Terragrunt, it ignores a missing file."""
    if not file or not os.path.exists(path := os.path.join(tree.root, file)):
        return []
    boundary = tree.context.settings.boundary
    if boundary.untrusted:
        refuse_links_out(path)
    name = paths.slashed(file)
    try:
        return [query_of(line, tree, name, at) for at, line in _lines_of(path)]
    except FilterError as error:
        if error.location and not boundary.holds(paths.absolute(path)):
            raise FilterError("this is not a filter", error.location.bare) from None
        raise


def filed_filters(tree: Tree, invocation: Invocation) -> list[str]:
    """What the filters file and the excludes file say at the tree's own revision, as filters."""

    def lines(name: str) -> list[str]:
        disk, path = tree.files.disk, paths.join(tree.root, name)
        readable = tree.context.settings.boundary.may_read
        if not (name and disk.kind(path) == "file" and readable(disk.resolve(path))):
            return []
        text = textio.decode(disk.read(path, limits.FILE_SIZE.maximum), name)
        return [line for _, line in _lines_in(text)]

    filters, excludes = map(lines, query_files(invocation))
    return [*filters, *(x[1:] if x[0] == "!" else f"!{x}" for x in excludes)]


def _lines_of(path: str) -> list[tuple[int, str]]:
    return _lines_in(textio.read_text(path, limits.FILE_SIZE))


def _lines_in(text: str) -> list[tuple[int, str]]:
    """Those that hold a query, each with its number."""
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return [(number, line) for number, line in lines if line and line[0] != "#"]


def check_filters_file(invocation: Invocation, *, refuse: bool = False) -> list[Finding]:
    """For a pipeline. To Terragrunt, a file that is missing or holds no query means every unit."""
    if not (name := invocation.filters_file):
        return []
    path = os.path.join(invocation.working_dir, name)
    if not os.path.exists(path):
        message = "there is no such filters file, and without it every unit would run"
        raise InputError(message, Location(name), help="it starts at --working-dir")
    if not os.path.isfile(path) or _lines_of(path):
        return []
    message = "this filters file is empty, so it leaves no unit out"
    advice = "write it with tgdag affected --format filters, which can select nothing"
    if refuse:
        raise InputError(message, Location(name), help=advice)
    return [Finding("empty-filters", "warning", message, Location(name), help=advice)]
