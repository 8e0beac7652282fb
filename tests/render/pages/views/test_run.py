import pytest

from tests.support import units
from tgdag.api.loading import load
from tgdag.api.runs import simulate
from tgdag.render.pages.views.predicted import simulated_run


@pytest.fixture
def run(tree):
    top = tree(units({"vpc": [], "a": ["vpc"], "b": ["vpc"], "app": ["a"]}))
    seconds = {"vpc": 2, "a": 3, "b": 4, "app": 1}
    return lambda **options: simulated_run(simulate(load(str(top)), durations=seconds, **options))


def test_each_unit_is_blocked_then_ready_then_running(run):
    assert run(parallelism=1).load() == {
        "running": [(0, 1), (10, 0)],
        "ready": [(2, 1), (9, 0)],
        "blocked": [(0, 3), (2, 1), (5, 0)],
    }


def test_a_unit_that_exits_early_is_blocked_until_the_failure(run):
    view = run(fail=["a"])
    assert [(gone.unit, gone.result) for gone in view.absences] == [("app", "early exit")]
    assert view.load()["blocked"] == [(0, 3), (2, 1), (5, 0)]


def test_the_curve_ends_where_more_slots_cannot_help(run):
    assert run(parallelism=1).curve == [(1, 10), (2, 6)]


def test_a_destroy_waits_for_dependents_and_an_ignored_order_for_nothing(run):
    assert run(command="destroy").needs["vpc"] == ["a", "b"]
    assert not any(run(ignore_order=True).needs.values())
