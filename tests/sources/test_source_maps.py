"""Terragrunt's own source map, and sources that depend on the unit or on its tool."""

import os

import pytest

from tests.changes.repository import Repo
from tests.plan_files import zipped
from tests.sources.test_fetch import source
from tests.support import run_tool
from tests.units.hcl import dependency, member
from tgdag import load

REMOTE = "git::https://code.test/acme/blocks.git"


def module(name):
    return f'output "{name}" {{\n  value = 1\n}}\n'


def outputs(result):
    return [each["name"] for each in result.json["outputs"]]


@pytest.fixture
def mirror(tmp_path):
    """A repository beside the tree. Each module's one output says which it is."""
    repo = Repo(tmp_path / "mirror", {"db/main.tf": module("tagged")})
    repo.git("tag", "v1")
    repo.commit({"db/main.tf": module("newest"), "blocks/main.tf": module("named")})
    return repo.top


CASES = [
    (f"{REMOTE}//db?ref=v9", "../../../mirror", "newest"),
    (f"{REMOTE}?ref=v9", "MIRROR", "named"),
    (f"{REMOTE}//db?ref=v1", "git::file://MIRROR", "newest"),
    (f"{REMOTE}//db?ref=v9", "git::file://MIRROR?ref=v1", "tagged"),
    ("git::../../../mirror//db?ref=v1", "unused", "tagged"),
]


@pytest.mark.tools("git")
@pytest.mark.parametrize(("written", "target", "output"), CASES)
def test_the_map_is_read_as_terragrunt_reads_it(
    mirror, tree, tgdag, monkeypatch, written, target, output
):
    tree({"eu/db/terragrunt.hcl": source(written)})
    monkeypatch.setenv("TG_SOURCE_MAP", f"{REMOTE}={target.replace('MIRROR', str(mirror))}")
    assert tgdag("fetch").code == 0
    assert outputs(tgdag("show", "db", "--format", "json")) == [output]


@pytest.mark.tools("git", "terragrunt", "tofu")
def test_terragrunt_takes_the_same_modules(mirror, tree):
    files, entries = {}, []
    for number, (written, target, _) in enumerate(CASES):
        address = REMOTE.replace("acme", f"acme{number}")
        files[f"eu/{number}/terragrunt.hcl"] = source(written.replace(REMOTE, address))
        entries.append(f"{address}={target.replace('MIRROR', str(mirror))}")
    variables = os.environ | {"TG_SOURCE_MAP": ",".join(entries)}
    run = ("terragrunt", "run", "--all", "--non-interactive", "--no-color", "--", "plan")
    lines = run_tool(*run, cwd=tree(files), env=variables).stdout.split("\n")
    for number, (_, _, output) in enumerate(CASES):
        assert any(f"[eu/{number}]" in line and f"+ {output} = 1" in line for line in lines)


@pytest.mark.tools("git")
def test_a_pasted_map_leads_a_stack_to_another_ref(tree, tgdag, tmp_path):
    catalog = Repo(tmp_path / "catalog", {"a/terragrunt.hcl": "", "b/terragrunt.hcl": ""})
    catalog.branch("next", {"b/terragrunt.hcl": dependency("a", '"../a"')})
    blocks = "".join(member("unit", name, f"{REMOTE}//{name}?ref=main") for name in "ab")
    tree({"eu/terragrunt.stack.hcl": blocks})
    line = f"terragrunt run --all --source-map {REMOTE}=../../catalog -- plan"
    graph = load(command_line=line)
    os.chdir(tmp_path)  # the target still starts at the stack file
    assert graph.reloaded("apply").unit("b").dependencies == ("eu/.terragrunt-stack/a",)


def test_a_workflow_does_not_turn_it_into_tgdags_own_map(mirror, tree, tgdag, monkeypatch):
    tree({"eu/db/terragrunt.hcl": source(f"{REMOTE}//db")})
    monkeypatch.setenv("TG_SOURCE_MAP", f"{REMOTE}=../../../mirror")
    call = "ci", "github", "--workflow", "--source-map", "git::ssh://other=../mirror"
    refused = tgdag(*call)
    assert (refused.code, refused.stdout, "TG_SOURCE_MAP" in refused.stderr) == (2, "", True)
    tree({"job.yml": "env: {TG_SOURCE_MAP: '${{ vars.MAP }}'}"})
    written = tgdag(*call, "--job-settings", "job.yml")
    assert (written.code, "ssh://other" in written.stdout) == (0, True)
    assert REMOTE not in written.stdout


