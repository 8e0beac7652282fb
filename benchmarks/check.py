"""Time `tgdag check` on large logs: python -m benchmarks.check [MEGABYTES]

The log is the coloured apply of `tests/cases/logs`, whose lines are stretched over a chain of
units until the file has the size asked for (1,000 by default). Exits 1 if a target is missed.
"""

from __future__ import annotations

import json
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import TGDAG, measure
from tgdag.runlog.clock import time_of_day

CAPTURE = Path(__file__).parents[1] / "tests/cases/logs/runs/basic-apply-color-terraform/run.log"
UNITS = 1_000
LEAST_SPEED, MOST_MEGABYTES, MOST_SECONDS_TO_REFUSE = 20, 150, 5
TIME = re.compile(r"\d\d:\d\d:\d\d\.\d{3}")


def write_tree(top: Path) -> list[str]:
    units = [f"env/unit-{number:04}" for number in range(UNITS)]
    for before, unit in zip([None, *units], units, strict=False):
        (top / unit).mkdir(parents=True)
        edge = f'dependencies {{\n  paths = ["../../{before}"]\n}}\n' if before else ""
        (top / unit / "terragrunt.hcl").write_text(edge)
    return units


def write_log(file: Path, units: list[str], size: int) -> None:
    """Each unit plans many resources, then applies them, in the capture's own lines."""
    own = [line for line in CAPTURE.read_text().splitlines(True) if "STDOUT" in line]
    own = [TIME.sub("@time@", line) for line in own if "[vpc]" in line]
    planned, applied = (
        next(index for index, line in enumerate(own) if phrase in line)
        for phrase in ("Plan:", "Apply complete!")
    )
    plan, apply = "".join(own[4:planned]), "".join(own[planned + 1 : applied])
    repeats = size // len(units) // len(plan + apply) + 1
    pieces = ["".join(own[:4]), *[plan] * repeats, own[planned], *[apply] * repeats, own[applied]]
    with open(file, "w") as log:
        for number, unit in enumerate(units):
            for step, piece in enumerate(pieces):
                time = time_of_day((number + step / len(pieces)) * 20, 0.001)
                log.write(piece.replace("@time@", time).replace("[vpc]", f"[{unit}]"))


def main() -> int:
    size = int(sys.argv[1]) * 10**6 if len(sys.argv) > 1 else 10**9
    with tempfile.TemporaryDirectory() as folder:
        top, log = Path(folder, "live"), Path(folder, "run.log")
        write_log(log, write_tree(top), size)
        megabytes = log.stat().st_size / 10**6
        read = measure([*TGDAG, "check", log, "--format", "json"], top)
        (run,) = json.loads(read.stdout)["runs"]
        assert (run["verdict"], run["edges_checked"]) == ("ok", UNITS - 1)
        with open(log, "w") as file:
            file.writelines("x" * 10**6 for _ in range(size // 10**6))
        refusal = measure([*TGDAG, "check", log], top, exits=[2])
    speed = megabytes / read.cpu_seconds
    print(
        f"{megabytes:,.0f} MB coloured log: {read.seconds:.1f} s wall, {read.cpu_seconds:.1f} s CPU"
    )
    print(f"  {speed:.1f} MB per CPU second, peak memory {read.megabytes:.0f} MB")
    print(f"no line break: refused in {refusal.seconds:.1f} s, {refusal.megabytes:.0f} MB")
    fits = max(read.megabytes, refusal.megabytes) < MOST_MEGABYTES
    return not (speed >= LEAST_SPEED and fits and refusal.seconds < MOST_SECONDS_TO_REFUSE)


if __name__ == "__main__":
    sys.exit(main())
