import pytest

from tests.plan_files import RECORDED, expected, state

ANATOMY = RECORDED / "state-anatomy-terraform"


@pytest.mark.parametrize("file", ["terraform.tfstate", "show.json"])
def test_both_forms_list_the_recorded_addresses_and_flag_what_will_be_destroyed(tgdag, file):
    result = tgdag("tf", "state", ANATOMY / file, "--format", "json")
    objects = result.json["objects"]
    assert result.code == 0
    current = [each["address"] for each in objects if not each["deposed"]]
    assert current == expected(ANATOMY.name)["state_list"]
    assert result.json["providers"] == [
        "registry.terraform.io/hashicorp/random",
        "terraform.io/builtin/terraform",
    ]
    assert [x["rule"] for x in result.json["findings"]] == ["tainted-object", "deposed-object"]
    assert "prefer `apply -replace=terraform_data.gateway` to `taint`" in result.stderr


def test_the_header_has_version_serial_and_lineage(tgdag):
    answer = tgdag("tf", "state", ANATOMY / "terraform.tfstate", "--format", "json").json
    want = expected(ANATOMY.name)
    assert (answer["version"], answer["serial"], answer["lineage"]) == (4, 9, want["lineage"])


def test_a_taint_is_the_only_difference_that_taint_makes(tgdag):
    folder = RECORDED / "plan-taint-tofu"
    result = tgdag("tf", "state", "untainted.tfstate", "terraform.tfstate", cwd=folder)
    assert result.stdout.endswith("Differences\n  ~ random_pet.host: now tainted\n")


@pytest.fixture
def two_states(tree):
    old = {"x.a[0]": {}, "x.b": {"on": 1, "key": "old-secret", "id": "b"}}
    new = {'x.a["0"]': {}, "x.b": {"id": "b", "key": "new-secret", "on": True}}
    tree({"old": state(old, outputs={"url": {"value": "u"}}), "new": state(new)})


def test_differences_are_given_by_name(two_states, tgdag):
    assert tgdag("tf", "state", "old", "new").stdout.partition("Differences\n")[2] == (
        '  - x.a[0]\n  ~ x.b: key, on\n  + x.a["0"]\n  - output.url\n'
    )


def test_values_are_printed_when_asked_for(two_states, tgdag):
    result = tgdag("tf", "state", "old", "new", "--show-values")
    assert 'key: "old-secret" -> "new-secret"' in result.stdout


def test_the_two_forms_are_not_compared_with_each_other(tgdag):
    result = tgdag("tf", "state", "show.json", "terraform.tfstate", cwd=ANATOMY)
    assert result.code == 2
    assert result.stderr.startswith("show.json: error: `show -json` output cannot be compared")
