"""Time `tgdag plans` over a tree with a 200 kB plan per unit: python -m benchmarks.plans [UNITS]

Every unit passes its dependencies' outputs on as inputs and has mocks for them, and one plan in
ten changes an output, so the checks for mocks and stale inputs do their full work.
"""

from __future__ import annotations

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.make_tree import write_tree
from benchmarks.measure import TGDAG, Measured, measure

RESOURCES, RUNS = 100, 3
MOST_SECONDS, MOST_MEGABYTES = 5, 200


def resource(serial: int, index: int) -> dict[str, Any]:
    """What is common to a resource's entries in the plan, and its values."""
    values = {f"setting_{n}": f"value-{serial}-{index}-{n}" for n in range(8)}
    values |= {"id": f"i-{serial:08x}{index:09x}", "arn": f"arn:aws:ec2:eu-west-1:1:node/{index}"}
    return {
        "address": f"aws_instance.node[{index}]",
        "mode": "managed",
        "type": "aws_instance",
        "name": "node",
        "index": index,
        "provider_name": "registry.opentofu.org/hashicorp/aws",
        "values": values | {"ports": [80, 443], "tags": {"Name": f"node-{index}"}, "public": False},
    }


def resource_change(entry: dict[str, Any]) -> dict[str, Any]:
    actions = {0: ["delete", "create"], 1: ["update"], 2: ["update"]}.get(entry["index"], ["no-op"])
    change = {"actions": actions, "before": entry["values"], "after": entry["values"]}
    change |= {"after_unknown": {}, "before_sensitive": {}, "after_sensitive": {}}
    return {key: value for key, value in entry.items() if key != "values"} | {"change": change}


def plan(serial: int, inputs: list[str]) -> str:
    resources = [resource(serial, index) for index in range(RESOURCES)]
    module = {"root_module": {"resources": resources}}
    output = {"actions": ["no-op"], "before": "real-id", "after": "real-id"}
    if serial % 10 == 0:
        output |= {"actions": ["update"], "after": "next-id"}
    document = {
        "format_version": "1.2",
        "variables": {name: {"value": "real-id"} for name in inputs},
        "planned_values": module,
        "resource_changes": list(map(resource_change, resources)),
        "output_changes": {"id": output},
        "prior_state": {"format_version": "1.0", "values": module},
        "errored": False,
    }
    return json.dumps(document, separators=(",", ":"))


def write_run(units: int, live: Path, plans: Path) -> None:
    write_tree(units, live)
    for serial, file in enumerate(sorted(live.rglob("terragrunt.hcl"))):
        text = file.read_text()
        labels = re.findall(r'dependency "(\w+)"', text)
        passed = "".join(f"\n  {label} = dependency.{label}.outputs.id" for label in labels)
        file.write_text(text.replace("inputs = {", "inputs = {" + passed))
        folder = plans / file.parent.relative_to(live)
        folder.mkdir(parents=True)
        (folder / "tfplan.json").write_text(plan(serial, labels))


def timed(live: Path, plans: Path, units: int) -> Measured:
    """One run, whose answer is checked."""
    run = measure([*TGDAG, "plans", plans, "--format", "json"], live)
    answer = json.loads(run.stdout)
    rules = {finding["rule"] for finding in answer["findings"]}
    if answer["totals"]["replace"] != units or rules != {"stale-input"}:
        sys.exit(f"wrong answer: {answer['totals']}, {rules}")
    return run


def main(units: int) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        live, plans = Path(scratch, "live"), Path(scratch, "json")
        write_run(units, live, plans)
        size = sum(file.stat().st_size for file in plans.rglob("tfplan.json")) / units
        seconds, cpu, megabytes, _ = min(timed(live, plans, units) for _ in range(RUNS))
    print(f"{units:,} plans of {size / 1000:.0f} kB, best of {RUNS}:")
    print(f"{seconds:.2f} s ({cpu:.2f} s of CPU), {megabytes:.0f} MB")
    print(f"target for 1,000: {MOST_SECONDS} s, {MOST_MEGABYTES} MB")
    return int(units == 1000 and (seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
