"""Fetching the zip or tar archive that a registry names for a module."""

from __future__ import annotations

import hashlib
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from tgdag.base import limits
from tgdag.base.diagnostics import InputError
from tgdag.sources import web
from tgdag.sources.cache import Record
from tgdag.sources.transfer import Transfer, Unpacker

_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)


def download_archive(name: str, url: str, transfer: Transfer, token: str | None) -> Record:
    cache = transfer.cache
    with cache.staging() as folder, cache.staging() as staged, open(f"{folder}/a", "w+b") as file:
        web.get(url, file, limits.FETCH_SIZE, transfer, token)
        file.seek(0)
        record = Record(name, hashlib.file_digest(file, "sha256").hexdigest(), pinned=True)
        file.seek(0)
        unpack = _unzip if file.read(2) == b"PK" else _untar
        file.seek(0)
        unpacker = Unpacker(staged, transfer)
        try:
            unpack(file, unpacker)
        except (*_DAMAGED, RuntimeError, ValueError):
            raise InputError("its download is not a sound zip or tar archive") from None
        unpacker.finish()
        cache.add_entry(record, staged)
    return record


def _unzip(file: IO[bytes], unpacker: Unpacker) -> None:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            with archive.open(member) as content:
                if stat.S_ISLNK(member.external_attr >> 16):
                    unpacker.add_link(member.filename, os.fsdecode(content.read(4096)))
                elif not member.filename.endswith("/"):
                    unpacker.add_file(member.filename, _chunks(content))


def _untar(file: IO[bytes], unpacker: Unpacker) -> None:
    with tarfile.open(fileobj=file) as archive:
        for member in archive:
            limits.FETCH_SIZE.check(archive.offset)
            if member.issym():
                unpacker.add_link(member.name, member.linkname)
            elif member.islnk():
                up = "../" * os.path.normpath(member.name).count(os.sep)
                unpacker.add_link(member.name, up + member.linkname)
            elif member.isfile() and (content := archive.extractfile(member)):
                unpacker.add_file(member.name, _chunks(content))


def _chunks(content: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: content.read(2**20), b"")
