import pytest

from tests.plan_files import RECORDED, expected, state, zipped
from tgdag.base import limits

CASE = RECORDED / "plan-zip-tofu"
APPLIES = expected(CASE.name)["apply_against"]
FIRST_PLAN = RECORDED / "tree-mock-baked-tofu" / "plans" / "network" / "tfplan.tfplan"
VERDICTS = {
    "Saved plan is stale": "stale",
    "Saved plan does not match the given state": "other-state",
}


def test_members_origin_and_drift_are_listed(tgdag):
    answer = tgdag("tf", "saved-plan", CASE / "tfplan", "--format", "json").json
    assert [member["name"] for member in answer["members"]] == expected(CASE.name)["members"]
    assert (answer["state"]["serial"], answer["verdict"]) == (1, None)
    assert [(x["address"], x["kind"]) for x in answer["drift"]] == [("local_file.flag", "removed")]


@pytest.mark.parametrize("name", APPLIES)
def test_the_verdict_is_what_the_recorded_apply_said(tgdag, name):
    current = CASE / "states" / f"{name}.tfstate"
    result = tgdag("tf", "saved-plan", CASE / "tfplan", "--state", current, "--format", "json")
    (verdict,) = [VERDICTS[error] for error in APPLIES[name]["errors"]] or ["current"]
    assert (result.code, result.json["verdict"]) == (APPLIES[name]["exit_code"], verdict)


@pytest.mark.parametrize(
    ("file", "current", "verdict"),
    [
        (FIRST_PLAN, "", "current"),
        (FIRST_PLAN, state(), "stale"),
        (CASE / "tfplan", "", "other-state"),
    ],
    ids=["still no state", "a state since", "the state is gone"],
)
def test_no_state_on_either_side(tgdag, file, current, verdict):
    flags = ("--state", "-", "--format", "json")
    assert (
        tgdag("tf", "saved-plan", file, *flags, stdin=current.encode()).json["verdict"] == verdict
    )


def test_drift_names_attributes_and_leaves_out_data_sources(tree, tgdag):
    before = state({"x.a": {"size": 1, "id": "a"}, "data.x.b": {"now": 1}})
    after = state({"x.a": {"size": 2, "id": "a"}, "data.x.b": {"now": 2}, "x.imported": {}})
    tree({"saved": zipped({"tfplan": "", "tfstate": after, "tfstate-prev": before})})
    assert tgdag("tf", "saved-plan", "saved").stdout.endswith("Drift\n  ~ x.a: size\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        ((CASE / "tfplan").read_bytes()[:2000], "is it truncated?"),
        ((CASE / "plan.json").read_bytes(), "not a saved plan, which is a zip"),
        (b'{"meta": {}, "encrypted_data": "AA==", "encryption_version": "v0"}', "is encrypted"),
        (zipped({"readme": ""}), "it has no tfplan member"),
        (zipped({"tfplan": "", "tfstate": "{"}), "saved:tfstate:1:2: error: not valid JSON"),
    ],
    ids=["empty", "truncated", "json", "encrypted", "another zip", "bad member"],
)
def test_an_unusable_file_is_named_for_what_it_is(tree, tgdag, content, cause):
    tree({"saved": content})
    result = tgdag("tf", "saved-plan", "saved")
    assert (result.code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_zip_that_unpacks_beyond_the_limit_is_refused(tree, tgdag, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_SIZE", limits.UNPACKED_SIZE._replace(maximum=10_000))
    tree({"saved": zipped({"tfplan": " " * 6000, "tfstate": " " * 6000})})
    result = tgdag("tf", "saved-plan", "saved")
    assert result.code == 2
    assert "past the limit on unpacked size of a saved plan (10,000 bytes)" in result.stderr


def test_damage_anywhere_in_the_zip_is_an_error_of_our_own(tgdag):
    whole = FIRST_PLAN.read_bytes()
    damaged = (whole[:at] + b"\xff" + whole[at + 1 :] for at in range(0, len(whole), 13))
    assert {tgdag("tf", "saved-plan", "-", stdin=data).code for data in damaged} == {0, 2}
