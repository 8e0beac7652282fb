import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plan_files import RECORDED, plan, resource, state
from tgdag.base.diagnostics import InputError
from tgdag.plan_review.summary import summarize
from tgdag.resources.moves import find_moves
from tgdag.resources.state_diff import compare_states
from tgdag.terraform.plan import parse_plan
from tgdag.terraform.state import parse_state


def recorded(name):
    return (RECORDED / name).read_bytes()


PLAN = recorded("plan-all-actions-tofu/plan.json")
STATE = recorded("state-anatomy-terraform/terraform.tfstate")
ENCRYPTED = b'{"serial": 1, "lineage": "x", "encrypted_data": "AA==", "encryption_version": "v0"}'

NOT_PLANS = {
    "this is a saved plan (a zip), not JSON": recorded("plan-zip-tofu/tfplan"),
    "this is the text of a plan, not JSON": recorded("plan-zip-tofu/plan.txt"),
    "this is the event log of a run with -json": recorded("apply-parallelism-10-tofu/apply.jsonl"),
    "not valid JSON: it ends too early; is it truncated?": PLAN[:5000],
    "the file is empty": b"",
    "there is other text besides the JSON document": PLAN + PLAN,
    "this is a state, not a plan": recorded("state-anatomy-terraform/show.json"),
    "this JSON is not a plan": b"{}",
    "the top level should be an object": b"[]",
    "this file is encrypted": ENCRYPTED,
    "format version 2.0 is newer than tgdag reads (1.x)": plan(format_version="2.0").encode(),
    "resource_changes should be a list": plan(resource_changes={}).encode(),
    "resource_changes[0].change.actions is missing": plan(resource("x.y")).encode(),
    "errored should be true or false": plan(errored="true").encode(),
}
NOT_STATES = {
    "this is a plan, not a state": PLAN,
    "this file is encrypted": ENCRYPTED,
    "state format 3 is older than tgdag reads": state(version=3).encode(),
    "state format 5 is newer than tgdag reads": state(version=5).encode(),
    "this is the backend's configuration": b'{"version": 3, "backend": {"type": "s3"}}',
    "serial should be a whole number": state(serial="1").encode(),
    "resources[0].mode should be managed, data or": STATE.replace(b'"managed"', b'"MANAGED"'),
    "resources[1].instances[0].status should be": STATE.replace(b'"tainted"', b'"Tainted"'),
    "not valid JSON: NaN is not a number": state({"x.y": {"size": float("nan")}}).encode(),
    "this is not a state": b'{"name": "package"}',
}


@pytest.mark.parametrize("cause", NOT_PLANS)
def test_what_is_no_plan_is_named_for_what_it_is(tgdag, cause):
    result = tgdag("tf", "moved", "-", stdin=NOT_PLANS[cause])
    assert (result.code, result.stdout) == (2, "")
    assert f"error: {cause}" in result.stderr


@pytest.mark.parametrize("cause", NOT_STATES)
def test_what_is_no_state_is_named_for_what_it_is(tgdag, cause):
    result = tgdag("tf", "state", "-", stdin=NOT_STATES[cause])
    assert (result.code, result.stdout) == (2, "")
    assert f"error: {cause}" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_the_clean_one(encoding):
    saved = STATE.decode().replace("\n", "\r\n").encode(encoding)
    assert parse_state(saved, "state") == parse_state(STATE, "state")


def damaged(document, data):
    """`document` with one value, at any depth, replaced by one of another type."""
    parent = top = json.loads(document)
    while True:
        keys = list(parent) if isinstance(parent, dict) else range(len(parent))
        key = data.draw(st.sampled_from(keys))
        nested = parent[key] and isinstance(parent[key], dict | list)
        if not nested or data.draw(st.integers(0, 5)) == 5:
            break
        parent = parent[key]
    parent[key] = data.draw(st.sampled_from([None, True, 1.5, "x", [], [[1]], [{}], {"a": []}]))
    return json.dumps(top).encode()


@given(st.data())
def test_a_wrong_type_anywhere_in_a_plan_is_at_worst_an_input_error(data):
    entries = json.loads(PLAN)["resource_changes"]
    document = json.dumps({"format_version": "1.2", "resource_changes": entries})
    try:
        read = parse_plan(damaged(document, data), "plan")
        summary, repair = summarize("unit", read), find_moves(read)
    except InputError as error:
        assert error.location.file == "plan"
    else:
        assert summary.counts["destroy"] == len(repair.destroyed) + repair.saved


@given(st.data())
def test_a_wrong_type_anywhere_in_a_state_is_at_worst_an_input_error(data):
    try:
        read = parse_state(damaged(STATE, data), "state")
    except InputError as error:
        assert error.location.file == "state"
    else:
        assert compare_states(read, read) == []


def test_a_brief_plan_leaves_out_only_what_is_idle():
    document = plan(
        resource("x.idle", "no-op"),
        resource("x.moved", "no-op", previous_address="x.old"),
        resource("x.imported", "no-op", change={"importing": {}}),
        resource("x.gone", "delete"),
    )
    changes = parse_plan(document.encode(), "plan.json", brief=True).changes
    assert [change.address for change in changes] == ["x.moved", "x.imported", "x.gone"]


def test_drift_beside_idle_resources_is_no_refresh_only_plan():
    document = plan(resource("x.y", "no-op"), resource_drift=[resource("x.y", "update")])
    assert parse_plan(document.encode(), "plan.json", brief=True).detailed_exitcode == 0
