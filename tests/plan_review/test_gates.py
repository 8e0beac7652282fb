import pytest

from tests.plan_files import RECORDED, plan, resource
from tests.support import units

GATES = ("destroy", "replace", "drift", "change")
STEADY = resource("x.steady", "no-op")


@pytest.mark.parametrize(
    ("document", "failing"),
    [
        (plan(STEADY), ""),
        (plan(resource("x.y", "create")), "change"),
        (plan(resource("x.y", "delete")), "destroy change"),
        (plan(resource("x.y", "create", "delete")), "destroy replace change"),
        (plan(resource("x.y", "forget")), "change"),
        (plan(resource("x.y", "teleport")), "destroy replace change"),
        (plan(resource("x.y", "no-op", previous_address="x.old")), "change"),
        (plan(outputs={"url": {"actions": ["update"]}}), "change"),
        (plan(STEADY, resource_drift=[resource("x.steady", "update")]), "drift"),
    ],
    ids=["idle", "create", "delete", "replace", "forget", "new", "move", "output", "drift"],
)
def test_each_gate_stops_what_it_names(tgdag, document, failing):
    codes = {
        gate: tgdag("plans", "-", "--fail-on", gate, stdin=document.encode()) for gate in GATES
    }
    assert [gate for gate, result in codes.items() if result.code == 1] == failing.split()


@pytest.mark.parametrize(
    ("glob", "stopped"),
    [
        ("*", []),
        ("x.y[0]", ["b"]),
        ("x.y[*]", ["b"]),
        ("x.y", ["a", "b"]),
        ('module.m["arn:1"].*', ["a"]),
        ("a:*", ["b"]),
        ("./?/:*.y*", []),
        ("*a*", ["a"]),
    ],
)
def test_allow_takes_address_globs_with_literal_brackets(tree, tgdag, glob, stopped):
    tree(units({"a": [], "b": []}))
    tree({"json/a/tfplan.json": plan(resource("x.y[0]", "delete"))})
    tree({"json/b/tfplan.json": plan(resource('module.m["arn:1"].x.y', "delete"))})
    result = tgdag("plans", "json", "--fail-on=destroy,drift", "--allow", glob, "--format=json")
    assert [finding["unit"] for finding in result.json["findings"]] == stopped


def test_a_mistyped_gate_is_refused(tgdag):
    result = tgdag("plans", "-", "--fail-on", "destory")
    assert result.code == 2
    assert "did you mean destroy?" in result.stderr


CHANGES = RECORDED / "plan-all-actions-tofu" / "plan.json"


@pytest.mark.parametrize(
    ("words", "plain"),
    [
        ([], 2),
        ([CHANGES, "--no-such-flag"], 2),
        ([CHANGES, "--format", "yaml"], 2),
        ([CHANGES, "--fail-on", "typo"], 2),
        ([CHANGES, "--fail-on", "destroy"], 1),
        ([CHANGES, "--out-dir", "."], 2),
        ([CHANGES.with_suffix(".txt")], 2),
        (["absent.json"], 2),
        (["json", "--filter", "[", "--working-dir", "sound"], 2),
        (["json", "--working-dir", "absent"], 2),
        (["json", "--working-dir", "incomplete"], 3),
        (["json", "--working-dir", "cyclic"], 1),
        (["truncated", "--working-dir", "sound"], 2),
    ],
    ids=lambda value: None if isinstance(value, int) else " ".join(map(str, value[-2:]))[-30:],
)
def test_under_detailed_exitcode_every_failure_is_1(tree, tgdag, words, plain):
    unresolved = 'dependencies {\n  paths = [run_cmd("which")]\n}\n'
    tree({"json/a/tfplan.json": CHANGES.read_bytes(), "truncated/a/tfplan.json": "{"})
    tree({"incomplete/a/terragrunt.hcl": unresolved, "sound/a/terragrunt.hcl": ""})
    tree({"cyclic/a/terragrunt.hcl": 'dependencies {\n  paths = ["../a"]\n}\n'})
    assert tgdag("plans", *words).code == plain
    assert tgdag("plans", *words, "--detailed-exitcode").code == 1


def test_terraforms_spelling_of_the_flag_works(tgdag):
    assert tgdag("plans", CHANGES, "-detailed-exitcode").stdout.startswith("UNIT")
    assert tgdag("plans", "-detailed-exitcode", "--no-such-flag").code == 1


def test_a_gate_names_ten_addresses_and_counts_the_rest(tree, tgdag):
    tree({"plan.json": plan(*(resource(f"x.y[{index}]", "delete") for index in range(12)))})
    [finding] = tgdag("plans", "plan.json", "--fail-on", "destroy", "--format", "json").json[
        "findings"
    ]
    assert finding["details"][-2:] == ["x.y[9]", "and 2 more"]
