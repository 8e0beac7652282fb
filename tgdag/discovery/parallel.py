"""Parses many units at once, on several processes where that pays."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence

from tgdag.discovery.unit import Summary, Unit

_UNITS_PER_PROCESS = 1000
_BATCH = 250

_inherited: Sequence[Unit] = ()
"""In a worker, the units of the process that forked it."""


def parse_units(units: Sequence[Unit], progress: Callable[[int, int], None]) -> None:
    """Give every unit its summary. The result is the same however many processes are used."""
    workers = min(_cores(), len(units) // _UNITS_PER_PROCESS)
    summaries = _from_workers(units, workers) if workers > 1 else (unit.summary for unit in units)
    for done, (unit, summary) in enumerate(zip(units, summaries, strict=True)):
        unit.summary = summary
        if done % _BATCH == 0:
            progress(done, len(units))


def _cores() -> int:
    """Only where forking is both cheap and safe, which rules out macOS and Windows."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def _from_workers(units: Sequence[Unit], workers: int) -> Iterator[Summary]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    done = 0
    try:
        fork = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(workers, fork, initializer=_start_worker, initargs=(units,))
        try:
            for batch in pool.map(_summaries, range(0, len(units), _BATCH)):
                done += len(batch)
                yield from batch
        finally:
            pool.shutdown(cancel_futures=True)
    except (OSError, NotImplementedError, BrokenExecutor):  # a sandbox that allows no workers
        yield from (unit.summary for unit in units[done:])


def _start_worker(units: Sequence[Unit]) -> None:
    import signal

    global _inherited
    _inherited = units
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _summaries(start: int) -> list[Summary]:
    return [unit.summary for unit in _inherited[start : start + _BATCH]]
