"""What a unit gets from the files that it includes or reads."""

import pytest

import tgdag as api
from tests.units.hcl import FIND, dependency, edges, include, local


@pytest.mark.parametrize(
    "names",
    [
        "include.root.locals.names",
        'read_terragrunt_config("../root.hcl").locals.names',
        'read_terragrunt_config("../root.hcl").inputs.names',
    ],
)
def test_a_set_from_another_file_arrives_as_a_tuple(tree, tgdag, names):
    root = local(names='toset(["b", "a"])') + "inputs = { names = local.names }\n"
    path = f'join("", ["../db"], [for key, _ in {names} : key])'
    unit = include("../root.hcl", "expose = true") + dependency("db", path)
    tree({"root.hcl": root, "app/terragrunt.hcl": unit})
    assert edges(tgdag(*FIND))["app"] == ["db01"]


@pytest.mark.parametrize(("release", "skipped"), [("0.67.16", False), ("0.79.3", True)])
def test_skip_is_inherited_only_by_later_releases(tree, release, skipped):
    tree({"terragrunt.hcl": "skip = true\n", "app/terragrunt.hcl": include("../terragrunt.hcl")})
    units = api.load(terragrunt_version=release).units
    assert (units["."].skip, units["app"].skip) == (True, skipped)


def test_experiment_mode_turns_on_every_experiment(tree, tgdag):
    tree({"a/terragrunt.hcl": "", "a/terragrunt.autoinclude.hcl": dependency("b", '"../b"')})
    old = (*FIND, "--terragrunt-version", "1.0.6")
    assert edges(tgdag(*old)) == {"a": []}
    assert edges(tgdag(*old, "--experiment-mode")) == {"a": ["b"]}
