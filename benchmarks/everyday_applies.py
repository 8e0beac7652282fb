"""Real everyday applies to predict: python -m benchmarks.everyday_applies DIR [FIRST_SEED]

Each seeded tree is applied once with Terragrunt and OpenTofu. Then, again and again, one to three
units change one or two resources, and the tree is planned and applied. A resource sleeps for its
own usual time, 2 to 48 seconds, times a log-normal factor of 10% that is drawn for each run. One
edge in five passes on an id, so that a change there makes its dependent's plan stale.

DIR/tree-N has `live`, and for each apply `NN.log` and `NN.plans`. `benchmarks.accuracy` reads them.
"""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TREES, APPLIES = 4, 16
PARALLELISMS = (2, 4, None, 3)
NOISE = 0.1
SCALE = 4
"""Operations must outweigh fixed costs, as on a cloud, or a busy machine decides the total."""
ROOT = """\
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_parent_terragrunt_dir()}/.state/${path_relative_to_include()}" }
}
"""
MODULE = """\
variable "revisions" { type = map(number) }
variable "times" { type = string }
variable "upstream" { default = "" }
output "id" { value = terraform_data.r0.id }
output "name" { value = "steady" }
"""
RESOURCE = """
resource "terraform_data" "{name}" {{
  count            = {count}
  triggers_replace = [var.revisions.{name}{upstream}]
  depends_on       = [{after}]
  provisioner "local-exec" {{ command = "sleep $(cat ${{var.times}}/{name}-${{count.index}})" }}
}}
"""
DEPENDENCY = """
dependency "{name}" {{
  config_path  = "../{name}"
  mock_outputs = {{ id = "mock", name = "mock" }}
}}
"""
UNIT = """\
include "root" {{ path = find_in_parent_folders("root.hcl") }}
{dependencies}
inputs = {{
  revisions = jsondecode(file("revisions.json"))
  times     = "${{get_terragrunt_dir()}}/../.times/${{basename(get_terragrunt_dir())}}"
  upstream  = {upstream}
}}
"""


def parallelism_of(seed: int) -> int | None:
    return PARALLELISMS[seed % len(PARALLELISMS)]


def write_tree(live: Path, chance: random.Random) -> dict[tuple[str, str], float]:
    """Gives the usual seconds of each instance, by unit."""
    names = [f"unit{number:02}" for number in range(chance.randint(7, 12))]
    usual = {}
    for index, unit in enumerate(names):
        (folder := live / unit).mkdir(parents=True)
        targets = chance.sample(names[:index], min(index, chance.choice((0, 1, 1, 2))))
        output = "id" if chance.random() < 0.2 else "name"
        dependencies = "".join(DEPENDENCY.format(name=target) for target in targets)
        upstream = f"dependency.{targets[0]}.outputs.{output}" if targets else '""'
        unit_text = UNIT.format(dependencies=dependencies, upstream=upstream)
        (folder / "terragrunt.hcl").write_text(unit_text)
        module, blocks = MODULE.replace("r0.id", "r0[0].id"), chance.randint(2, 5)
        for block in range(blocks):
            count, seconds = chance.choice((1, 1, 1, 3)), chance.lognormvariate(1, 0.8)
            after = f"terraform_data.r{chance.randrange(block)}" if block else ""
            module += RESOURCE.format(
                name=f"r{block}",
                count=count,
                upstream=", var.upstream" * (block == blocks - 1),
                after=after if chance.random() < 0.6 else "",
            )
            usual |= {
                (unit, f"r{block}-{n}"): SCALE * min(max(seconds, 0.5), 12) for n in range(count)
            }
        (folder / "main.tf").write_text(module)
        (folder / "revisions.json").write_text(json.dumps({f"r{n}": 0 for n in range(blocks)}))
    (live / "root.hcl").write_text(ROOT)
    return usual


def change(live: Path, chance: random.Random) -> None:
    for file in chance.sample(sorted(live.glob("*/revisions.json")), chance.choice((1, 2, 2, 3))):
        revisions = json.loads(file.read_text())
        for name in chance.sample(sorted(revisions), chance.choice((1, 1, 2))):
            revisions[name] += 1
        file.write_text(json.dumps(revisions))


def run_series(folder: Path, seed: int) -> None:
    chance, live, slots = random.Random(seed), folder / "live", parallelism_of(seed)
    usual = write_tree(live, chance)

    def terragrunt(log: Path, *words: str) -> None:
        command = ["terragrunt", "run", "--all", "--non-interactive", "--no-color"]
        command += [f"--parallelism={slots}"] if slots else []
        with log.open("wb") as file:
            subprocess.run([*command, *words], cwd=live, stdout=file, stderr=file, check=True)

    for number in range(APPLIES + 1):
        for (unit, instance), seconds in usual.items():
            (times := live / ".times" / unit).mkdir(parents=True, exist_ok=True)
            (times / instance).write_text(f"{seconds * chance.lognormvariate(0, NOISE):.2f}")
        if number:
            change(live, chance)
            plans = f"--json-out-dir={folder / f'{number:02}.plans'}"
            terragrunt(folder / "plan.txt", plans, "--", "plan")
        terragrunt(folder / f"{number:02}.log", "--", "apply")
        with (folder / "load.txt").open("a") as file:
            print(os.getloadavg()[0], file=file)


def run_all(top: Path, first_seed: int = 0) -> None:
    """The trees run side by side, since they mostly sleep."""
    seeds = range(first_seed, first_seed + TREES)
    with ThreadPoolExecutor(TREES) as pool:
        list(pool.map(lambda seed: run_series(top.resolve() / f"tree-{seed}", seed), seeds))


if __name__ == "__main__":
    run_all(Path(sys.argv[1]), *map(int, sys.argv[2:]))
