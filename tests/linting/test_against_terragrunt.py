"""Where a rule says that Terragrunt fails or misorders, the real program does."""

import json

import pytest

from tests.linting import contract_cases
from tests.linting.cases import HITS, INNOCENT, order
from tests.linting.support import block, include, remote_state, unit
from tests.support import run_tool

pytestmark = pytest.mark.tools("terragrunt", "tofu")

OWN_STATE = remote_state("local", 'path = "${get_terragrunt_dir()}/own.tfstate"')


def terragrunt(*arguments, cwd, check=False):
    return run_tool(
        "terragrunt", "--non-interactive", "--no-color", *arguments, cwd=cwd, check=check
    )


def run_all(top, command="apply"):
    return terragrunt("run", "--all", "--", command, cwd=top)


def listed(top):
    return terragrunt("find", "--dag", cwd=top, check=True).stdout.split()


def states(top):
    found = top.glob("**/*.tfstate")
    return [path for path in found if ".terraform" not in path.parts]


@pytest.mark.parametrize(
    ("rule", "case", "command", "complaint"),
    [
        ("syntax-error", "in inputs", "apply", "Invalid expression"),
        ("missing-include", "by search", "apply", "no.hcl"),
        ("cycle", "of two", "apply", "cycle"),
        ("missing-dependency", "no directory", "apply", "vcp"),
        ("undeclared-dependency", "no block", "apply", 'named "vpc"'),
        ("undeclared-dependency", "block not merged", "apply", 'named "vpc"'),
        ("undeclared-dependency", "in an exposed include", "apply", "dependency"),
        ("undeclared-dependency", "in locals", "apply", "locals"),
        ("unknown-output", "mock not merged", "apply", 'named "name"'),
        ("unknown-output", "mock merged only for plan", "apply", 'named "name"'),
        ("invalid-config", "block", "apply", "Unsupported block type"),
        ("invalid-config", "argument", "apply", "Unsupported argument"),
        ("invalid-config", "no config_path", "apply", "Missing required argument"),
        ("invalid-config", "beside outputs", "apply", 'named "output"'),
        ("missing-mock", "other mock", "plan", 'named "id"'),
        ("missing-mock", "outputs skipped", "apply", "Unsupported attribute"),
        ("not-runnable", "no files", "apply", "Did not find any Terraform files"),
        ("not-runnable", "files only below", "apply", "No configuration files"),
        ("unused-dependency", "never read", "plan", "detected no outputs"),
        ("nested-include", "nested", "apply", "one level of includes"),
    ],
)
def test_the_run_fails(tree, rule, case, command, complaint):
    result = run_all(tree(HITS[rule][case][0]), command)
    assert result.code == 1
    assert complaint in result.stderr


@pytest.mark.parametrize(
    ("rule", "case"),
    [
        ("undeclared-dependency", "across includes"),
        ("undeclared-dependency", "branch not taken"),
        ("unknown-output", "merged mock"),
        ("unknown-output", "generated"),
        ("unknown-output", "beside a source"),
        ("unknown-output", "mock of a module with no outputs"),
        ("not-runnable", "generated"),
    ],
)
def test_the_innocent_tree_applies(tree, rule, case):
    result = run_all(tree(INNOCENT[rule][case]))
    assert result.code == 0, result.stderr


def test_a_dependency_on_a_file_orders_nothing(tree):
    assert listed(tree(HITS["dependency-on-file"]["file"][0])) == ["app", "vpc"]


def test_an_unresolved_edge_takes_the_units_other_edges_with_it(tree):
    files = HITS["unresolved-edge"]["unset variable"][0]
    top = tree(files | unit("app", files["app/terragrunt.hcl"], order("vpc")))
    assert listed(top) == ["app", "vpc"]


def test_a_shadowed_edge_still_orders(tree):
    assert listed(tree(HITS["shadowed-dependency"]["disabled"][0])) == ["vpc", "app"]
    assert listed(tree(INNOCENT["shadowed-dependency"]["deep merge"])) == ["app", "vpc"]


def test_a_mock_is_applied(tree):
    code = 'variable "v" {}\noutput "got" { value = var.v }\n'
    top = tree(HITS["mock-on-apply"]["empty list"][0] | {"app/main.tf": code})
    terragrunt("apply", "-auto-approve", cwd=top / "app", check=True)
    [state] = states(top)
    assert json.loads(state.read_text())["outputs"]["got"]["value"] == "mock"


def test_state_without_a_backend_is_in_the_cache(tree):
    top = tree(HITS["state-in-cache"]["own files"][0])
    assert run_all(top).code == 0
    [state] = states(top)
    assert ".terragrunt-cache" in state.parts


