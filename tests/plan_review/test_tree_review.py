import pytest

from tests.plan_files import plan, resource
from tests.support import units

CREATE, DELETE = plan(resource("x.y", "create")), plan(resource("x.y", "delete"))


@pytest.fixture
def review(tree, tgdag):
    tree(units({"app": ["vpc"], "dns": [], "vpc": []}))

    def run(plans, *flags):
        tree({f"json/{unit}/tfplan.json": document for unit, document in plans.items()})
        return tgdag("plans", "json", "--format", "json", *flags)

    return run


def listed(result, key="path"):
    return [unit[key] for unit in result.json["units"]]


def rules(result):
    return [(finding["rule"], finding["unit"]) for finding in result.json["findings"]]


def test_units_are_in_run_order_with_totals(review):
    plans = {"app": CREATE, "dns": plan(), "vpc": CREATE}
    result = review(plans, "--detailed-exitcode")
    assert (result.code, listed(result)) == (2, ["dns", "vpc", "app"])
    assert result.json["totals"]["add"] == 2
    assert listed(review(plans, "--as", "plan -destroy")) == ["app", "dns", "vpc"]


def test_no_changes_anywhere_is_exit_0(review):
    assert review(dict.fromkeys(["app", "dns", "vpc"], plan()), "--detailed-exitcode").code == 0


def test_a_missing_plan_is_an_error_and_has_no_counts(review, tree):
    tree({"saved/vpc/tfplan.tfplan": ""})
    result = review({"dns": plan()}, "--out-dir", "saved")
    assert (result.code, rules(result)) == (1, [("missing-plan", "vpc"), ("missing-plan", "app")])
    assert listed(result, "destroy") == [0, None, None]
    assert listed(result, "detailed_exitcode") == [0, 1, 1]
    assert "it has a saved plan, so that plan failed" in result.stderr
    assert "it waits for vpc, which has no plan either" in result.stderr


def test_units_that_are_filtered_out_need_no_plan_and_are_not_gated(review):
    result = review({"dns": plan(), "vpc": DELETE}, "--filter", "dns", "--fail-on", "destroy")
    assert (result.code, listed(result)) == (0, ["dns"])


def test_an_excluded_unit_needs_no_plan_but_one_that_is_there_is_gated(review, tree):
    tree({"dns/terragrunt.hcl": 'exclude {\n  if = true\n  actions = ["plan"]\n}\n'})
    assert review({"app": plan(), "vpc": plan()}).code == 0
    assert rules(review({"dns": DELETE}, "--fail-on", "destroy")) == [("fail-on-destroy", "dns")]


def test_a_plan_of_no_unit_is_still_gated(review):
    plans = {"app": plan(), "dns": plan(), "vpc": plan(), "removed": DELETE}
    result = review(plans, "--fail-on", "destroy")
    assert rules(result) == [("plan-without-unit", "removed"), ("fail-on-destroy", "removed")]


def test_one_unreadable_plan_does_not_hide_the_others(review):
    result = review({"app": CREATE, "dns": CREATE[:50], "vpc": CREATE})
    assert (result.code, listed(result, "status")) == (2, ["unreadable", "changes", "changes"])
    assert result.stderr.startswith("json/dns/tfplan.json:1:")


def test_an_out_dir_that_is_not_there_is_refused(review):
    assert review({"dns": plan()}, "--out-dir", "absent").code == 2


def test_a_gate_that_had_nothing_to_check_says_so(review):
    result = review({"vpc": DELETE}, "--filter", "!{./**}", "--fail-on", "destroy")
    assert (result.code, rules(result)) == (0, [("nothing-selected", None)])


def test_without_any_plan_the_headline_counts_no_changes(review, tree):
    tree({"json/README": ""})
    result = review({}, "--format", "text")
    assert result.stdout.endswith("\n\nNo usable plan for 3 units.\n")
