"""Every command on the two worst shapes of graph: python -m benchmarks.shapes

A chain 10,000 deep, and one unit with 5,000 dependents. Each is also run at a quarter of its size:
a quadratic step would take sixteen times as long on the whole. Exits 1 above eight times.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measure import TGDAG, measure

SHAPES: dict[str, tuple[int, Callable[[int], int]]] = {
    "chain": (10_000, lambda unit: unit - 1),
    "hub": (5_000, lambda unit: 0),
}
COMMANDS = (
    "list -T --dag",
    "find --as destroy --filter ...u0",
    "show u0",
    "why LAST u0",
    "graph --reduce --format html",
    "graph --format svg",
    "simulate --parallelism 8",
    "tune",
    "check run.json",
    "lint --notes",
    "affected --files u0/main.tf --dependents",
    "ci gitlab",
    "plans plans",
)
MOST_GROWTH = 8


def write_shape(top: Path, units: int, dependency_of: Callable[[int], int]) -> None:
    report = []
    for unit in range(units):
        (top / f"u{unit}").mkdir(parents=True)
        (top / "plans" / f"u{unit}").mkdir(parents=True)
        edge = f'dependencies {{\n  paths = ["../u{dependency_of(unit)}"]\n}}\n' if unit else ""
        (top / f"u{unit}" / "terragrunt.hcl").write_text(edge)
        (top / f"u{unit}" / "main.tf").write_text('resource "terraform_data" "this" {}\n')
        plan = {"format_version": "1.2", "planned_values": {}, "errored": False}
        (top / "plans" / f"u{unit}" / "tfplan.json").write_text(json.dumps(plan))
        start, end = (f"2026-01-01T00:00:00.{2 * unit + side:06}Z" for side in (0, 1))
        report.append({"Name": f"u{unit}", "Started": start, "Ended": end, "Result": "succeeded"})
    (top / "run.json").write_text(json.dumps(report))
    subprocess.run(["git", "init", "-q", top], check=True)


def main() -> int:
    worst = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for shape, (units, dependency_of) in SHAPES.items():
            tops = {size: Path(scratch, f"{shape}{size}") for size in (units // 4, units)}
            for size, top in tops.items():
                write_shape(top, size, dependency_of)
            for command in COMMANDS:
                quarter, whole = (
                    measure([*TGDAG, *command.replace("LAST", f"u{size - 1}").split()], top).seconds
                    for size, top in tops.items()
                )
                worst = max(worst, whole / quarter)
                print(f"{shape:6} {command:42} {whole:5.1f} s  {whole / quarter:4.1f}x", flush=True)
    return 0 if worst <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
