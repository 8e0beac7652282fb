"""Units that move or go, and what becomes of their state."""

import pytest

from tests.changes.test_watches import EDIT, STAGE
from tests.support import run_tool

pytestmark = pytest.mark.tools("git")

BY_PATH = "${path_relative_to_include()}"


def root(config=f'bucket = "b", key = "{BY_PATH}"', backend="s3"):
    generate = 'generate = { path = "backend.tf", if_exists = "overwrite" }'
    text = f'remote_state {{\n backend = "{backend}"\n config = {{ {config} }}\n {generate}\n}}\n'
    return {"root.hcl": text}


def unit(path, module="db", more=""):
    include = 'include {\n  path = find_in_parent_folders("root.hcl")\n}\n'
    source = f'terraform {{\n  source = "${{get_repo_root()}}/modules/{module}"\n}}\n'
    return {f"{path}/terragrunt.hcl": include + source + more}


def without(*paths):
    return {f"{path}/terragrunt.hcl": None for path in paths}


def states(done):
    return [(x["unit"], x["from"], x["to"], x["certain"]) for x in done.json["states_moved"]]


def test_a_renamed_unit_leaves_its_state(repo, tgdag):
    repo(root() | unit("store")).edit(without("store") | unit("database"))
    done = tgdag("affected", "--format", "json")
    assert (done.code, done.json["moved"]) == (0, [{"from": "store", "to": "database"}])
    assert states(done) == [("database", "s3 b/store", "s3 b/database", True)]
    assert (done.json["removed"], done.json["destroy_commands"]) == (["store"], [])
    assert "root.hcl:3" in done.stderr and "terragrunt state push" in done.stderr
    assert [tgdag("affected", "--fail-on", x).code for x in ("state-moved", "removed")] == [1, 1]


def test_a_unit_that_keeps_its_state_has_moved_however_it_changes(repo, tgdag):
    made = repo(root('bucket = "b", key = "fixed"') | unit("a"))
    made.edit(without("a") | unit("b", "other", "inputs = {\n x = 1\n y = 2\n z = 3\n}"))
    done = tgdag("affected", "--fail-on", "state-moved,removed")
    assert done == (0, "b\n", "Moved: a -> b\n")


def test_alike_units_are_paired_by_their_paths(repo, tgdag):
    names = ["eu/db", "us/db", "us/cache"]
    old, new = ({k: v for x in names for k, v in unit(f"{top}/{x}").items()} for top in "pq")
    repo(root() | old).edit(dict.fromkeys(old) | new)
    moved = tgdag("affected", "--format", "json").json["moved"]
    assert moved == [{"from": f"p/{x}", "to": f"q/{x}"} for x in sorted(names)]


def test_another_module_under_another_name_is_no_move(repo, tgdag):
    repo(root() | unit("a")).edit(without("a") | unit("b", "dns"))
    done = tgdag("affected", "--format", "json", "--fail-on", "state-moved")
    assert (done.code, done.json["moved"]) == (0, [])
    assert done.json["destroy_commands"][1] == "(cd a && terragrunt destroy)"
    assert tgdag("affected", "--fail-on", "removed").code == 1


@pytest.mark.parametrize("directory", ["prod", "global"])
@pytest.mark.parametrize(("key", "code"), [(BY_PATH, 1), ("${basename(get_terragrunt_dir())}", 0)])
def test_a_move_may_cross_the_working_directory(directory, key, code, repo, tgdag):
    made = repo(root(f'bucket = "b", key = "{key}"') | unit("prod/dns") | unit("prod/db", "x"))
    made.edit(without("prod/dns") | unit("global/dns"))
    flags = "--working-dir", directory, "--fail-on", "state-moved,removed", "--format", "json"
    done = tgdag("affected", *flags)
    assert (done.code, len(done.json["moved"]), done.json["destroy_commands"]) == (code, 1, [])


def test_a_state_that_another_unit_uses_is_not_to_be_destroyed(repo, tgdag):
    made = repo(root('bucket = "b", key = "k"') | unit("old/a") | unit("new/a"))
    made.edit(without("old/a"))
    done = tgdag("affected", "--fail-on", "removed")
    assert (done.code, "terragrunt destroy" in done.stderr) == (0, False)
    assert "old/a is removed, but new/a uses its state" in done.stderr


