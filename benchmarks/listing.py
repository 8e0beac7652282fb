"""Time `find --dag --dependencies --json` beside Terragrunt's: python -m benchmarks.listing

Whole processes, interleaved, on generated trees, and it checks that the answers are equal.
Exits 1 if a goal is missed. A tree of 100,000 units is timed for tgdag alone.
"""

from __future__ import annotations

import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.make_tree import write_tree
from benchmarks.measure import TGDAG, Measured, measure

FIND = ("find", "--dag", "--dependencies", "--json")
SAMPLE = Path(__file__).parent.parent / "sample-live"
# Units, the least ratio, and the number of rounds.
GOALS = ((300, 5, 9), (1_000, 10, 7), (10_000, 30, 3))
SAMPLE_GOAL = 2
MOST_MEGABYTES, MOST_GROWTH = 300, 12


def interleaved(rounds: int, cwd: Path, *commands: tuple[str, ...]) -> list[list[Measured]]:
    rows = [[measure(command, cwd) for command in commands] for _ in range(rounds)]
    return [list(column) for column in zip(*rows, strict=True)]


def median(runs: list[Measured]) -> float:
    return statistics.median(run.seconds for run in runs)


def answer(run: Measured) -> list[tuple[str, list[str]]]:
    return [(unit["path"], sorted(unit.get("dependencies", []))) for unit in json.loads(run.stdout)]


def race(label: str, top: Path, rounds: int, goal: float) -> bool:
    ours, theirs = interleaved(rounds, top, (*TGDAG, *FIND), ("terragrunt", *FIND))
    if answer(ours[0]) != answer(theirs[0]):
        sys.exit(f"the answers differ on {label}")
    ratio, peak = median(theirs) / median(ours), max(run.megabytes for run in ours)
    print(
        f"{label:>14}  terragrunt {median(theirs):6.2f} s  tgdag {median(ours):5.2f} s  "
        f"{ratio:5.1f}x (goal {goal})  {peak:4.0f} MB",
        flush=True,
    )
    return ratio >= goal and peak <= MOST_MEGABYTES


def growth(large: Path, huge: Path) -> bool:
    write_tree(100_000, huge)
    commands = [(*TGDAG, *FIND, f"--working-dir={top}") for top in (large, huge)]
    less, more = map(median, interleaved(3, large, *commands))
    print(f"100,000 units {more:.1f} s: {more / less:.1f} times 10,000 (goal {MOST_GROWTH})")
    return more / less <= MOST_GROWTH


def main() -> int:
    if not shutil.which("terragrunt"):
        sys.exit("this benchmark needs terragrunt on PATH")
    os.environ |= {"CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
    met = [race("sample-live", SAMPLE, 21, SAMPLE_GOAL)]
    os.environ["TG_NON_INTERACTIVE"] = "true"
    met.append(race("a TG_ variable", SAMPLE, 21, SAMPLE_GOAL))
    with tempfile.TemporaryDirectory() as scratch:
        for units, goal, rounds in GOALS:
            write_tree(units, top := Path(scratch, str(units)))
            met.append(race(f"{units:,} units", top, rounds, goal))
        met.append(growth(Path(scratch, "10000"), Path(scratch, "huge")))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
