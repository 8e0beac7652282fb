"""The disk as it would be with another commit checked out. Nothing is written."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Collection, Mapping

from tgdag.base import paths
from tgdag.base.files import Disk, Entry, Kind
from tgdag.changes.snapshot import LINK, SUBMODULE, Blob, link_target

_MOST_LINKS = 40
_ENTRIES: dict[str, Entry] = {LINK: "link", SUBMODULE: "dir"}


class Revision(Disk):
    """As after a checkout, ignored files and all that lies outside the repository stay as they are.

    `different` holds the paths at which the working tree differs from `blobs`.
    """

    def __init__(self, root: str, blobs: Mapping[str, Blob], different: Collection[str]) -> None:
        self._blobs = blobs
        self._different = different
        self._folders: dict[str, dict[str, Entry]] = {}
        for path, blob in self._blobs.items():
            self._enter(path, _ENTRIES.get(blob.mode, "file"))
        self._absent = {
            above
            for path in different
            for above in paths.ancestors(path)
            if above not in self._blobs and above not in self._folders
            if above != root and paths.is_within(above, root)
        }
        self._resolved: dict[str, str] = {}

    def _enter(self, path: str, entry: Entry) -> None:
        while (folder := paths.parent(path)) != path:
            known = folder in self._folders
            self._folders.setdefault(folder, {})[paths.name(path)] = entry
            if known:
                break
            path, entry = folder, "dir"

    def kind(self, path: str) -> Kind | None:
        path = self.resolve(path)
        if blob := self._blobs.get(path):
            return None if blob.mode == LINK else "dir" if blob.mode == SUBMODULE else "file"
        if path in self._folders:
            return "dir"
        return None if self._is_absent(path) else super().kind(path)

    def entries(self, directory: str) -> dict[str, Entry]:
        directory = self.resolve(directory)
        if directory not in self._folders and self.kind(directory) != "dir":
            raise _missing()
        # The checkout may have a file, a link or nothing where the commit has this directory.
        on_disk = super().entries(directory) if _is_real_directory(directory) else {}
        if self._absent:
            names = (x for x in on_disk if paths.child(directory, x) not in self._absent)
            on_disk = {name: on_disk[name] for name in names}
        return on_disk | self._folders.get(directory, {})

    def read(self, path: str, most: int) -> bytes:
        path = self.resolve(path)
        if self.kind(path) != "file":
            raise _missing()
        blob = self._blobs.get(path)
        # An unchanged file is quicker to get from the disk, where it is also decrypted or smudged.
        if blob is None or (path not in self._different and os.path.isfile(path)):
            return super().read(path, most)
        return blob.repository.content(blob.id, most)

    def resolve(self, path: str) -> str:
        if path not in self._resolved:
            folder = paths.parent(path)
            start = self._resolved.get(folder)
            self._resolved[path] = (
                self._follow(start, [paths.name(path)]) if start else self._follow(*_split(path))
            )
        return self._resolved[path]

    def _follow(self, current: str, pending: list[str]) -> str:
        """Walk from the resolved directory `current`, taking names from the end of `pending`."""
        links = 0
        while pending:
            step = paths.join(current, pending.pop())
            target = self._target(step) if links < _MOST_LINKS else None
            if target is None:
                current = step
            else:
                links += 1
                top, names = _split(target)
                current, pending = top or current, pending + names
        return current

    def _target(self, path: str) -> str | None:
        if blob := self._blobs.get(path):
            return link_target(blob) if blob.mode == LINK else None
        if path in self._folders or path in self._absent or not os.path.islink(path):
            return None
        return paths.slashed(os.readlink(path))

    def _is_absent(self, path: str) -> bool:
        return not self._absent.isdisjoint(paths.ancestors(path))


def _split(path: str) -> tuple[str, list[str]]:
    """The root of an absolute path, else "", and its names from last to first."""
    top = paths.ancestors(path)[-1] if os.path.isabs(path) else ""
    return top, [name for name in reversed(path[len(top) :].split("/")) if name]


def _is_real_directory(path: str) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except (OSError, ValueError):
        return False


def _missing() -> OSError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