@pytest.mark.parametrize(("code", "moves"), [("locals {}", 1), ("locals { other = 1 }", 0)])
def test_under_another_name_the_code_of_the_module_decides(code, moves, repo, tgdag):
    source = 'terraform { source = "../modules/${basename(get_terragrunt_dir())}" }'
    made = repo({"a/terragrunt.hcl": source, "modules/a/x.tf": "locals {}"})
    made.edit(without("a") | {"b/terragrunt.hcl": source, "modules/b/x.tf": code})
    assert len(tgdag("affected", "--format", "json").json["moved"]) == moves


def test_the_commands_go_to_the_head_and_leave_no_old_unit_generated(repo, tgdag):
    stack = 'unit "u" {{\n source = "../template"\n path = "{}"\n}}'.format
    made = repo(root() | unit("template") | {"live/terragrunt.stack.hcl": stack("one")})
    made.branch("topic", {"live/terragrunt.stack.hcl": stack("two")})
    made.git("switch", "-q", "main")
    commands = tgdag("affected", "--head", "topic", "--format", "json").json["migrate_commands"]
    assert f"git switch --detach {made.git('rev-parse', 'topic')[:12]}" in commands
    made.edit({"live/.terragrunt-stack/one/terragrunt.hcl": "", "live/notes": ""})
    run_tool("sh", "-c", commands[-1], cwd=made.top)
    assert (commands[-2], made.git("status", "--short")) == ("git checkout -", "?? live/notes")


ACCOUNT = "${get_aws_account_id()}"
CACHED = "local a/terraform.tfstate"
FLAG = 'terraform {{\n extra_arguments "b" {{ arguments = ["-backend-config=key={}"] }}\n}}'.format
OWN = 'terraform {{\n backend "gcs" {{\n bucket = "b"\n prefix = "{}"\n}}\n}}'.format


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (root(), root(f'bucket = "c", key = "{BY_PATH}"'), ("s3 b/a", "s3 c/a", True)),
        (root(), root('bucket = "b", prefix = "a"', "gcs"), ("s3 b/a", "gcs b/a", True)),
        (root(), root(f'bucket = "b", key = "{BY_PATH}", encrypt = true'), None),
        (root(), root('bucket = "b", key = "a"'), None),
        (root('conn_str = "pg://u:1@h"', "pg"), root('conn_str = "pg://u:2@h"', "pg"), None),
        (
            {"root.hcl": "", "modules/db/a.tf": "locals {}", "modules/v2/a.tf": "locals {}"},
            unit("a", "v2"),
            (CACHED, f"{CACHED}, in the cache of another source", True),
        ),
        (
            root(f'bucket = "{ACCOUNT}", key = "x"'),
            root(f'bucket = "{ACCOUNT}", key = "y"'),
            (f"s3 {ACCOUNT}/x", f"s3 {ACCOUNT}/y", True),
        ),
        (
            root(f'bucket = "{ACCOUNT}", key = "x"'),
            root(f'key = "x", bucket = "{ACCOUNT}", region = "r"'),
            None,
        ),
        (
            root('bucket = run_cmd("one"), key = "x"'),
            root('bucket = run_cmd("two"), key = "x"'),
            ("s3 ${...}/x", "s3 ${...}/x", False),
        ),
        (
            root('bucket = "b", key = "x"'),
            root(f'bucket = {STAGE} == "dev" ? "b" : "c", key = "x"'),
            ("s3 b/x", "s3 ${...}/x", False),
        ),
        (
            {"root.hcl": root('bucket = "b"')["root.hcl"] + FLAG("x")},
            {"root.hcl": root('bucket = "b"')["root.hcl"] + FLAG("y")},
            ("s3 b/x", "s3 b/y", True),
        ),
        (
            {"root.hcl": "", "modules/db/a.tf": OWN("x")},
            {"modules/db/a.tf": OWN("y")},
            ("gcs b/x", "gcs b/y", True),
        ),
        (
            {"root.hcl": "", "modules/db/a.tf": "locals {}"},
            root(),
            ("local a/terraform.tfstate", "s3 b/a", True),
        ),
    ],
)
def test_an_edit_can_move_the_state(before, after, expected, repo, tgdag):
    repo(before | unit("a")).edit(after)
    done = tgdag("affected", "--format", "json", "--fail-on", "state-moved")
    assert (done.code, states(done)) == ((1, [("a", *expected)]) if expected else (0, []))