def test_a_unit_that_shares_a_state_destroys_what_the_other_made(tree, lint):
    root = remote_state("local", 'path = "${get_parent_terragrunt_dir()}/one.tfstate"')
    files = {"root.hcl": root} | unit("a", include())
    files |= unit("b", include(), order("a"), code='resource "terraform_data" "other" {}\n')
    assert len(lint(files, "duplicate-state-key")["findings"]) == 1
    result = run_all(tree({}))
    assert "1 added, 0 changed, 1 destroyed" in result.stdout + result.stderr


def test_a_hidden_dependency_is_run_too_early(tree, lint):
    reader = block(
        'data "terraform_remote_state" "vpc"', 'backend = "local"', "config = { path = var.path }"
    )
    given = 'inputs = { path = "${get_terragrunt_dir()}/../vpc/own.tfstate" }\n'
    files = unit("vpc", OWN_STATE) | unit("app", given, code=reader + 'variable "path" {}\n')
    assert len(lint(files, "hidden-dependency")["findings"]) == 1
    top = tree({})
    assert listed(top) == ["app", "vpc"]
    result = terragrunt("apply", "-auto-approve", cwd=top / "app")
    assert "Unable to find remote state" in result.stderr


FAILING = (
    *("missing-source", "missing-file", "invalid-expression", "missing-value", "output-in-source"),
    *("duplicate-generate", "undeclared-reference", "input-type", "conditional-failure"),
)


@pytest.mark.parametrize(
    ("rule", "case"), [(rule, case) for rule in FAILING for case in contract_cases.HITS[rule]]
)
def test_what_certainly_fails_does_and_simulate_knows_how(tree, tgdag, monkeypatch, rule, case):
    top = tree(unit("bystander") | contract_cases.HITS[rule][case][0])
    monkeypatch.setenv("X_STAGE", "prod")
    (top / ".terragrunt-filters").write_text("!./catalog\n")
    real = run_all(top)
    assert real.code == 1
    unmet = ("undeclared-reference", "input-type", "null in a string", "of a module")
    if rule not in unmet and case not in unmet:
        flags = "--terragrunt-version", "1.0.6", "--env", "X_STAGE=prod"
        predicted = tgdag("simulate", *flags)
        started = "Apply complete" in real.stdout + real.stderr
        assert (predicted.code, "[refused]" in predicted.stderr) == (not started, not started)
        assert f"[{rule.replace('conditional-failure', 'missing-' + case)}]" in predicted.stderr
        assert tgdag("ci", "gitlab", *flags).code == predicted.code


BROKEN = "inputs = { a = 1 + }\n"
READ = 'read_terragrunt_config("../broken.hcl")'


@pytest.mark.parametrize(
    "text",
    [
        BROKEN,
        'include "x" { path = "../broken.hcl" }',
        f"locals {{ a = {READ} }}",
        f"inputs = {{ a = {READ}.inputs }}",
        f"inputs = {{ a = try({READ}.inputs, 1) }}",
    ],
)
def test_simulate_knows_what_a_syntax_error_outside_the_edges_stops(tree, tgdag, text):
    real = run_all(tree(unit("bystander") | unit("app", text) | {"broken.hcl": BROKEN}))
    predicted = tgdag("simulate", "--terragrunt-version", "1.0.6", "--format", "csv")
    started = "Apply complete" in real.stdout + real.stderr
    assert ("[refused]" in predicted.stderr) == (not started)
    assert ("failed" in predicted.stdout) == (started and real.code == 1)


@pytest.mark.parametrize(
    ("rule", "case", "command"),
    [
        ("missing-input", "no inputs", "apply"),
        ("invalid-mock", "type", "plan"),
        ("invalid-mock", "key", "plan"),
        ("invalid-mock", "argument", "plan"),
    ],
)
def test_a_broken_contract_fails(tree, rule, case, command):
    assert run_all(tree(contract_cases.HITS[rule][case][0]), command).code == 1


@pytest.mark.parametrize(
    ("rule", "case"),
    [
        *(("missing-file", case) for case in contract_cases.INNOCENT["missing-file"]),
        *(("input-type", case) for case in list(contract_cases.INNOCENT["input-type"])[:-1]),
        ("output-in-source", "under try"),
        ("duplicate-generate", "deep"),
        ("missing-input", "generated var file"),
    ],
)
def test_a_sound_contract_applies(tree, rule, case):
    result = run_all(tree(contract_cases.INNOCENT[rule][case]))
    assert result.code == 0, result.stderr
