"""What a tree can learn of the machine, and get printed."""

import pytest

import tgdag as api
from tests.support import units, write_files

SECRET = "hunter2"
READERS = [
    "list --dag --long --dependencies",
    "find --json --dependencies --reading",
    "lint --all",
    "lint --format github",
    "lint --format sarif",
    "simulate --fresh",
    "show a",
    "affected --files a/terragrunt.hcl --why",
    "ci gitlab",
    "graph --format html",
    "tf graph a",
]


@pytest.fixture
def checkout(tree, tmp_path):
    """A repository, with secrets beside it and in its `.git`."""
    outside = {
        "token": SECRET,
        "netrc": f"login me password {SECRET}\n",
        "env": f"TOKEN=a {SECRET}\n{SECRET}=b\n",
        "secret.hcl": f'locals {{\n  token = "{SECRET}"\n}}\n',
        "template": f"{SECRET} ${{file(missing)}}\n",
        f"folder/{SECRET}": "",
        "module/main.tf": f"{SECRET} is not HCL\n",
        "unit/terragrunt.hcl": f'dependency "x" {{\n  config_path = "../{SECRET}"\n}}\n',
    }
    write_files(tmp_path, outside)
    return lambda files: tree({".git/config": SECRET, "a/main.tf": "", **files})


def edge(expression):
    return {"a/terragrunt.hcl": f'dependency "x" {{\n  config_path = {expression}\n}}\n'}


def said(tgdag, *flags):
    results = [tgdag(*command.split(), *flags) for command in READERS]
    return "".join(done.stdout + done.stderr for done in results)


@pytest.mark.parametrize(
    "config",
    [
        'include {\n  path = "../../netrc"\n}\n',
        'include {\n  path = "../link"\n}\n',
        'include {\n  path = "../.git/config"\n}\n',
        'locals {\n  x = read_terragrunt_config("../../env")\n}\n',
        'inputs = jsondecode(read_tfvars_file("../../env"))\n',
        'inputs = { x = templatefile("../../template", {}) }\n',
        'terraform {\n  source = "../../module"\n}\n',
        'generate "x" {\n  path = "x.tf"\n  contents = file("../../netrc")\n}\n',
    ],
)
def test_no_line_from_outside_the_repository_is_quoted(config, checkout, tgdag):
    top = checkout({"a/terragrunt.hcl": config})
    (top / "link").symlink_to("../netrc")
    assert SECRET not in said(tgdag)


@pytest.mark.parametrize("name", [".terragrunt-filters", ".terragrunt-excludes", "tgdag.toml"])
def test_nor_is_one_that_tgdag_finds_by_itself(name, checkout, tgdag, tmp_path):
    (tmp_path / "settings").write_text(f'key = "{SECRET}"\n' if "toml" in name else f"{SECRET}==\n")
    (checkout({"a/terragrunt.hcl": ""}) / name).symlink_to("../settings")
    done = tgdag("lint")
    assert (done.code, f"{name}:1" in done.stderr, SECRET in done.stderr) == (2, True, False)


def test_a_line_above_the_working_directory_but_in_the_repository_is_quoted(checkout, tgdag):
    checkout({"a/terragrunt.hcl": 'include {\n  path = "../root.hcl"\n}\n', "root.hcl": "oops\n"})
    assert "1 | oops" in tgdag("list", "--dag", "--working-dir", "a").stderr


@pytest.mark.parametrize(
    "expression",
    [
        'get_env("TOKEN")',
        'file("../../token")',
        'file("../link")',
        'file("../.git/config")',
        'file("~/token")',
        'try(file("../../token"), "../b")',
        'fileexists("../../token") ? "../b" : "../c"',
        'one(fileset("../../folder", "*"))',
        'templatefile("../../token", {})',
        'read_terragrunt_config("../../secret.hcl").locals.token',
        'read_terragrunt_config("../../secret.hcl", { locals = { token = "../b" } }).locals.token',
        'read_terragrunt_config(find_in_parent_folders("secret.hcl")).locals.token',
    ],
)
def test_an_untrusted_tree_gets_an_unknown_for_what_is_not_its_own(
    expression, checkout, tgdag, monkeypatch, tmp_path
):
    monkeypatch.setenv("TOKEN", SECRET)
    monkeypatch.setenv("HOME", str(tmp_path))
    (checkout(edge(expression) | units({"b": [], "c": []})) / "link").symlink_to("../token")
    assert tgdag("list", "--dag").code == 0
    done = tgdag("list", "--dag", "--untrusted")
    assert (done.code, "--untrusted" in done.stderr) == (3, True)
    assert SECRET not in said(tgdag, "--untrusted")
    assert not api.load(untrusted=True).complete


