import json
from pathlib import Path

import pytest

from tests.plan_files import RECORDED, expected, plan, resource
from tests.support import run_tool


@pytest.fixture
def moved(tree, tgdag):
    def run(*resources, **keys):
        tree({"plan.json": plan(*resources, **keys)})
        return tgdag("tf", "moved", "plan.json", "--format", "json").json

    return run


def pairs(answer):
    return sorted((move["from"], move["to"]) for move in answer["moved"])


def gone(address, reason=None, **values):
    return resource(address, "delete", before={"id": address, **values}, action_reason=reason)


def new(address, **values):
    return resource(address, "create", after=values, unknown={"id": True})


def test_count_to_for_each_gives_the_blocks_that_repaired_the_recorded_plan(tgdag):
    case = "plan-count-to-foreach-tofu"
    answer = tgdag("tf", "moved", RECORDED / case / "plan.json", "--format", "json").json
    assert pairs(answer) == pairs(expected(case)["repair"])
    assert answer["destroyed"] == []


def test_identical_objects_are_listed_and_not_paired(tgdag):
    file = RECORDED / "plan-ambiguous-move-terraform" / "plan.json"
    answer = tgdag("tf", "moved", file, "--format", "json").json
    assert answer["moved"] == []
    assert answer["ambiguous"] == [
        {
            "from": ["random_id.key[0]", "random_id.key[1]"],
            "to": ['random_id.key["blue"]', 'random_id.key["green"]'],
        }
    ]


def test_an_item_removed_from_the_middle_needs_for_each_first(tgdag):
    result = tgdag("tf", "moved", RECORDED / "plan-count-middle-removal-terraform" / "plan.json")
    assert (result.code, result.stdout) == (0, "")
    assert "local_file.queue[2] -> local_file.queue[1]" in result.stderr
    assert "for_each is needed first" in result.stderr


def test_items_that_shift_by_updates_in_a_counted_module_need_for_each_too(moved):
    update = {"before": {"id": "1", "name": "a"}, "after": {"id": "1", "name": "b"}}
    answer = moved(
        resource("module.m[0].x.y", "update", **update), gone("module.m[1].x.y", name="b")
    )
    shifts = [{"from": "module.m[1].x.y", "to": "module.m[0].x.y"}]
    assert answer["needs_for_each"] == [{"block": "module.m", "shifts": shifts}]


def test_dropping_the_last_item_is_no_shift(moved):
    answer = moved(resource("x.y[0]", "no-op"), gone("x.y[1]", name="b"))
    assert (answer["needs_for_each"], answer["destroyed"]) == ([], ["x.y[1]"])


@pytest.mark.parametrize(
    ("before", "after", "unknown", "paired"),
    [
        ({"a": 1, "b": 2}, {"a": 1}, {"b": True}, True),
        ({"a": 1, "b": 2}, {"a": 1, "b": 3}, {}, False),
        ({"a": [1, 2]}, {"a": [1, None]}, {"a": [False, True]}, True),
        ({"a": [1, 2, 3]}, {"a": [1, None]}, {"a": [False, True]}, False),
        ({"tags": {"x": "1", "y": "2"}}, {"tags": {"x": "1"}}, {"tags": {}}, False),
        ({"a": 1, "tags": {}, "note": ""}, {"a": 1, "tags": None, "note": None}, {}, True),
        ({"a": 1, "note": "kept"}, {"a": 1, "note": None}, {}, False),
        ({"a": True}, {"a": 1}, {}, False),
    ],
)
def test_every_known_value_must_agree(moved, before, after, unknown, paired):
    answer = moved(
        resource("x.old", "delete", before=before),
        resource("x.new", "create", after=after, unknown=unknown),
    )
    assert pairs(answer) == [("x.old", "x.new")] * paired


def test_an_object_that_fits_two_new_ones_is_ambiguous(moved):
    vague = resource("x.c", "create", after={}, unknown={"id": True, "name": True})
    answer = moved(gone("x.a", name="n"), new("x.b", name="n"), vague)
    assert (answer["moved"], len(answer["ambiguous"])) == ([], 2)


def test_other_types_and_deposed_objects_are_never_paired(moved):
    deposed = gone("y.a", name="n") | {"deposed": "0badf00d"}
    assert moved(gone("x.a", name="n"), deposed, new("y.b", name="n"))["moved"] == []


