"""`tf graph` on a unit."""

import pytest

from tests.resources.support import resource, rules

MODULE = {"modules/app/main.tf": resource("app", "x = local.zone")}
ROOT = """
generate "zone" {
  path      = "zone.tf"
  if_exists = "overwrite"
  contents  = <<EOF
locals { zone = t_r.own.id }
provider "t" { account = "${get_aws_account_id()}" }
EOF
}
"""


def unit(source):
    include = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
    return {
        **MODULE,
        "root.hcl": ROOT,
        "prod/app/own.tf": resource("own"),
        "prod/app/terragrunt.hcl": f"{include}terraform {{\n  source = {source}\n}}\n",
    }


@pytest.mark.parametrize(
    ("cwd", "arguments"),
    [
        (".", ["prod/app"]),
        (".", ["prod/app/terragrunt.hcl"]),
        (".", ["app", "--working-dir", "prod"]),
        (".", ["prod/app", "--working-dir", "prod"]),
        ("prod/app", ["."]),
        ("modules", ["../prod/app"]),
    ],
)
def test_a_unit_is_its_source_with_its_own_and_generated_files(tgdag, tree, cwd, arguments):
    top = tree(unit('"../../modules//app"'))
    result = tgdag("tf", "graph", *arguments, "--format", "json", cwd=top / cwd)
    assert (result.code, result.json["edges"], result.stderr) == (0, [["t_r.app", "t_r.own"]], "")


def test_a_unit_that_a_stack_would_generate(tgdag, tree):
    stack = 'unit "app" {\n  source = "../catalog/app"\n  path   = "app"\n}\n'
    catalog = {"catalog/app/terragrunt.hcl": "", "catalog/app/main.tf": resource("a")}
    tree({"live/terragrunt.stack.hcl": stack, **catalog})
    result = tgdag("tf", "graph", "live/.terragrunt-stack/app", "--format", "json")
    assert result.json["nodes"] == ["t_r.a"]
    assert "no such unit" in tgdag("tf", "graph", "live/.terragrunt-stack/db").stderr


def test_a_remote_source_needs_a_local_copy(tgdag, tree):
    address = "git::https://me:hunter2@example.com/modules.git"
    tree(unit(f'"{address}//app?ref=v1"'))
    refused = tgdag("tf", "graph", "prod/app")
    assert refused.code == 2
    assert "--source-map" in refused.stderr and "hunter2" not in refused.stderr
    assert tgdag("tf", "graph", "prod/app", "--source-map", f"{address}=modules").code == 0


def test_a_source_that_cannot_be_worked_out_is_explained(tgdag, tree):
    tree(unit('get_env("X_SOURCE")'))
    result = tgdag("tf", "graph", "prod/app")
    assert result.code == 3
    assert "X_SOURCE" in result.stderr


def test_a_generated_file_that_cannot_be_read_leaves_the_graph_incomplete(tgdag, tree):
    generate = 'generate "x" {\n  path = "x.tf"\n  contents = run_cmd("./make-tf")\n}\n'
    tree({"terragrunt.hcl": generate, "main.tf": resource("a")})
    result = tgdag("tf", "graph", ".", "--format", "json")
    assert result.json["nodes"] == ["t_r.a"]
    assert (result.code, rules(result)) == (3, ["incomplete-module"])


@pytest.mark.parametrize("command", ["graph", "walk"])
def test_there_are_no_flags_that_select_units(tgdag, command):
    usage = tgdag("tf", command, "--help").stdout
    assert "--source-map" in usage
    assert "--filter" not in usage


def test_a_filters_file_has_no_say(tree, tgdag):
    code = 'resource "terraform_data" "a" {}\n'
    tree({"app/terragrunt.hcl": "", "app/main.tf": code, ".terragrunt-filters": "name={\n"})
    assert tgdag("tf", "graph", "app", "--format", "json").json["nodes"] == ["terraform_data.a"]
