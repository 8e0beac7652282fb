import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.schedule import strategies
from tgdag.schedule.policy import Rules
from tgdag.schedule.slot_time import slot_seconds
from tgdag.schedule.timeline import schedule


def test_the_gap_after_a_blocker_belongs_to_its_waiter():
    assert slot_seconds({"b": ["a"]}, {"a": (0, 10), "b": (12, 20)}) == {"a": 10, "b": 10}


def test_waiting_for_a_slot_is_not_slot_time():
    assert slot_seconds({}, {"a": (0, 10), "b": (11, 20)}) == {"a": 10, "b": 10}


def test_a_stated_parallelism_means_that_the_slot_was_free_all_along():
    assert slot_seconds({}, {"a": (0, 10), "b": (11, 20)}, 2) == {"a": 10, "b": 20}


def test_the_first_units_hid_the_time_since_dispatch_began():
    assert slot_seconds({}, {"a": (3, 10), "b": (4, 8)}, began=1) == {"a": 9, "b": 7}


def test_a_unit_that_jumped_the_order_keeps_what_was_seen():
    assert slot_seconds({"b": ["a"]}, {"a": (0, 10), "b": (4, 6)}) == {"a": 10, "b": 2}


@pytest.mark.parametrize("needs", [{}, {"b": ["a"]}])
def test_the_unseen_time_of_a_failed_unit_is_not_charged_to_the_next(needs):
    assert slot_seconds(needs, {"a": (1, 1), "b": (9, 11)}, open_ended={"a"})["b"] == 2


def test_spans_of_no_length_as_in_a_report_of_whole_seconds():
    assert slot_seconds({"b": ["a"]}, {"a": (0, 0), "b": (1, 1)}) == {"a": 0, "b": 1}


@given(strategies.timed_graphs((1, 2, 3.5, 6)), st.integers(1, 4), st.sampled_from([0, 0.25, 0.75]))
def test_the_hidden_time_of_a_whole_run_is_recovered(timed, parallelism, hidden):
    needs, seconds = timed
    run = schedule(needs, seconds, Rules(parallelism))
    spans = {turn.name: (turn.start + hidden, turn.end) for turn in run.turns}
    assert slot_seconds(needs, spans, parallelism, began=0) == pytest.approx(seconds)
