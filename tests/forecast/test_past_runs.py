"""With no plan: a typical whole run, fixed costs, and how they grow in a crowd."""

import random

import pytest

from tests.forecast.records import records, seconds, unit
from tests.support import units
from tgdag.runs.estimates import Span, pooled_variance

CHAIN = {"a": [], "b": ["a"], "c": ["b"]}


def changing(path, took):
    return {x: unit(2, *[("t.x", "update", took)] * (x == path)) for x in CHAIN}


EVERYDAY = records(*map(changing, "abcab", (50, 60, 70, 40, 90)))


@pytest.fixture
def run(tree, tgdag):
    def run(command, past, *flags, needs=CHAIN):
        tree({**units(needs), **past})
        return tgdag(command, "--durations=runs", "--format=json", *flags)

    return run


def test_the_total_is_that_of_a_typical_run_and_not_of_each_units_median(run):
    result = run("simulate", EVERYDAY, "--runs=200")
    assert seconds(result) == {"a": 2, "b": 62, "c": 2}
    answer = result.json
    assert answer["range"]["low"] < 46 and 96 < answer["range"]["high"] < 150
    assert (answer["spread"]["p50"], answer["spread"]["p90"]) == (66, 96)


def test_a_run_that_failed_is_not_typical(run):
    failed = {"a": unit(1), "b": {"result": "failed"}}
    past = records(changing("c", 50), failed, failed)
    assert run("simulate", past).json["makespan"] == 56


def test_a_plan_takes_fixed_costs_and_not_an_applys_times(run):
    result = run("simulate", EVERYDAY, "--as=plan")
    assert result.json["makespan"] == 6 and not result.json["at_least"]


def test_plans_on_record_say_only_what_an_apply_takes_at_least(run):
    plans = records(changing("", 0), command="plan")
    assert run("simulate", plans).json["at_least"]
    assert run("simulate", plans, "--max-time=1h").code == 3


@pytest.mark.parametrize("count", [2, 3, 5, 8, 9, 10])
def test_the_next_sample_is_in_the_range_about_four_times_in_five(count):
    chance, held = random.Random(count), 0
    for _ in range(400):
        *samples, following = (chance.lognormvariate(4, 0.3) for _ in range(count + 1))
        span = Span.of(samples)
        held += span.low <= following <= span.high
    assert 0.73 < held / 400 < 0.87


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_other_operations_show_how_much_one_varies(count, noise):
    chance = random.Random(count)
    times = [[chance.lognormvariate(n % 5 + 1, noise) for _ in range(6)] for n in range(400)]
    usual = pooled_variance(times)
    spans = ((Span.among(each[:count], usual), each[-1]) for each in times)
    assert 0.73 < sum(span.low <= last <= span.high for span, last in spans) / 400 < 0.87


WIDE = {f"u{n}": [] for n in range(8)}


def crowded(cost_at):
    """Plans of eight units that wait for nothing."""
    files = {}
    for peak, cost in cost_at.items():
        costs = dict.fromkeys(WIDE, unit(cost))
        files |= records(costs, command="plan", first=peak, peak=peak, seconds=cost * 8 / peak)
    return files


def test_tune_promises_no_gain_that_the_runs_deny(run):
    answer = run("tune", crowded({1: 10, 2: 20, 4: 40}), "--as=plan", needs=WIDE).json
    curve = {point["parallelism"]: point["makespan"] for point in answer["curve"]}
    assert curve[1] == curve[2] == curve[4] == curve[8] == 80
    assert answer["recommended"]["parallelism"] == 1 and answer["extrapolated"] == [5, 6, 7, 8]
    assert answer["observed"] == [{"parallelism": n, "makespan": 80, "runs": 1} for n in (1, 2, 4)]


def test_simulate_and_tune_agree_on_a_crowd(run):
    past = crowded({1: 10, 2: 10, 8: 40})
    curve = run("tune", past, "--as=plan", needs=WIDE).json["curve"]
    for slots, total in ((2, 40), (4, 40), (8, 40), (1, 80)):
        simulated = run("simulate", past, "--as=plan", f"--parallelism={slots}", needs=WIDE)
        assert simulated.json["makespan"] == curve[slots - 1]["makespan"] == total


def test_a_crowd_slows_only_the_fixed_cost(run):
    past = {}
    for peak, cost in ((1, 1), (8, 5)):
        past |= records(
            dict.fromkeys(WIDE, unit(cost, ("t.x", "update", 100))), first=peak, peak=peak
        )
    curve = run("tune", past, needs=WIDE).json["curve"]
    assert (curve[0]["makespan"], curve[-1]["makespan"]) == (808, 105)