def test_a_variable_is_shown_by_name_and_a_server_not_at_all(repo, tgdag, monkeypatch):
    monkeypatch.setenv("X_NAME", "SECRET")
    config = 'schema_name = get_env("X_NAME"), conn_str = "pg://SECRET@{}"'.format
    repo(root(config("a"), "pg") | unit("a")).edit(root(config("b"), "pg"))
    done = tgdag("affected", "--format", "json")
    assert states(done) == [("a", "pg ${X_NAME}", "pg ${X_NAME}, on another server", True)]
    assert "SECRET" not in done.stdout + done.stderr


def test_many_moves_by_one_line_are_one_finding(repo, tgdag):
    made = repo(root() | {k: v for name in "abcde" for k, v in unit(name).items()})
    made.branch("topic", root(f'bucket = "c", key = "{BY_PATH}"'))
    done = tgdag("affected", "--format", "json")
    assert (len(done.json["states_moved"]), len(done.json["findings"])) == (5, 1)
    assert "[state-moved]" in tgdag("find", "--filter", "[main]").stderr
    assert tgdag("affected", "--filter", "!{./**}", "--fail-on", "state-moved").code == 0


def test_the_gates_are_named_and_need_a_revision(repo, tgdag):
    repo(root() | unit("a")).edit({"a/main.tf": EDIT})
    assert "did you mean removed?" in tgdag("affected", "--fail-on", "remove").stderr
    assert tgdag("affected", "--fail-on", "state-moved", "--files", "a").code == 2


@pytest.mark.tools("terragrunt", "tofu")
def test_the_commands_migrate_and_destroy(repo, tgdag, monkeypatch):
    monkeypatch.setenv("TG_NON_INTERACTIVE", "true")
    monkeypatch.setenv("TF_CLI_ARGS_destroy", "-auto-approve")
    code = 'resource "terraform_data" "x" {}\noutput "id" { value = terraform_data.x.id }\n'
    needs = 'dependency "d" {{ config_path = "../{}" }}\ninputs = {{ a = dependency.d.outputs.id }}'
    files = root(f'path = "${{get_repo_root()}}/.state/{BY_PATH}.json"', "local")
    files |= {"modules/db/a.tf": code, "modules/web/a.tf": code, ".gitignore": ".*\n!.gitignore"}
    files |= unit("it's a") | unit("b", "web", needs.format("it's a")) | unit("c", "web")
    made = repo(files | unit("d", "web", needs.format("c")))
    run_tool("terragrunt", "run", "--all", "--", "apply", cwd=made.top)
    new = unit("x/a") | unit("x/b", "web", needs.format("a"))
    made.branch("topic", without("it's a", "b", "c", "d") | new)
    answer = tgdag("affected", "--format", "json").json
    for script in (answer["destroy_commands"], answer["migrate_commands"]):
        run_tool("sh", "-c", " && ".join(script), cwd=made.top)
    run_tool("terragrunt", "run", "--all", "--", "plan", "-detailed-exitcode", cwd=made.top)
    assert not any("terraform_data" in (made.top / f".state/{x}.json").read_text() for x in "cd")
    assert (made.git("branch", "--show-current"), made.git("status", "--short")) == ("topic", "")


def test_many_removed_units_do_not_fill_stderr(repo, tgdag):
    names = [f"u{n}" for n in range(50)]
    files = {name: text for path in ("kept", *names) for name, text in unit(path).items()}
    repo(root() | files).edit(without(*names))
    said = tgdag("affected", "--fail-on", "removed").stderr
    assert said.count("\n") <= 40 and "--why gives the commands that destroy them" in said


def test_a_unit_that_moved_is_not_advised_to_be_destroyed(repo, tgdag):
    repo(root() | unit("old")).edit(without("old") | unit("new"))
    done = tgdag("affected", "--fail-on", "removed")
    assert (done.code, "destroy" in done.stderr, "migrate that" in done.stderr) == (1, False, True)
