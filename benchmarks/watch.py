"""How well `watch` predicts the end, and what it costs: python -m benchmarks.watch [TREES]

The trees and the stand-in for OpenTofu are those of `benchmarks.accuracy`. One real run is
recorded. Each unit's time is then varied by a log-normal 20%, and the log of a second real run is
fed to `watch` up to half of its time. The cost is measured on a terminal, for a run of 1,000 units
that a script prints in a minute. Exits 1 if a goal is missed.
"""

from __future__ import annotations

import os
import random
import sys
import tempfile
from pathlib import Path
from statistics import median

import tgdag
from benchmarks.accuracy import LEARN_AT, STAND_IN, run_terragrunt, write_tree
from tests.support import units, write_files
from tests.watching.player import Player
from tests.watching.terminal import Terminal

MOST_ERROR, MOST_CPU, MOST_GROWTH = 0.05, 0.05, 1.1
UNITS, AT_ONCE, SECONDS = 1_000, 20, 60
PRINTER = f"""
import sys, time
def say(unit, text, level="STDOUT"):
    now = time.time()
    clock = time.strftime("%H:%M:%S", time.localtime(now))
    print(f"{{clock}}.{{int(now % 1 * 1000):03}} {{level:6}} {{unit}}{{text}}")
names = [f"u{{n:04}}" for n in range({UNITS})]
say("", "\\n".join(f"- Unit {{name}}" for name in names), "INFO")
for step in range({UNITS + AT_ONCE}):
    if step >= {AT_ONCE}:
        say(f"[{{names[step - {AT_ONCE}]}}] tofu: ", "Apply complete! Resources: 1 added")
    for name in names[step : step + 1]:
        for line in range(int(sys.argv[1])):
            say(f"[{{name}}] tofu: ", f"      + attribute_{{line}} = (known after apply)")
        say(f"[{{name}}] tofu: ", "aws_instance.this: Creating...")
    sys.stdout.flush()
    time.sleep({SECONDS / UNITS})
"""


class Blind:
    wants_lines = False

    def __getattr__(self, name: str) -> object:
        return lambda *_: None


def error_at_half_time(folder: Path, seed: int) -> float:
    write_tree(live := folder / "live", seed)
    (folder / "tofu").write_text(STAND_IN)
    (folder / "tofu").chmod(0o755)
    run_terragrunt(folder, "learn", LEARN_AT)
    tgdag.check(tgdag.load(live), folder / "learn.log", record=folder / "records")
    chance = random.Random(seed)
    for file in sorted(live.glob("*/seconds")):
        file.write_text(f"{float(file.read_text()) * chance.lognormvariate(0, 0.2):.3f}")
    parallelism = (2, 3, 6)[seed % 3]
    run_terragrunt(folder, "real", parallelism)

    graph = tgdag.load(live, command_line=f"terragrunt apply --all --parallelism {parallelism}")
    player = Player(graph, Blind(), folder / "real.log", str(folder / "records"))
    began = player.records[0].time
    ended = max(record.time for record in player.records if record.unit)
    half = (began + ended) / 2
    error = (half + player.status_at(half).left - ended) / (ended - began)
    print(f"tree {seed} at {parallelism}: {ended - began:4.1f} s, error {error:+.1%}", flush=True)
    return abs(error)


def cost(lines: int) -> tuple[float, float, float]:
    """The share of a core, start-up and summary included; the peak in MB; the log's size in MB."""
    names = [f"u{n:04}" for n in range(UNITS)]
    needs = {
        name: names[max(n - 3 * AT_ONCE, 0) : max(n - 3 * AT_ONCE + 2, 0)]
        for n, name in enumerate(names)
    }
    with tempfile.TemporaryDirectory() as top:
        write_files(top, units(needs))
        flags = (
            f"--working-dir={top}",
            f"--log={top}/log",
            "--no-record",
            "--default-duration=1.2",
        )
        flags += ("--as=apply", f"--parallelism={AT_ONCE}")
        with Terminal("watch", *flags, "--", sys.executable, "-c", PRINTER, lines) as terminal:
            own, peak = Path(f"/proc/{terminal.process.pid}"), 0
            while (
                os.waitid(os.P_PID, terminal.process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
                is None
            ):
                terminal.read()
                status = (own / "status").read_text()
                peak = int(status.split("VmHWM:")[1].split()[0]) if "VmHWM" in status else peak
            ticks = sum(map(int, (own / "stat").read_text().split()[13:15]))
            if terminal.end() or f"Run succeeded: {UNITS:,} units" not in terminal.text:
                sys.exit(terminal.text[-2000:])
        size = os.path.getsize(f"{top}/log")
    return ticks / os.sysconf("SC_CLK_TCK") / SECONDS, peak / 1024, size / 1e6


def main(trees: int) -> int:
    errors = []
    for seed in range(trees):
        with tempfile.TemporaryDirectory() as folder:
            errors.append(error_at_half_time(Path(folder).resolve(), seed))
    if errors:
        print(f"error at half time: median {median(errors):.1%}, worst {max(errors):.1%}")
    (share, small, _), (_, large, _) = costs = cost(50), cost(1_000)
    for each in costs:
        print("{:.1%} of a core, {:.0f} MB, for a log of {:.0f} MB".format(*each))
    good = median(errors or [0]) <= MOST_ERROR and share <= MOST_CPU
    return 0 if good and large <= small * MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 48))
