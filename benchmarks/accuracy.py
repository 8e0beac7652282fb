"""How well real everyday applies are predicted: python -m benchmarks.accuracy [DIR [FIRST_SEED]]

The applies are those of `benchmarks.everyday_applies`. They are made in DIR unless they are there
already, which takes about ten minutes and needs terragrunt and tofu on PATH. Each is predicted from
the records of those before it, once there are four, and held against its log's first and last line.
Exits 1 if a goal is missed.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median, quantiles
from typing import NamedTuple

import tgdag
from benchmarks.everyday_applies import parallelism_of, run_all
from tests.watching.player import Player

FEWEST_RECORDS = 4
MOST_ERROR, HELD = 0.1, (0.7, 0.9)


class Blind:
    wants_lines = False

    def __getattr__(self, name: str) -> object:
        return lambda *_: None


class Trial(NamedTuple):
    way: str
    error: float
    """As a share of the real total."""
    held: bool | None = None


def trials_of(folder: Path) -> Iterator[Trial]:
    slots = parallelism_of(int(folder.name.removeprefix("tree-")))
    flags = f" --parallelism {slots}" * bool(slots)
    graph = tgdag.load(folder / "live", command_line=f"terragrunt run --all{flags} -- apply")
    with tempfile.TemporaryDirectory() as records:
        for number, log in enumerate(sorted(folder.glob("*.log"))):
            if number >= FEWEST_RECORDS:
                player = Player(graph, Blind(), log, records)
                began = player.records[0].time
                real = max(record.time for record in player.records if record.unit) - began
                for way, plans in (("plans", log.with_suffix(".plans")), ("history", None)):
                    said = tgdag.simulate(graph, durations=records, plans=plans)
                    low, high = said.range
                    yield Trial(way, said.makespan / real - 1, low <= real <= high)
                yield Trial("watch", player.status_at(began + real / 2).left / real - 0.5)
            tgdag.check(graph, log, record=records)


def main(top: Path, first_seed: int = 0) -> int:
    if not any(top.glob("tree-*")):
        run_all(top, first_seed)
    trials = [trial for folder in sorted(top.glob("tree-*")) for trial in trials_of(folder)]
    errors, held = {}, {}
    print(f"{'':8} applies  median error  90th percentile    bias  range holds")
    for way in ("plans", "history", "watch"):
        own = [trial for trial in trials if trial.way == way]
        sizes, bias = [abs(trial.error) for trial in own], median(trial.error for trial in own)
        errors[way], held[way] = median(sizes), mean(bool(trial.held) for trial in own)
        row = f"{way:8} {len(own):7} {errors[way]:13.1%} {quantiles(sizes, n=10)[-1]:16.1%}"
        print(f"{row} {bias:+7.1%}" + f" {held[way]:12.0%}" * (way != "watch"))
    loads = [float(x) for file in top.glob("*/load.txt") for x in file.read_text().split()]
    print(f"load during the applies: median {median(loads):.1f}, at most {max(loads):.1f}")
    good = max(errors["plans"], errors["watch"]) <= MOST_ERROR
    return 0 if good and HELD[0] <= held["history"] <= HELD[1] else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else scratch), *map(int, sys.argv[2:])))
