"""Parses many units at once, on several processes where that pays."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence

from tgdag.discovery.unit import Summary, Unit

_UNITS_PER_PROCESS = 400
_BATCH = 125

_Parsed = tuple[Summary, bool]

_inherited: Sequence[Unit] = ()
"""In a worker, the units of the process that forked it."""


def parse_units(
    units: Sequence[Unit], progress: Callable[[int, int], None], *, for_run: bool = False
) -> None:
    """Give every unit its `summary`, and `for_run` its `ordinary`.

    The result is the same however many processes are used.
    """
    workers = min(_cores(), len(units) // _UNITS_PER_PROCESS)
    results = _from_workers(units, workers, for_run) if workers > 1 else _parsed(units, for_run)
    for done, (unit, (summary, ordinary)) in enumerate(zip(units, results, strict=True)):
        unit.summary = summary
        if for_run:
            unit.ordinary = ordinary
        if done % _BATCH == 0:
            progress(done, len(units))


def _parsed(units: Sequence[Unit], for_run: bool) -> Iterator[_Parsed]:
    return ((unit.summary, for_run and unit.ordinary) for unit in units)


def _cores() -> int:
    """Only where forking is both cheap and safe, which rules out macOS and Windows."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


def _from_workers(units: Sequence[Unit], workers: int, for_run: bool) -> Iterator[_Parsed]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from functools import partial

    done = 0
    try:
        fork = multiprocessing.get_context("fork")
        pool = ProcessPoolExecutor(workers, fork, initializer=_start_worker, initargs=(units,))
        try:
            for batch in pool.map(partial(_batch, for_run), range(0, len(units), _BATCH)):
                done += len(batch)
                yield from batch
        finally:
            pool.shutdown(cancel_futures=True)
    except (OSError, NotImplementedError, BrokenExecutor):  # a sandbox that allows no workers
        yield from _parsed(units[done:], for_run)


def _start_worker(units: Sequence[Unit]) -> None:
    import signal

    global _inherited
    _inherited = units
    gc.freeze()  # or collecting would copy every page that is shared with the parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _batch(for_run: bool, start: int) -> list[_Parsed]:
    units = _inherited[start : start + _BATCH]
    results = list(_parsed(units, for_run))
    # Memory that is used again is much cheaper than fresh pages.
    for unit in units:
        unit.release_memory()
    gc.collect()
    gc.freeze()
    return results
