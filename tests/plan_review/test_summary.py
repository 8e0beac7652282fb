import pytest

from tests.plan_files import RECORDED, expected, plan, resource

PLANS = sorted(
    file.parent.name
    for file in RECORDED.glob("*/plan.json")
    if "detailed_exitcode" in expected(file.parent.name)
)


@pytest.fixture
def summary(tgdag):
    def run(document):
        data = document.encode() if isinstance(document, str) else document.read_bytes()
        (unit,) = tgdag("plans", "-", "--format", "json", stdin=data).json["units"]
        return unit

    return run


def reasons(unit):
    return {each["address"]: each["reason"] for each in unit["objects"]}


@pytest.mark.parametrize("case", PLANS)
def test_counts_and_exit_code_are_the_tools_own(tgdag, case):
    want = expected(case)
    result = tgdag("plans", RECORDED / case / "plan.json", "--detailed-exitcode", "--format=json")
    (unit,) = result.json["units"]
    assert result.code == unit["detailed_exitcode"] == want["detailed_exitcode"]
    assert {action: unit[action] for action in want["counts"] or {}} == (want["counts"] or {})


def test_the_text_has_a_table_and_each_loss_with_its_reason(tgdag):
    assert tgdag("plans", "plan.json", cwd=RECORDED / "plan-all-actions-tofu").stdout == (
        "UNIT       ADD  CHANGE  DESTROY  REPLACE  IMPORT  MOVE  FORGET  DRIFT\n"
        "plan.json    4       1        4        3       1     0       1      0\n"
        "\n"
        "plan.json\n"
        "  destroy  terraform_data.dropped   not in the configuration\n"
        "  replace  terraform_data.follower  replace_triggered_by\n"
        "  replace  terraform_data.rebuilt   forced by triggers_replace\n"
        "  forget   terraform_data.released  leaves the state, and is not destroyed\n"
        "  replace  terraform_data.swapped   forced by triggers_replace\n"
        "\n"
        "Changes in 1 of 1 unit: 4 to add, 1 to change, 4 to destroy, 1 to import, 1 to forget.\n"
    )


@pytest.mark.parametrize(
    ("case", "address", "reason"),
    [
        ("plan-taint-tofu", "random_pet.host", "tainted"),
        ("plan-replace-tofu", "random_pet.host", "requested with -replace"),
        ("plan-count-middle-removal-terraform", "local_file.queue[1]", "by content, filename"),
        ("plan-delete-reasons-terraform", "terraform_data.counted[1]", "index is beyond count"),
        ("plan-delete-reasons-terraform", 'terraform_data.keyed["b"]', "key is not in for_each"),
        ("plan-delete-reasons-terraform", "terraform_data.nowhere", "moved to an address"),
        ("plan-delete-reasons-terraform", "terraform_data.shape", "count or for_each was"),
        ("state-anatomy-terraform", "terraform_data.gateway (deposed bdaefbfe)", "a failed"),
        ("plan-drift-terraform", "local_file.removed_by_hand", "deleted outside the tool"),
    ],
)
def test_recorded_reasons_are_worded(summary, case, address, reason):
    assert reason in reasons(summary(RECORDED / case / "plan.json"))[address]


def test_moves_and_drift_are_counted(summary):
    assert summary(RECORDED / "plan-count-to-foreach-moved-tofu" / "plan.json")["move"] == 3
    assert summary(RECORDED / "plan-drift-terraform" / "plan.json")["drift"] == 2


def test_drift_alone_is_a_change_only_in_a_refresh_only_plan(summary):
    drift = [resource("x.y", "update")]
    assert summary(plan(resource_drift=drift))["detailed_exitcode"] == 2
    assert summary(plan(resource("x.y", "no-op"), resource_drift=drift))["detailed_exitcode"] == 0


def test_a_forcing_path_stops_at_a_sensitive_value(summary):
    change = {
        "replace_paths": [["rule", 0, "port"], ["tags", "a b"], ["users", "root-password"]],
        "after_sensitive": {"users": True},
    }
    unit = summary(plan(resource("x.y", "delete", "create", change=change)))
    assert reasons(unit) == {"x.y": 'forced by rule[0].port, tags["a b"], users'}


def test_new_actions_and_reasons_are_reported(tgdag):
    entries = resource("x.a", "teleport"), resource("x.b", "delete", action_reason="because_new")
    result = tgdag("plans", "-", "--format", "json", stdin=plan(*entries).encode())
    assert reasons(result.json["units"][0]) == {"x.a": "teleport", "x.b": "because_new"}
    assert "x.a has actions that tgdag does not know: teleport [unknown-action]" in result.stderr


def test_forget_paired_with_create_replaces_without_destroying(summary):
    unit = summary(plan(resource("x.y", "forget", "create")))
    assert [unit[key] for key in ("add", "destroy", "replace", "forget")] == [1, 0, 1, 1]


def test_an_errored_plan_is_an_error(tgdag):
    result = tgdag("plans", RECORDED / "plan-errored-tofu" / "plan.json")
    assert result.code == 1
    assert "[errored-plan]" in result.stderr
