"""Times `simulate` on 10,000 units and `tune` on 1,000: python -m benchmarks.schedule

Whole processes, interleaved, the best of three. `list --dag` stands for loading the tree.
"""

from __future__ import annotations

import json
import random
import tempfile
from pathlib import Path

from benchmarks.make_tree import write_tree
from benchmarks.measure import TGDAG, measure

ROUNDS = 3


def write_input(top: Path, units: int) -> list[str]:
    """Returns the options that name the tree and seeded durations for it."""
    write_tree(units, top)
    chance = random.Random(units)
    paths = sorted(file.parent.relative_to(top).as_posix() for file in top.rglob("terragrunt.hcl"))
    durations = top.with_suffix(".json")
    durations.write_text(json.dumps({path: chance.lognormvariate(3.5, 1) for path in paths}))
    return [f"--working-dir={top}", f"--durations={durations}"]


def timed(arguments: list[str]) -> tuple[float, float]:
    """Wall and CPU seconds."""
    run = measure([*TGDAG, *arguments], Path.cwd())
    return run.seconds, run.cpu_seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        large, small = (write_input(Path(folder, str(units)), units) for units in (10_000, 1_000))
        commands = {
            "list --dag, 10,000 units": ["list", "--dag", large[0]],
            "simulate, 10,000 units": ["simulate", "--parallelism=16", *large],
            "tune, 1,000 units": ["tune", *small],
        }
        rounds = [list(map(timed, commands.values())) for _ in range(ROUNDS)]
    best = [tuple(map(min, zip(*times, strict=True))) for times in zip(*rounds, strict=True)]
    added = tuple(total - loading for loading, total in zip(*best[:2], strict=True))
    for name, (wall, cpu) in [*zip(commands, best, strict=True), ("simulate adds", added)]:
        print(f"{name:26} {wall:5.2f} s wall {cpu:5.2f} s CPU")


if __name__ == "__main__":
    main()
