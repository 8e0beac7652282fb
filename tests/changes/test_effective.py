"""What differs in a unit between the revisions, and `--effective`."""

import pytest

from tests.changes.test_watches import EDIT, STAGE

pytestmark = pytest.mark.tools("git")

UNIT = "app/terragrunt.hcl"
INCLUDE = 'include "root" { path = "../root.hcl" }\n'
COMMON = 'locals {{\n  api = "{}"\n  web = "1"\n}}\n'.format
USES = 'inputs = {{ release = read_terragrunt_config("../common.hcl").locals.{} }}'.format
SHARED = {"api/terragrunt.hcl": USES("api"), "web/terragrunt.hcl": USES("web")}


@pytest.fixture
def changes(repo, tgdag):
    def run(files, change):
        repo(files).edit(change)
        (unit,) = tgdag("affected", "--format", "json").json["units"]
        assert bool(tgdag("affected", "--effective").stdout) == bool(unit["changes"])
        return [f"{each['kind']} {each['name']}" for each in unit["changes"]]

    return run


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ('inputs = { a = "@", b = "b" }', "input a"),
        ("inputs = { a = dependency.x.outputs.v@ }", "input a"),
        ('inputs = { a = run_cmd("go", "@") }', "input a"),
        (f'inputs = {{ a = {STAGE} == "prod" ? "@" : "x" }}', "input a"),
        (f'inputs = {{ a = {STAGE} == "prod@" ? "y" : "x" }}', "input a"),
        ('inputs = merge(run_cmd("go"), { a = "@" })', "setting inputs"),
        ('terraform { source = "git::https://h.example/m.git//a?ref=v@" }', "ref v1 → v2"),
        ('terraform { source = "git::https://h.example/m.git//a@?ref=v" }', "source source"),
        ('generate "p" {\n path = "p.tf"\n contents = "# @"\n}', "generate p.tf"),
        ('remote_state {\n backend = "s3"\n config = { region = "@" }\n}', "backend remote_state"),
        ('terraform {\n before_hook "h" { execute = ["go", "@"] }\n}', "hook h"),
        ('dependency "d" {\n enabled = false\n mock_outputs = { a = @ }\n}', "dependency d"),
        ('iam_role = "@"', "setting iam_role"),
        ('errors {\n retry "r" { max_attempts = @ }\n}', "setting errors"),
        ('locals { unused = run_cmd("go", "@") }', "setting run_cmd"),
        ("locals { unused = [0, 1][@] }", "setting what fails to evaluate"),
    ],
)
def test_a_difference_is_named(text, change, changes):
    old, new = (text.replace("@", digit) for digit in "12")
    assert changes({UNIT: INCLUDE, "root.hcl": old}, {"root.hcl": new}) == [change]


@pytest.mark.parametrize(
    ("own", "root"),
    [
        ("", "# @"),
        ("", 'locals { unused = "@" }'),
        ("inputs = { a = 0 }", 'inputs = { a = "@" }'),
        ('inputs = { a = run_cmd("go", get_aws_account_id()) }', "# @"),
        ("inputs = { a = [for x in dependency.d.outputs.all : upper(x)] }", "# @"),
        (f'inputs = {{ a = "${{{STAGE}}}-${{get_env("X_UNSET")}}" }}', "# @"),
    ],
)
def test_what_no_run_would_notice_is_no_effective_change(own, root, changes):
    old, new = (root.replace("@", digit) for digit in "12")
    assert changes({UNIT: INCLUDE + own, "root.hcl": old}, {"root.hcl": new}) == []


def test_moving_a_value_to_an_include_is_no_effective_change(changes):
    inputs = "inputs = { a = 1 }"
    assert (
        changes({UNIT: INCLUDE + inputs, "root.hcl": ""}, {UNIT: INCLUDE, "root.hcl": inputs}) == []
    )


def test_a_label_that_terragrunt_refuses_twice_counts_though_it_is_overridden(changes):
    block = 'generate "p" {\n path = "p.txt"\n contents = ""\n}'
    files = {UNIT: INCLUDE + block, "root.hcl": ""}
    assert changes(files, {"root.hcl": block}) == ["setting generate"]