def test_a_unit_or_a_stack_source_outside_is_not_read(checkout, tgdag):
    stack = 'unit "u" {\n  source = "../../unit"\n  path = "u"\n}\n'
    checkout(edge('"../../unit"') | {"s/terragrunt.stack.hcl": stack})
    assert SECRET in said(tgdag, "--external")
    assert SECRET not in said(tgdag, "--untrusted")
    assert tgdag("simulate", "--untrusted").code == 3


def test_what_the_caller_hands_over_is_seen(checkout, tgdag, tmp_path, monkeypatch):
    write_files(tmp_path, {"ci.env": "SECOND=c\n", "catalog/u/terragrunt.hcl": ""})
    paths = '["../${get_env("FIRST")}", "../${get_env("SECOND")}", "../${get_env("THIRD", "d")}"]'
    stack = 'unit "u" {\n  source = "git::https://example.com/c.git//u"\n  path = "u"\n}\n'
    checkout(
        {"a/terragrunt.hcl": f"dependencies {{\n  paths = {paths}\n}}\n"}
        | {"terragrunt.stack.hcl": stack}
        | units({"b": [], "c": [], "d": []})
    )
    monkeypatch.setenv("THIRD", SECRET)
    monkeypatch.setenv("TGDAG_UNTRUSTED", "1")
    done = tgdag(
        *("find", "--json", "--dependencies", "--expand-stacks", "--env", "FIRST=b"),
        *("--env-file", "../ci.env", "--source-map", "git::https://example.com/c.git=../catalog"),
    )
    found = {entry["path"]: entry.get("dependencies") for entry in done.json}
    assert (done.code, found["a"], ".terragrunt-stack/u" in found) == (0, ["b", "c", "d"], True)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("live", "list --working-dir live"),
        ("copy", "list --source-map git::https://example.com/c.git=copy"),
        ("ci.env", "list --env-file ci.env"),
        (".terragrunt-filters", "list"),
        (".terragrunt-version", "list"),
        ("tgdag.toml", "lint"),
        ("baseline.json", "lint --baseline baseline.json"),
        ("job.yml", "ci gitlab --job-settings job.yml"),
        ("past.log", "simulate --durations past.log"),
        ("run.log", "check run.log"),
    ],
)
def test_a_link_cannot_stand_in_for_what_the_caller_names(name, command, checkout, tgdag):
    top = checkout({"a/terragrunt.hcl": ""})
    (top / "hop").symlink_to(".." if name in ("live", "copy") else "../netrc")
    (top / name).symlink_to("hop")
    done = tgdag(*command.split(), "--untrusted")
    assert (done.code, "leads out of the repository" in done.stderr) == (2, True)


@pytest.mark.parametrize("path", ["../env", "a::/../../env", "x://../../env"])
def test_the_settings_cannot_name_a_file_outside(path, checkout, tgdag):
    top = checkout({**edge('get_env("TOKEN")'), "tgdag.toml": f'env_files = ["{path}"]'})
    for name in ("a::", "x:"):
        (top / name).mkdir()
    result = tgdag("find", "--dependencies", "--json", "--untrusted")
    assert (result.code, SECRET in result.stdout + result.stderr) == (2, False)


def test_the_variable_holds_for_the_api(checkout, monkeypatch):
    checkout(edge('get_env("X_TOKEN")'))
    monkeypatch.setenv("X_TOKEN", SECRET)
    monkeypatch.setenv("TGDAG_UNTRUSTED", "1")
    assert not api.load().complete


def test_verify_refuses_an_untrusted_tree(checkout, tgdag):
    checkout({"a/terragrunt.hcl": ""})
    done = tgdag("verify", "--untrusted")
    assert (done.code, "--untrusted forbids" in done.stderr) == (2, True)