def test_a_module_instance_that_is_still_declared_is_not_moved_whole(moved):
    configuration = {"root_module": {"module_calls": {"a": {"module": {}}}}}
    answer = moved(
        gone("module.a.x.y[0]", "delete_because_count_index", name="n"),
        new("module.b.x.y[0]", name="n"),
        configuration=configuration,
    )
    assert pairs(answer) == [("module.a.x.y[0]", "module.b.x.y[0]")]


def test_a_module_with_one_differing_object_moves_only_the_others(moved):
    answer = moved(
        *(gone("module.a.x.same", name="n"), gone("module.a.x.other", name="1")),
        *(new("module.b.x.same", name="n"), new("module.b.x.other", name="2")),
    )
    assert pairs(answer) == [("module.a.x.same", "module.b.x.same")]
    assert answer["destroyed"] == ["module.a.x.other"]


def test_values_nested_past_the_limit_are_refused(tgdag):
    deep = json.loads("[" * 200 + "]" * 200)
    document = plan(gone("x.a", value=deep), new("x.b", value=deep))
    assert "past the limit on nesting" in tgdag("tf", "moved", "-", stdin=document.encode()).stderr


def test_five_thousand_module_instances_are_paired(moved):
    entries = []
    for n in range(5000):
        entries += [gone(f"module.m[{n}].x.y", name=n), gone(f"module.m[{n}].z.z")]
        entries += [new(f'module.m["k{n}"].x.y', name=n), new(f'module.m["k{n}"].z.z')]
    assert pairs(moved(*entries)) == sorted(
        (f"module.m[{n}]", f'module.m["k{n}"]') for n in range(5000)
    )


ITEM = """
variable "name" {}
resource "terraform_data" "named" { input = var.name }
resource "terraform_data" "alike" {}
module "inner" { source = "../leaf" }
"""
BEFORE = """
locals { names = ["zeta", "a \\"b\\" $${c}", "mid"] }
resource "terraform_data" "listed" {
  count = 3
  input = "listed ${local.names[count.index]}"
}
resource "terraform_data" "old_name" { input = "renamed" }
resource "terraform_data" "pair" {
  count = 2
  input = "pair ${count.index}"
}
module "counted" {
  source = "./item"
  count  = 3
  name   = local.names[count.index]
}
module "keyed" {
  source   = "./item"
  for_each = { blue = "same" }
  name     = each.value
}
module "old_call" {
  source = "./item"
  name   = "call"
}
"""
AFTER = """
locals { names = ["zeta", "a \\"b\\" $${c}", "mid"] }
resource "terraform_data" "listed" {
  for_each = toset(local.names)
  input    = "listed ${each.key}"
}
resource "terraform_data" "new_name" { input = "renamed" }
resource "terraform_data" "pair" { input = "pair 0" }
resource "terraform_data" "split_off" { input = "pair 1" }
module "counted" {
  source   = "./item"
  for_each = toset(local.names)
  name     = each.key
}
module "keyed" {
  source   = "./item"
  for_each = { green = "same" }
  name     = each.value
}
module "new_call" {
  source = "./item"
  name   = "call"
}
"""


@pytest.mark.tools("tofu")
def test_with_the_printed_blocks_a_real_plan_destroys_nothing(tree, tgdag):
    def tofu(*words):
        return run_tool("tofu", *words, cwd=".").stdout

    def planned_actions():
        tofu("plan", "-out=tfplan")
        Path("plan.json").write_text(tofu("show", "-json", "tfplan"))
        entries = json.loads(Path("plan.json").read_text())["resource_changes"]
        return {action for entry in entries for action in entry["change"]["actions"]}

    leaf = 'resource "terraform_data" "leaf" {}\n'
    tree({"main.tf": BEFORE, "item/main.tf": ITEM, "leaf/main.tf": leaf})
    tofu("init")
    tofu("apply", "-auto-approve")
    tree({"main.tf": AFTER})
    tofu("init")
    assert "delete" in planned_actions()

    blocks = tgdag("tf", "moved", "plan.json").stdout
    tree({"moved.tf": blocks})
    assert planned_actions() == {"no-op"}
    assert blocks.count("from = module.") == 5