@pytest.mark.parametrize(
    "text",
    [
        'inputs = { a = sops_decrypt_file("../f") }',
        'inputs = { a = run_cmd("sh", "../f"), b = fileexists("../f") }',
        'locals { a = mark_as_read("../f") }',
        'terraform {\n extra_arguments "v" { optional_var_files = ["../f"] }\n}',
    ],
)
def test_the_file_behind_an_unknown_value_counts(text, changes):
    assert changes({UNIT: text, "f": ""}, {"f": EDIT}) == ["file f"]


def test_a_file_of_the_module_counts(changes):
    assert changes({UNIT: ""}, {UNIT: EDIT, "app/main.tf": ""}) == ["module app/main.tf"]


def test_a_comment_in_data_does_not(changes):
    files = {UNIT: 'inputs = yamldecode(file("../a.yaml"))', "a.yaml": "a: 1\n"}
    assert changes(files, {"a.yaml": "a: 1\n# note\n"}) == []


def test_in_doubt_the_unit_differs(changes):
    text = 'inputs = { a = templatefile("supplied-by-ci", {}) }\n'
    assert changes({UNIT: text}, {UNIT: text + EDIT}) == ["unknown input a"]


def test_only_the_units_of_a_stack_whose_values_change_differ(repo, tgdag):
    block = 'unit "{0}" {{\n source = "../c"\n path = "{0}"\n values = {{ n = {1} }}\n}}\n'.format
    stack = "live/terragrunt.stack.hcl"
    made = repo({stack: block("a", 1) + block("b", 1), "c/terragrunt.hcl": "inputs = values"})
    made.edit({stack: block("a", 1) + block("b", 2)})
    assert tgdag("affected", "--effective").stdout == "live/.terragrunt-stack/b\n"


@pytest.mark.parametrize("format", ["text", "json", "markdown"])
def test_no_value_is_shown(format, repo, tgdag, monkeypatch):
    monkeypatch.setenv("X_REF", "SECRET")
    source = 'terraform {{ source = "git::https://h.example/m.git?ref=${{get_env("X_REF")}}{}" }}'
    made = repo(SHARED | {"common.hcl": COMMON("1"), UNIT: source.format(1)})
    made.edit({"common.hcl": COMMON("SECRET"), UNIT: source.format(2)})
    done = tgdag("affected", "--why", "--format", format)
    assert "release" in done.stdout and "SECRET" not in done.stdout + done.stderr


def test_a_change_to_the_settings_is_said_once(repo, tgdag):
    settings = 'working_dir = "live"\nterragrunt_version = "{}"\n'.format
    made = repo({f"live/{UNIT}": "", "tgdag.toml": settings("1.0.5")})
    made.edit({"tgdag.toml": settings("1.0.6")})
    assert tgdag("affected", "--why").stdout.startswith("app\n  ../tgdag.toml changed\n\n")


def test_markdown_leads_with_the_answer_and_groups_by_what_changed(repo, tgdag):
    guess = {"x/terragrunt.hcl": 'inputs = { x = file(run_cmd("x")) }'}
    repo(SHARED | guess | {"common.hcl": COMMON("1")}).edit({"common.hcl": COMMON("2")})
    rows = tgdag("affected", "--format", "markdown").stdout.splitlines()
    assert rows[2].endswith("3 of 3 units affected (1 on a guess, 1 with no effective change).")
    assert [row for row in rows if row.startswith("###")][-1] == "### Findings"
    groups = [row.split(" | ")[:2] for row in rows if "common.hcl changed" in row]
    assert groups == [["| input `release` changed", "`api`"], ["| no effective change", "`web`"]]


@pytest.mark.parametrize("setting", ["effective = true", "[affected]\neffective = true"])
def test_the_setting_holds_for_ranges_too(setting, repo, tgdag):
    made = repo(SHARED | {"common.hcl": COMMON("1")})
    made.branch("topic", {"common.hcl": COMMON("2")})
    assert tgdag("find", "--filter", "[main]").stdout == "api\nweb\n"
    assert tgdag("find", "--filter", "[main]", "--effective").stdout == "api\n"
    made.edit({"tgdag.toml": setting})
    assert tgdag("find", "--filter", "[main]").stdout == "api\n"
    assert tgdag("affected", "--format", "json").json["spared"] == ["web"]
    assert tgdag("affected", "--effective=false").stdout == "api\nweb\n"
    assert tgdag("affected", "--files", "common.hcl").stdout == "api\nweb\n"
    assert tgdag("affected", "--files", "common.hcl", "--effective").code == 2
