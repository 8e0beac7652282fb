"""Whatever changes what Terragrunt renders for a unit must affect that unit."""

import json
import random

import pytest

from tests.support import run_tool

UNITS = ["a/app", "a/db", "b/app", "b/deep/db"]
DATA = ["data/one.txt", "data/two.txt", "data/more/three.txt", "data/four.json"]
READS = [
    'file("${get_repo_root()}/data/one.txt")',
    'filemd5("${get_repo_root()}/data/more/three.txt")',
    'templatefile("${get_repo_root()}/page.tpl", { top = get_repo_root() })',
    'fileset("${get_repo_root()}/data", "**/*.txt")',
    '[for f in fileset(get_repo_root(), "data/*.json") : file("${get_repo_root()}/${f}")]',
    'fileexists("../flag.txt")',
    'try(file("${get_terragrunt_dir()}/../flag.txt"), "none")',
    'file(find_in_parent_folders("owner.txt"))',
    'read_terragrunt_config(find_in_parent_folders("env.hcl")).locals',
    'read_terragrunt_config("../extra.hcl", { locals = {} }).locals',
    'read_tfvars_file("${get_repo_root()}/common.tfvars")',
]
ROOT = """\
generate "note" {{
  path      = "note.txt"
  if_exists = "overwrite"
  contents  = jsonencode({})
}}
"""


def content(name, version):
    if name.endswith(".hcl"):
        return f'locals {{\n  version = "{name} {version}"\n}}\n'
    return f'version = "{name} {version}"\n'


def seeded_tree(rng):
    names = [*DATA, "owner.txt", "env.hcl", "common.tfvars"]
    names += rng.sample(["a/flag.txt", "b/owner.txt", "b/env.hcl", "a/extra.hcl"], 2)
    files = {name: content(name, 1) for name in names}
    files["page.tpl"] = '${file("${top}/data/two.txt")}'
    files["root.hcl"] = ROOT.format(rng.choice(READS))
    for unit in UNITS:
        include = 'include {\n  path = find_in_parent_folders("root.hcl")\n}\n'
        inputs = "".join(f"  v{n} = {read}\n" for n, read in enumerate(rng.sample(READS, 3)))
        files[f"{unit}/terragrunt.hcl"] = f"{include * rng.randint(0, 1)}inputs = {{\n{inputs}}}\n"
    return files


def random_change(rng, files):
    action = rng.choice(["edit", "add", "delete"])
    if action == "add":
        shadows = ["flag.txt", "owner.txt", "env.hcl", "extra.hcl", "root.hcl"]
        name = rng.choice([f"{rng.choice(['a', 'b', 'b/deep', 'data'])}/{n}" for n in shadows])
    else:
        name = rng.choice([name for name in files if not name.endswith("terragrunt.hcl")])
    return {name: None if action == "delete" else content(name, 2)}


def rendered(top):
    runs = {u: run_tool("terragrunt", "render", "--json", cwd=top / u, check=False) for u in UNITS}
    return {unit: None if run.code else json.loads(run.stdout) for unit, run in runs.items()}


@pytest.mark.tools("terragrunt", "tofu", "git")
@pytest.mark.parametrize("seed", range(3))
def test_every_unit_whose_rendering_changes_is_affected(seed, repo, tgdag):
    rng = random.Random(seed)
    files = seeded_tree(rng)
    made = repo(files)
    before = rendered(made.top)
    assert all(before.values())
    noticed = 0
    for _ in range(6):
        change = random_change(rng, files)
        made.edit(change)
        differing = {unit for unit, now in rendered(made.top).items() if now != before[unit]}
        assert differing <= set(tgdag("affected").stdout.split()), change
        noticed += len(differing)
        made.edit({name: files.get(name) for name in change})
    assert noticed
