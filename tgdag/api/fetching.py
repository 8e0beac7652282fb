"""Bringing a tree's remote sources into the cache."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from tgdag.base import paths
from tgdag.base.diagnostics import Progress
from tgdag.base.files import Disk
from tgdag.workspace.fetching import Fetch, fetch_sources
from tgdag.workspace.loading import LoadedGraph, Workspace


def fetch(
    graph: LoadedGraph | Workspace,
    *,
    base: str | None = None,
    refresh: bool = False,
    allow: Iterable[str] | None = None,
    catalogs: bool = False,
    progress: Progress = lambda done, total: None,
) -> Fetch:
    """Fetch what the graph's whole tree names, whatever is selected. Load it again to see that.

    `refresh` changes nothing: branches and ranges of versions are always asked for.
    """
    workspace = graph if isinstance(graph, Workspace) else graph.workspace
    root = paths.absolute(workspace.invocation.working_dir)
    revisions = None if base is None else _revisions(root, base)
    return fetch_sources(workspace, revisions or (), allow, progress, catalogs)


def _revisions(root: str, base: str) -> Iterator[Disk]:
    """`base` itself, and its merge base with HEAD, which is what `affected` reads."""
    from tgdag.base.git import Repository
    from tgdag.changes import refs
    from tgdag.changes.revision import Revision
    from tgdag.changes.snapshot import Snapshot

    if refs.is_nothing(base):
        return
    repository = Repository.around(root)
    commits = [refs.commit_of(repository, base)]
    with suppress(refs.UnrelatedError):  # a deploy compares with what a force-push has replaced
        commits.insert(0, refs.merge_base(repository, base, "HEAD"))
    for commit in dict.fromkeys(commits):
        snapshot = Snapshot(repository, commit)
        yield Revision(snapshot.root, snapshot.blobs, snapshot.local_differences())
