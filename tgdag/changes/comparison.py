"""What changed: the files, and the disks from before and after."""

from __future__ import annotations

import codecs
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from tgdag.base import paths
from tgdag.base.files import Disk
from tgdag.base.git import Repository
from tgdag.changes import refs
from tgdag.changes.revision import Revision
from tgdag.changes.snapshot import Snapshot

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
    head: str | None = None
    """The commit after the change, unless the one checked out has the same files."""


def compare(directory: str, comparison: Comparison) -> Changes:
    """The changes in the whole repository around `directory`."""
    repository = Repository.around(directory)
    base = refs.default_branch(repository) if comparison.base is None else comparison.base
    fork = refs.merge_base(repository, base, "HEAD" if comparison.head is None else comparison.head)
    old = Snapshot(repository, fork)
    local = old.local_differences()
    head = None if comparison.head is None else refs.commit_of(repository, comparison.head)
    if head is None:
        changed, after = local, Revision(old.root, old.left_out, ()) if old.left_out else None
        present = {path for path in changed if os.path.lexists(path) or path in old.left_out}
    else:
        new = Snapshot(repository, head)
        beyond = new.local_differences()
        # The disk is as `new` has it but not as `old` does: one blob, under new attributes.
        converted = (local - beyond) & new.blobs.keys()
        changed, after = old.differences(new) | converted, Revision(new.root, new.blobs, beyond)
        present = changed & new.blobs.keys()
    files: dict[str, Status] = {
        path: "deleted" if path not in present else "changed" if path in old.blobs else "added"
        for path in sorted(changed)
    }
    if head and repository.ask("diff-tree", "--quiet", head, "HEAD") is not None:
        head = None
    before = Revision(old.root, old.blobs, local)
    return Changes(files, before, after, base, None if refs.is_nothing(base) else fork, head)


def named_changes(names: Iterable[str], bases: Sequence[str]) -> Changes:
    """Each name starts at the first of `bases` that has it, and also at the last, the top of the
    repository, from which Git names files. One that none has counts as deleted, from all of those
    that have the most of its directories."""
    files: dict[str, Status] = {}
    for name in (each for given in names for each in _meant(given, bases)):
        places = _places(name, bases)
        if found := next(filter(os.path.lexists, places), None):
            files[found] = "changed"
            if os.path.isfile(places[-1]):
                files[places[-1]] = "changed"
        else:
            missing = {p: sum(not os.path.isdir(d) for d in paths.ancestors(p)) for p in places}
            files |= {p: "deleted" for p in places if missing[p] == min(missing.values())}
    return Changes(dict(sorted(files.items())))


def _meant(name: str, bases: Sequence[str]) -> list[str]:
    """What is not there may be a whole list: in lines, or between spaces or commas."""
    if any(map(os.path.lexists, _places(name, bases))):
        return [name]
    if "\\" in name and not name.startswith('"') and names_in_lines(name) == [name]:
        return _meant(name.replace("\\", "/"), bases)  # as Windows writes it
    if (lines := names_in_lines(name)) != [name]:
        return [each for line in lines for each in _meant(line, bases)]
    words = re.findall(r"[^\s,]+", name)
    there = [any(map(os.path.isfile, _places(word, bases))) for word in words]
    if not any(there):
        return [name]
    return words if all(there) else [name, *words]


def _places(name: str, bases: Sequence[str]) -> list[str]:
    return [_located(paths.join(base, paths.slashed(name))) for base in bases]


def _located(path: str) -> str:
    """With links resolved on the way, but not at the end: the link itself may be what changed."""
    return paths.child(paths.absolute(paths.parent(path)), paths.name(path))


_STATUS = re.compile(r"[ACDMRTU]\d{0,3}\t")


def parse_file_list(data: bytes) -> list[str]:
    """One path a line, or between NULs as with `-z`. `--name-status` lines are understood too."""
    # With -z, a first name of one letter would pass for UTF-16.
    encoding = "utf-8" if b"\0" in data[:2] else json.detect_encoding(data)
    text = data.decode(encoding, "surrogateescape" if "utf-8" in encoding else "replace")
    if "\0" in text:
        return [name for name in text.split("\0") if name]
    return names_in_lines(text)


def names_in_lines(text: str) -> list[str]:
    """Also for an argument: `$(cat list)` hands over line ends, quotes and a byte-order mark."""
    names: list[str] = []
    for line in re.split(r"[\r\n\ufeff]", text):
        names += line.split("\t")[1:] if _STATUS.match(line) else [line]
    return [_unquoted(name.strip()) for name in names if name.strip()]


def _unquoted(name: str) -> str:
    """Git quotes an unusual name as C would."""
    if not re.fullmatch(r'"(?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})+"', name):
        return name
    return os.fsdecode(codecs.decode(os.fsencode(name[1:-1]), "unicode_escape").encode("latin-1"))
