import json

import pytest

from tests.plan_files import RECORDED, expected, state
from tests.support import run_tool

PAIRS = expected("state-push-tofu")["pairs"]
THINGS = {"terraform_data.a": {"id": "1", "input": None}, "terraform_data.b": {"id": "2"}}


def with_instance(**fields):
    document = json.loads(state(THINGS))
    document["resources"][0]["instances"][0].update(fields)
    return json.dumps(document)


NO_INSTANCES = [json.loads(state(THINGS))["resources"][0] | {"instances": []}]
SITUATIONS = {
    "an empty source": ("", state(THINGS), "no-source"),
    "an empty destination": (state(THINGS), "", "empty-destination"),
    "no lineage, lower serial": (state(lineage=""), state(THINGS, serial=9), "no-lineage"),
    "over no lineage": (state(), state(THINGS, serial=9, lineage=""), "no-lineage"),
    "resources reordered": (state(reversed(THINGS.items())), state(THINGS), "identical"),
    "another writer": (state(THINGS, terraform_version="1.5.0"), state(THINGS), "identical"),
    "an unknown field": (with_instance(note=1), state(THINGS), "identical"),
    "a taint": (with_instance(status="tainted"), state(THINGS), "forked"),
    "attributes reordered": (
        with_instance(attributes={"input": None, "id": "1"}),
        state(THINGS),
        "forked",
    ),
    "over no instances": (state(), state(lineage="two", resources=NO_INSTANCES), "other-lineage"),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_verdict_is_the_recorded_one(tgdag, name):
    force = ["--force"] * PAIRS[name]["force"]
    folder = RECORDED / "state-push-tofu" / name
    result = tgdag("tf", "push-check", "source.tfstate", "destination.tfstate", *force, cwd=folder)
    assert result.code == PAIRS[name]["exit_code"]


@pytest.mark.parametrize("name", SITUATIONS)
def test_each_situation_has_its_reason(tree, tgdag, name):
    source, destination, reason = SITUATIONS[name]
    tree({"source": source, "destination": destination})
    answer = tgdag("tf", "push-check", "source", "destination", "--format", "json").json
    assert answer["reason"] == reason


@pytest.mark.tools("tofu")
@pytest.mark.parametrize("name", SITUATIONS)
def test_the_real_tool_agrees(tree, tgdag, name):
    source, destination, _ = SITUATIONS[name]
    top = tree({"source": source, "terraform.tfstate": destination})
    predicted = tgdag("tf", "push-check", "source", "terraform.tfstate").code
    assert run_tool("tofu", "state", "push", "source", cwd=top, check=False).code == predicted


def test_an_accepted_push_warns_of_the_managed_objects_that_it_drops(tree, tgdag):
    tree({"new": state(serial=2), "old": state({"x.kept": {}, "data.x.read": {}})})
    result = tgdag("tf", "push-check", "new", "old", "--format", "json")
    assert (result.code, result.json["dropped"]) == (0, ["x.kept"])
    assert "would drop 1 object from the state [push-drops-resources]" in result.stderr


def test_a_pull_that_prints_nothing_may_have_failed(tree, tgdag):
    tree({"state": state(THINGS)})
    result = tgdag("tf", "push-check", "state", "-", stdin=b"")
    assert result.code == 3
    assert "or the pull failed [empty-stdin]" in result.stderr


def test_a_missing_source_and_an_unreadable_destination_are_bad_input(tree, tgdag):
    tree({"state": state(), "folder/file": ""})
    assert tgdag("tf", "push-check", "absent", "state").code == 2
    assert tgdag("tf", "push-check", "state", "folder").code == 2


def test_the_output_of_show_cannot_be_pushed(tgdag):
    shown = RECORDED / "state-anatomy-terraform" / "show.json"
    result = tgdag("tf", "push-check", shown, "absent")
    assert result.code == 2
    assert "no serial or lineage" in result.stderr


@pytest.mark.parametrize("words", [["push-check", "-"], ["state", "-"], ["walk", "--graph", "-"]])
def test_stdin_is_not_read_as_two_files(tgdag, words):
    result = tgdag("tf", *words, "-")
    assert result == (2, "", "error: only one of the files can come from stdin\n")
