"""How well `simulate` predicts real runs: python -m benchmarks.accuracy [TREES]

For each seeded tree, real Terragrunt runs at parallelism 3, with a stand-in for OpenTofu that
sleeps. tgdag learns the durations from that run and predicts real runs at 2 and 6. The stand-in
also spends time in `init` and `output`, which logs and reports leave out in part.
Ten trees take about ten minutes. Needs terragrunt on PATH and an otherwise idle machine.
"""

from __future__ import annotations

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

LEARN_AT, PREDICT_AT = 3, (2, 6)
STAND_IN = """#!/bin/sh
case "$1" in
  *version) echo "OpenTofu v1.11.5" ;;
  init) echo "Initializing the backend..."; sleep 0.1; mkdir -p .terraform/providers ;;
  output) sleep 0.15; echo '{"id": {"sensitive": false, "type": "string", "value": "x"}}' ;;
  *)
    echo "terraform_data.this: Creating..."
    sleep "$(cat seconds)"
    echo "Apply complete! Resources: 1 added, 0 changed, 0 destroyed." ;;
esac
"""
SOURCES = {
    "report": "learn.json",
    "default log": "learn.log",
    "debug log": "debug.log",
    "report, uncorrected": "uncorrected.json",
}


def write_tree(top: Path, seed: int) -> int:
    chance = random.Random(seed)
    names = [f"unit-{number:02}" for number in range(chance.randint(15, 40))]
    chance.shuffle(names)
    for index, name in enumerate(names):
        targets = chance.sample(names[:index], min(index, chance.choice((0, 1, 1, 2, 3))))
        blocks = (f'dependency "{each}" {{\n  config_path = "../{each}"\n}}\n' for each in targets)
        (top / name).mkdir(parents=True)
        (top / name / "terragrunt.hcl").write_text("".join(blocks))
        (top / name / "main.tf").write_text('resource "terraform_data" "this" {}\n')
        (top / name / "seconds").write_text(f"{chance.uniform(0.1, 0.9):.2f}")
    return len(names)


def run_terragrunt(folder: Path, name: str, parallelism: int, *flags: str) -> float:
    """Run from a cold cache, as CI does, into NAME.log and NAME.json. Returns the wall time."""
    for cache in folder.glob("live/*/.terragrunt-cache"):
        shutil.rmtree(cache)
    command = ["terragrunt", "run", "--all", "--non-interactive", f"--parallelism={parallelism}"]
    command += [f"--tf-path={folder / 'tofu'}", f"--report-file={folder / name}.json", *flags]
    began = time.monotonic()
    with (folder / f"{name}.log").open("wb") as log:
        subprocess.run(
            [*command, "--", "apply"], cwd=folder / "live", stdout=log, stderr=log, check=True
        )
    return time.monotonic() - began


def report_spans(report: Path) -> dict[str, tuple[float, float]]:
    def moment(text: str) -> float:
        return datetime.fromisoformat(text).timestamp()

    rows = json.loads(report.read_text())
    return {row["Name"]: (moment(row["Started"]), moment(row["Ended"])) for row in rows}


def predict(folder: Path, file: str, parallelism: int) -> float:
    command = [sys.executable, "-m", "tgdag", "simulate", "--format=json"]
    command += [f"--parallelism={parallelism}", f"--durations={folder / file}"]
    output = subprocess.run(command, cwd=folder / "live", stdout=subprocess.PIPE, check=True).stdout
    return float(json.loads(output)["makespan"])


def measure(folder: Path, seed: int) -> list[tuple[str, float, float]]:
    """(source, error against the run itself, error against the whole process) per prediction."""
    units = write_tree(folder / "live", seed)
    (folder / "tofu").write_text(STAND_IN)
    (folder / "tofu").chmod(0o755)
    run_terragrunt(folder, "learn", LEARN_AT)
    run_terragrunt(folder, "debug", LEARN_AT, "--log-level=debug")
    seen = {unit: end - start for unit, (start, end) in report_spans(folder / "learn.json").items()}
    (folder / "uncorrected.json").write_text(json.dumps(seen))
    errors = []
    for parallelism in PREDICT_AT:
        wall = run_terragrunt(folder, "real", parallelism)
        starts, ends = zip(*report_spans(folder / "real.json").values(), strict=True)
        real = max(ends) - min(starts)
        totals = {source: predict(folder, file, parallelism) for source, file in SOURCES.items()}
        errors += [(source, total / real - 1, total / wall - 1) for source, total in totals.items()]
        shown = " ".join(f"{total:5.1f}" for total in totals.values())
        print(f"tree {seed}, {units} units, at {parallelism}: {real:5.1f} s; predicted {shown}")
    return errors


def main(trees: int) -> None:
    errors = []
    for seed in range(trees):
        with tempfile.TemporaryDirectory() as folder:
            errors += measure(Path(folder).resolve(), seed)
    print(f"\nError in total time, {trees * len(PREDICT_AT)} predictions each")
    print(f"{'durations from':20} {'median':>7} {'worst':>7} {'bias':>7}  median, with start-up")
    for source in SOURCES:
        run = [error for name, error, _ in errors if name == source]
        whole = [error for name, _, error in errors if name == source]
        figures = f"{median(map(abs, run)):7.1%} {max(map(abs, run)):7.1%} {median(run):+7.1%}"
        print(f"{source:20} {figures}  {median(map(abs, whole)):.1%}")
    print(f"load average over the last 5 minutes: {os.getloadavg()[1]:.1f}, {os.cpu_count()} cores")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
