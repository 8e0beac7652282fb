"""`affected` beside `terragrunt render --json`: python -m tests.differential.renders FIRST END

Each seed gives a tree and some edits. Whatever renders differently after one, or has a different
module, must be listed, with and without `--effective`.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

import tgdag
from tests.changes.repository import Repo
from tests.differential import binaries, edits, files
from tests.differential.model import LIVE
from tests.support import run_tool, write_files

EDITS = 10
_CALLS = re.compile(r'source = "(\.\./\w+)"').findall


class Verdict(NamedTuple):
    changed: list[str]
    """The files."""
    differing: set[str]
    listed: set[str]
    effective: set[str]

    @property
    def missed(self):
        return self.differing - (self.listed & self.effective)


def verdicts(seed, count=EDITS):
    """Terragrunt gets a variable that tgdag is not told of."""
    random, base = Random(f"edits {seed}"), edits.tree(seed)
    variables = {"X_STAGE": random.choice(("dev", "prod"))}
    before = _rendered(base, variables)
    for _ in range(count):
        tree = edits.edited(base, random)
        old, new = files.texts(base), files.texts(tree)
        change = {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}
        after = _rendered(tree, variables)
        differing = {unit for unit in after if after[unit] != before[unit]}
        with tempfile.TemporaryDirectory() as folder:
            Repo(top := Path(folder).resolve(), old).edit(change)
            listed = (_listed(top, effective) for effective in (False, True))
            yield Verdict(list(change), differing, *listed)


def _listed(top, effective):
    graph = tgdag.load(top / LIVE, terragrunt_version="1.0.6", effective=effective)
    return {f"{LIVE}/{path}" for path in tgdag.affected(graph).units}


def _rendered(tree, variables):
    """By unit, its configuration and its module's files. None if Terragrunt refuses it."""
    with tempfile.TemporaryDirectory() as folder:
        top = files.write(tree, Path(folder, "top").resolve())
        stub = write_files(Path(folder, "stub"), {"events": ""})
        env = variables | {"PATH": os.environ["PATH"], "HOME": str(stub), "STUB": str(stub)}
        env |= {"STUB_TOP": str(top), "TG_TF_PATH": str(binaries.ENGINE), "CHECKPOINT_DISABLE": "1"}
        if tree.stacks:
            run_tool("terragrunt", "stack", "generate", cwd=top / LIVE, env=env, check=False)
        units = [x for x in (*tree.units, *tree.generated) if x.startswith(f"{LIVE}/")]
        modules = {unit: _files(top / unit) for unit in units}  # before a run adds to them
        return {unit: _unit(top, unit, env, modules[unit]) for unit in units}


def _unit(top, unit, env, own):
    if not (top / unit).is_dir():
        return None
    done = run_tool("terragrunt", "render", "--json", cwd=top / unit, env=env, check=False)
    if done.code:
        return None
    config = json.loads(done.stdout.replace(str(top), "TOP").replace(env["STUB"], "STUB"))
    # A local is no part of what runs. The order of a merged list of edges varies.
    del config["locals"]
    config["dependencies"] = sorted((config.get("dependencies") or {}).get("paths", ()))
    source = (config.get("terraform") or {}).get("source") or "."
    module = top / unit / source.replace("TOP", str(top))
    found = own if source == "." else own | _files(module)
    called = [_files(module / path) for text in found.values() for path in _CALLS(text)]
    return config, found, called


def _files(directory):
    inside = sorted(directory.glob("*"))
    kept = (x for x in inside if x.is_file() and not x.name.startswith(("terragrunt.", ".")))
    return {path.name: path.read_text() for path in kept}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("end", type=int)
    arguments = parser.parse_args()
    total = Counter()
    for seed in range(arguments.first, arguments.end):
        for number, each in enumerate(verdicts(seed)):
            total.update({"edits": 1, "edits that alter a unit": bool(each.differing)})
            total.update({"units that differ": len(each.differing), "missed": len(each.missed)})
            total.update({"listed": len(each.listed), "with --effective": len(each.effective)})
            if each.missed:
                print(f"seed {seed}, edit {number}: {each.changed} {each.missed}", flush=True)
    print(", ".join(f"{number} {name}" for name, number in total.items()))
    return 1 if total["missed"] else 0


if __name__ == "__main__":
    sys.exit(main())
