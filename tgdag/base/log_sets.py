"""The logs that a name stands for: a file, or those in a directory or a zip archive."""

from __future__ import annotations

import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial

from tgdag.base import paths, textio
from tgdag.base.diagnostics import InputError, Location, Progress
from tgdag.base.logfile import LogFile

_CHUNK = 256 * 1024
_JOB_FILE = re.compile(r"(.*/|)-?\d+_([^/]+)\.txt").fullmatch


def log_files(names: Iterable[str], progress: Progress | None = None) -> list[LogFile]:
    found = []
    for name in dict.fromkeys(names):
        if os.path.isdir(name):
            inside = (LogFile(os.path.join(name, x), progress) for x in _logs(_files_below(name)))
        elif os.path.isfile(name) and _is_zip(name):
            inside = (
                LogFile(f"{name}/{x}", member=partial(_unzipped, name, x))
                for x in _logs(_members(name))
            )
        else:
            found.append(LogFile(name, progress))
            continue
        if not (readable := [file for file in inside if file.is_text()]):
            raise InputError("it holds no log", Location(name))
        found += readable
    return found


def _logs(names: Iterable[str]) -> list[str]:
    """By their numbers. GitHub has each job twice: `0_deploy.txt`, and in `deploy/`."""
    shown = [name for name in names if not re.search(r"(^|/)(\.|__MACOSX/)", name)]
    whole_jobs = {job[1] + job[2] for name in shown if (job := _JOB_FILE(name))}
    kept = (name for name in shown if paths.parent(name) not in whole_jobs)
    return sorted(kept, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(12), name))


def _files_below(top: str) -> Iterator[str]:
    for folder, below, files in os.walk(top):
        below[:] = [name for name in below if not name.startswith(".")]
        for file in (os.path.join(folder, name) for name in files):
            if os.path.isfile(file) and not os.path.islink(file):
                yield paths.slashed(os.path.relpath(file, top))


def _is_zip(name: str) -> bool:
    try:
        with open(name, "rb") as file:
            return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    except OSError as error:
        raise textio.unreadable(error, name) from error


def _members(name: str) -> list[str]:
    try:
        with zipfile.ZipFile(name) as archive:
            return [each.filename for each in archive.infolist() if not each.is_dir()]
    except zipfile.BadZipFile:
        raise InputError("the zip archive is damaged or cut short", Location(name)) from None


def _unzipped(name: str, member: str) -> Iterator[bytes]:
    try:
        with zipfile.ZipFile(name) as archive, archive.open(member) as stream:
            yield from iter(partial(stream.read, _CHUNK), b"")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        message = "it is damaged, encrypted or packed in an unknown way"
        raise InputError(message, Location(f"{name}/{member}")) from error
