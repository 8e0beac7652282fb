"""Seeded random trees, listed by both tools."""

import json
import random

import pytest

from tests.support import run_tool
from tests.units.hcl import FIND, dependency, edges, include, local

pytestmark = pytest.mark.tools("terragrunt")

BASES = [f"base/{name}" for name in ("a", "a-b", "a10", "a2", "B")]
LABELS = ["one", "two", "three"]


def path_to(rng, target):
    return rng.choice(
        [
            f'"../../{target}"',
            f'"${{get_terragrunt_dir()}}/../../{target}/"',
            f'"${{local.top}}/{target}"',
            f'format("%s/%s", local.settings.up, "{target}")',
            f'local.settings.on ? "../../{target}" : "../nowhere"',
        ]
    )


def blocks(rng, targets):
    text = local(
        top='dirname(find_in_parent_folders("settings.hcl"))',
        settings='read_terragrunt_config(find_in_parent_folders("settings.hcl")).locals',
    )
    for label in rng.sample(LABELS, rng.randint(0, 3)):
        switch = rng.choice(["", "", "enabled = false", "enabled = local.settings.on"])
        text += dependency(label, path_to(rng, rng.choice(targets)), switch)
    if rng.random() < 0.4:
        listed = ", ".join(path_to(rng, target) for target in rng.sample(targets, 2))
        text += f"dependencies {{\n  paths = [{listed}]\n}}\n"
    return text


def random_tree(rng):
    files = {f"{base}/terragrunt.hcl": "" for base in BASES}
    files["settings.hcl"] = local(up='"../.."', on="true")
    shared = [f"shared{number}" for number in range(4)]
    files |= {f"{name}.hcl": blocks(rng, BASES) for name in shared}
    earlier = list(BASES)
    for number in range(25):
        unit = f"{rng.choice(['dev', 'prod'])}/u{number}"
        text = blocks(rng, earlier)
        for name in rng.sample(shared, rng.randint(0, 3)):
            strategy = rng.choice(["shallow", "deep", "deep", "no_merge"])
            text += include(f"../../{name}.hcl", f'merge_strategy = "{strategy}"', name=name)
        files[f"{unit}/terragrunt.hcl"] = text
        earlier.append(unit)
    return files


def random_filters(rng):
    name = f"u{rng.randrange(25)}"
    choices = [
        ["./dev/*", "./base/a*"],
        ["!./prod/**", f"!{name}"],
        [f"{name}..."],
        [f"...^{name}", "B"],
        ["./prod/* | !name=u1*"],
        [f"reading=shared{rng.randrange(4)}.hcl"],
    ]
    return [f"--filter={query}" for query in rng.choice(choices)]


@pytest.mark.parametrize("seed", range(12))
def test_a_random_tree_lists_as_in_terragrunt(tree, tgdag, seed):
    rng = random.Random(seed)
    top = tree(random_tree(rng))
    for flags in (["--include", "--reading"], ["--as", "destroy", *random_filters(rng)]):
        ours = tgdag(*FIND, *flags, "--terragrunt-version", "1.0.6")
        theirs = run_tool("terragrunt", *FIND, *flags, cwd=top).json
        for unit in theirs:
            if "dependencies" in unit:  # shuffled, and after a dependents filter even repeated
                unit["dependencies"] = sorted(set(unit["dependencies"]))
        assert ours.code == 0
        assert json.loads(ours.stdout) == theirs


def test_verify_agrees_on_a_sound_tree(tree, tgdag):
    tree(random_tree(random.Random(0)))
    result = tgdag("verify", "--terragrunt-version", "1.0.6")
    assert result.code == 0
    assert "agree: 30 units" in result.stdout


def test_verify_explains_an_edge_that_terragrunt_loses(tree, tgdag):
    app = dependency("db", '"../zdb"') + dependency("x", 'get_env("X_UNSET")')
    tree({"app/terragrunt.hcl": app, "zdb/terragrunt.hcl": ""})
    result = tgdag("verify", "--format", "json")
    edge, *positions = result.json["differences"]
    assert result.code == 1
    assert (edge["kind"], edge["dependency"], edge["only_in"], edge["line"]) == (
        "edge",
        "zdb",
        "tgdag",
        2,
    )
    assert "X_UNSET" in edge["reason"]
    assert [(item["unit"], item["positions"]) for item in positions] == [
        ("zdb", [1, 2]),
        ("app", [2, 1]),
    ]


def test_verify_explains_an_edge_that_needs_run_cmd(tree, tgdag):
    tree({"b/terragrunt.hcl": dependency("a", 'run_cmd("echo", "../a")'), "a/terragrunt.hcl": ""})
    assert edges(tgdag(*FIND))["b"] == []
    result = tgdag("verify")
    assert "edge b -> a is only in Terragrunt" in result.stdout
    assert "calls run_cmd" in result.stdout
