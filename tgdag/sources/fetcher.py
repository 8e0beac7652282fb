"""Fetching many sources, several at a time. One that fails does not stop the others."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event
from typing import Literal, NamedTuple

from tgdag.base import limits
from tgdag.base.boundary import Boundary
from tgdag.base.diagnostics import Finding, InputError, Location, TgdagError
from tgdag.sources.cache import Cache, Record
from tgdag.sources.git_download import download_git
from tgdag.sources.registry import download_module
from tgdag.sources.remotes import Remote
from tgdag.sources.transfer import Transfer

_AT_ONCE = 8
Status = Literal["fetched", "updated", "cached", "failed", "unsupported"]


class Outcome(NamedTuple):
    status: Status
    record: Record | None = None
    """After a refresh that failed, the one that is still in use."""
    cause: Finding | None = None


class Fetcher:
    def __init__(self, allowed: Collection[str] | None, boundary: Boundary, refresh: bool) -> None:
        self.cache = Cache()
        self.outcomes: dict[Remote, Outcome] = {}
        self._allowed = allowed
        self._boundary = boundary
        self._refresh = refresh
        self._stop = Event()

    def fetch(self, remotes: Iterable[Remote], progress: Callable[[int, int], None]) -> bool:
        """Deal with those that are new to this run, and say whether the cache has changed."""
        spellings: dict[Remote, dict[str, Remote]] = {}
        for remote in remotes:
            if remote not in self.outcomes:
                spellings.setdefault(remote, {})[remote.url] = remote
        wanted = {}
        for remote in spellings:
            known = self.cache.find(remote)
            if remote.kind == "other":
                cause = InputError(remote.why).findings[0]
                self.outcomes[remote] = Outcome("unsupported", cause=cause)
            elif known and (known.pinned or not self._refresh):
                self.outcomes[remote] = Outcome("cached", known)
            else:
                wanted[remote] = known
        if not wanted:
            return False
        total = len(self.outcomes) + len(wanted)
        limits.FETCH_SOURCES.check(total)
        self._prepare()
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            jobs = {pool.submit(self._one, spellings[r].values(), wanted[r]): r for r in wanted}
            progress(len(self.outcomes), total)
            for job in as_completed(jobs):
                self.outcomes[jobs[job]] = job.result()
                progress(len(self.outcomes), total)
        except BaseException:
            self._stop.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
        return any(self.outcomes[remote].status in ("fetched", "updated") for remote in wanted)

    def _prepare(self) -> None:
        try:
            self.cache.prepare()
        except OSError as error:
            message = f"cannot write the cache: {(error.strerror or str(error)).lower()}"
            help = "set TGDAG_CACHE_DIR to a directory that can be written"
            raise InputError(message, Location(self.cache.top), help=help) from None

    def _one(self, spellings: Iterable[Remote], known: Record | None) -> Outcome:
        """A tree may name a repository over both SSH and HTTPS, and have keys for only one."""
        causes: list[Finding] = []
        for remote in spellings:
            transfer = Transfer(self.cache, self._allowed, self._boundary, self._stop)
            try:
                download = download_git if remote.kind == "git" else download_module
                record = download(remote, transfer)
                self.cache.add_record(remote, record)
            except TgdagError as error:
                causes += error.findings
            except OSError as error:
                causes += InputError((error.strerror or str(error)).lower()).findings
            except ValueError:  # from `urllib`, whose message would quote the address
                causes += InputError("the registry gives a malformed address").findings
            else:
                changed: Status = "cached" if record == known else "updated"
                return Outcome(changed if known else "fetched", record)
        return Outcome("failed", known, causes[0])
