"""Time `tgdag check` on the logs of many CI jobs, each judged apart: python -m benchmarks.jobs

The tree has a unit for each job, so both grow tenfold. Exits 1 if the time grows much more.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import TGDAG, measure
from tests.runlog.logs import header, log_of
from tests.support import units, write_files

SIZES, MOST = (100, 1_000, 10_000), 11


def seconds(jobs: int) -> float:
    names = [f"env/u{number:05}" for number in range(jobs)]
    files = units({name: names[max(n - 2, 0) : n] for n, name in enumerate(names)})
    for n, name in enumerate(names):
        files[f"logs/{n}.log"] = header(name, at=n) + log_of({name: (n + 0.1, n + 0.9)})
    with tempfile.TemporaryDirectory() as top:
        write_files(top, files)
        runs = (measure([*TGDAG, "check", "logs"], Path(top), exits=[3]) for _ in range(3))
        return min(run.cpu_seconds for run in runs)


def main() -> int:
    times = [seconds(jobs) for jobs in SIZES]
    print(", ".join(f"{n:,} logs {time:.2f} s" for n, time in zip(SIZES, times, strict=True)))
    return 0 if max(times[1] / times[0], times[2] / times[1]) <= MOST else 1


if __name__ == "__main__":
    sys.exit(main())
