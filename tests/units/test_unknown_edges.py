"""An edge that cannot be worked out is never dropped in silence, and can be supplied."""

import pytest

from tests.units.hcl import FIND, dependency, edges, include, local


def app_on(tree, expression, **locals_):
    app = local(**locals_) + dependency("db", expression)
    return tree({"app/terragrunt.hcl": app, "db/terragrunt.hcl": ""})


def test_the_diagnostic_follows_the_locals_down_to_the_cause(tree, tgdag):
    app_on(tree, '"../${local.db}"', db="lower(local.name)", name='get_env("X_DB")')
    result = tgdag("find", "--dag")
    assert (result.code, result.stdout) == (3, "app\ndb\n")
    assert result.stderr == (
        'app/terragrunt.hcl:6:17: error: cannot tell which unit "db" is [unresolved-edge]\n'
        '  6 |   config_path = "../${local.db}"\n'
        "    |                 ^^^^^^^^^^^^^^^^\n"
        "  local.db (app/terragrunt.hcl:2) uses local.name\n"
        "  local.name (app/terragrunt.hcl:3) reads X_DB, which is not set\n"
        "  help: set X_DB, pass --env X_DB=VALUE, or give get_env a default\n"
    )


@pytest.mark.parametrize(
    "content",
    [b"X_DB=db", b'# note\r\nexport X_DB="db" # too\r\n', "X_DB = 'db'\n".encode("utf-16")],
)
def test_an_env_file_supplies_a_variable(tree, tgdag, content):
    app_on(tree, '"../${get_env("X_DB")}"')
    tree({"vars.env": content})
    assert edges(tgdag(*FIND, "--env-file", "vars.env"))["app"] == ["db"]
    assert edges(tgdag(*FIND, "--env-file", "vars.env", "--env", "X_DB=x"))["app"] == ["x"]


@pytest.mark.parametrize(
    ("call", "assumed"),
    [
        ("get_aws_account_id()", "get_aws_account_id()=db"),
        ('run_cmd("--terragrunt-quiet", "echo", "a=b)")', 'run_cmd("echo", "a=b)")=db'),
        ('sops_decrypt_file("s.yaml")', 'sops_decrypt_file("s.yaml")=db'),
    ],
)
def test_the_flag_that_the_help_names_resolves_the_edge(tree, tgdag, call, assumed):
    app_on(tree, f'"../${{try({call}, "fallback")}}"')
    unknown = tgdag(*FIND)
    assert (unknown.code, edges(unknown)["app"]) == (3, [])
    assert f"--assume '{assumed.removesuffix('db')}VALUE'" in unknown.stderr
    supplied = tgdag(*FIND, "--assume", assumed)
    assert (supplied.code, edges(supplied)["app"]) == (0, ["db"])


@pytest.mark.parametrize("text", ["nonsense", "get_aws_acount_id()=1", "run_cmd(local.x)=1"])
def test_a_bad_assumption_is_refused(tree, tgdag, text):
    app_on(tree, '"../db"')
    assert tgdag("find", "--assume", text)[:2] == (2, "")


@pytest.mark.parametrize(
    "use", ['run_cmd("vault", "token=${get_env("X_TOKEN")}")', 'local[get_env("X_TOKEN")]']
)
def test_a_diagnostic_never_repeats_the_environment(tree, tgdag, use):
    app_on(tree, use)
    result = tgdag(*FIND, "--env", "X_TOKEN=hunter2")
    assert result.code == 3
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize(
    "command",
    [FIND, ("find", "--json", "--reading"), ("show", "app"), ("simulate",), ("lint",), ("graph",)],
)
def test_run_cmd_is_never_run(tree, tgdag, tmp_path, command):
    call = f'run_cmd("touch", "{tmp_path}/ran")'
    top = app_on(tree, call, side_effect=call)
    tree({"db/terragrunt.hcl": f"inputs = {{ x = {call} }}\n"})
    before = sorted(top.rglob("*"))
    result = tgdag(*command)
    assert "run_cmd" in result.stdout + result.stderr
    assert not (tmp_path / "ran").exists()
    assert sorted(top.rglob("*")) == before


def test_units_that_fail_for_one_cause_make_one_diagnostic(tree, tgdag):
    unit = include("../root.hcl", "expose = true") + dependency("db", "include.root.locals.db")
    tree(
        {
            "root.hcl": local(db='get_env("X_DB")'),
            **{f"u{n}/terragrunt.hcl": unit for n in range(9)},
        }
    )
    result = tgdag("find", "--dag")
    assert result.stderr.count("error:") == 1
    assert "in 9 units: u0, u1, u2 and 6 more" in result.stderr


def test_an_unknown_that_no_edge_uses_does_no_harm(tree, tgdag):
    app_on(tree, "local.all.db", all='merge({ id = get_aws_account_id() }, { db = "../db" })')
    result = tgdag(*FIND)
    assert (result.code, result.stderr, edges(result)["app"]) == (0, "", ["db"])


def test_only_the_selected_units_need_be_complete(tree, tgdag):
    app_on(tree, "local.nope")
    assert tgdag("find", "--dag", "--filter", "db") == (0, "db\n", "")


def test_an_unknown_edge_anywhere_could_be_a_dependent(tree, tgdag):
    app_on(tree, "local.nope")
    assert tgdag("find", "--filter", "...db")[:2] == (3, "db\n")


def test_try_among_locals_does_not_rescue_a_missing_local(tree, tgdag):
    app_on(tree, "local.db", db='try(local.nope, "../db")')
    assert tgdag(*FIND).code == 3


def test_locals_in_a_cycle_are_named(tree, tgdag):
    app_on(tree, "local.a", a="local.b", b="local.a")
    result = tgdag(*FIND)
    assert result.code == 3
    assert "local.b (app/terragrunt.hcl:3) uses local.a" in result.stderr
    assert "depends on itself" in result.stderr


def test_files_that_read_each_other_are_named(tree, tgdag):
    app_on(tree, 'read_terragrunt_config("../a.hcl").locals.x')
    tree(
        {
            f"{a}.hcl": local(x=f'read_terragrunt_config("{b}.hcl").locals.x')
            for a, b in ("ab", "ba")
        }
    )
    result = tgdag(*FIND)
    assert result.code == 3
    assert "a.hcl -> b.hcl -> a.hcl" in result.stderr


def test_a_syntax_error_in_a_read_file_is_not_rescued_by_try(tree, tgdag):
    app_on(tree, 'try(read_terragrunt_config("../env.hcl").locals.db, "../other")')
    tree({"env.hcl": 'locals {\n  db = "../db\n}\n'})
    result = tgdag(*FIND)
    assert (result.code, edges(result)["app"]) == (3, [])
    assert "env.hcl:2" in result.stderr


def test_an_argument_made_from_a_variable_is_not_quoted(tree, tgdag):
    path = 'run_cmd("ask", base64encode(get_env("X_TOKEN")))'
    tree({"app/terragrunt.hcl": dependency("db", path)})
    result = tgdag(*FIND, "--env", "X_TOKEN=hunter2")
    assert "--assume 'run_cmd(ARGUMENTS)=VALUE'" in result.stderr