def test_tgdags_own_map_adds_to_the_variable(mirror, tree, tgdag, monkeypatch):
    tree({"eu/db/terragrunt.hcl": source(f"{REMOTE}//db")})
    monkeypatch.setenv("TG_SOURCE_MAP", f"{REMOTE}=../../../mirror")
    alone = tgdag("lint").stdout
    assert tgdag("lint", "--source-map", "git::ssh://other=../mirror").stdout == alone
    monkeypatch.delenv("TG_SOURCE_MAP")
    assert tgdag("lint").stdout != alone


def test_tgdags_own_map_names_the_repository_and_starts_here(mirror, tree, tgdag):
    tree({"eu/db/terragrunt.hcl": source(f"{REMOTE}?ref=v9")})
    own = ("--source-map", f"{REMOTE}?ref=v9=../mirror/db")
    assert outputs(tgdag("show", "db", "--format", "json", *own)) == ["newest"]


@pytest.mark.parametrize(
    ("setting", "variables", "output"),
    [
        ("", {}, "modern"),
        ('terraform_binary = "/opt/terraform-1.9"', {}, "classic"),
        ('terraform_binary = "terraform"', {"TG_TF_PATH": "tofu"}, "modern"),
        ("", {"TG_TF_PATH": "terraform"}, "classic"),
    ],
)
def test_a_tofu_file_hides_nothing_from_terraform(
    tree, tgdag, monkeypatch, setting, variables, output
):
    code = {"db/outputs.tf": module("classic"), "db/outputs.tofu": module("modern")}
    tree(code | {"db/terragrunt.hcl": setting})
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert outputs(tgdag("show", "db", "--format", "json")) == [output]


def test_each_unit_has_the_default_registry_of_its_tool(
    registry, tree, tgdag, tmp_path, monkeypatch
):
    hosts = {"tofu": "registry.opentofu.org", "tf": "registry.terraform.io", "own": "registry.test"}
    settings = ""
    for name, host in hosts.items():
        services = f'services = {{ "modules.v1" = "{registry.url}/modules/{name}/" }}'
        settings += f'host "{host}" {{\n  {services}\n}}\n'
        registry.publish(f"{name}/a/b/c", {"1.0.0": zipped({"main.tf": module(name)})})
    (tmp_path / "tofurc").write_text(settings)
    monkeypatch.setenv("TG_TF_DEFAULT_REGISTRY_HOST", "registry.test")
    call = 'module "m" {\n  source = "a/b/c"\n  version = "1.0.0"\n}\n'
    tree(
        {
            "tofu/terragrunt.hcl": "",
            "tofu/main.tf": call,
            "tf/terragrunt.hcl": 'terraform_binary = "terraform"\n',
            "tf/main.tf": call,
            "own/terragrunt.hcl": source("tfr:///a/b/c?version=1.0.0"),
        }
    )
    for each in tgdag("fetch", "--format", "json").json["sources"]:
        assert (tmp_path / each["directory"] / "main.tf").read_text() == module(*each["units"])
    assert len(registry.requests) == 6


def test_tf_graph_reads_a_module_whose_source_takes_an_input(tree, tgdag):
    def call(name):
        settings = f'  source = "${{var.lib}}{name}"\n  lib = "../"\n'
        return f'variable "lib" {{}}\nmodule "m" {{\n{settings}}}\n'

    files = {"lib/outer/main.tf": call("inner"), "site/main.tf": call("outer")}
    files["lib/inner/main.tf"] = 'variable "lib" {}\nresource "terraform_data" "deep" {}\n'
    tree(files | {"site/terragrunt.hcl": 'inputs = { lib = "../lib/" }\n'})
    result = tgdag("tf", "graph", "site")
    assert (result.code, "module.m.module.m.terraform_data.deep" in result.stdout) == (0, True)
