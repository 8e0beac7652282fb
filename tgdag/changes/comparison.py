"""What changed: the files, and the disks from before and after."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from tgdag import paths
from tgdag.changes import refs
from tgdag.changes.git import Repository
from tgdag.changes.revision import Revision
from tgdag.changes.snapshot import Snapshot
from tgdag.files import Disk

Status = Literal["added", "changed", "deleted"]


class Comparison(NamedTuple):
    base: str | None = None
    """None is the default branch. What is compared is its merge base with `head`."""
    head: str | None = None
    """None is the working tree."""


class Changes(NamedTuple):
    files: Mapping[str, Status]
    """By absolute path, sorted. A rename is two entries. A directory stands for all in it."""
    before: Disk | None = None
    """None where files were only named, so that one that `changed` may also be new."""
    after: Disk | None = None
    """None is the real disk."""
    base: str | None = None
    merge_base: str | None = None


def compare(directory: str, comparison: Comparison) -> Changes:
    """The changes in the whole repository around `directory`."""
    repository = Repository.around(directory)
    base = refs.default_branch(repository) if comparison.base is None else comparison.base
    fork = refs.merge_base(repository, base, "HEAD" if comparison.head is None else comparison.head)
    old = Snapshot(repository, fork)
    local = old.local_differences()
    if comparison.head is None:
        changed, after = local, None
        present = set(filter(os.path.lexists, changed))
    else:
        new = Snapshot(repository, refs.commit_of(repository, comparison.head))
        changed, after = old.differences(new), Revision(new, new.local_differences())
        present = changed & new.blobs.keys()
    files: dict[str, Status] = {
        path: "deleted" if path not in present else "changed" if path in old.blobs else "added"
        for path in sorted(changed)
    }
    return Changes(files, Revision(old, local), after, base, fork)


def named_changes(names: Iterable[str], bases: Sequence[str]) -> Changes:
    """Each name starts at the first of `bases` that has it. One that none has counts as
    deleted, from all of those that have the most of its directories."""
    files: dict[str, Status] = {}
    for name in names:
        places = [_located(paths.join(base, paths.slashed(name))) for base in bases]
        if found := next(filter(os.path.lexists, places), None):
            files[found] = "changed"
        else:
            missing = {p: sum(not os.path.isdir(d) for d in paths.ancestors(p)) for p in places}
            files |= {p: "deleted" for p in places if missing[p] == min(missing.values())}
    return Changes(dict(sorted(files.items())))


def _located(path: str) -> str:
    """With links resolved on the way, but not at the end: the link itself may be what changed."""
    return paths.child(paths.absolute(paths.parent(path)), paths.name(path))
