"""`simulate` beside the real releases: on generated trees, and on what those have turned up."""

import pytest

from tests.differential import binaries, queues, scenarios

pytestmark = pytest.mark.tools(*binaries.PROGRAMS)


@pytest.mark.parametrize("seed", range(20))
def test_a_generated_run_is_as_predicted(seed):
    scenario = scenarios.scenario(seed)
    verdict = queues.compare(scenario, queues.real_run(scenario))
    assert verdict.kind != "different", verdict.why


def test_the_comparison_notices_a_unit_that_did_not_run():
    scenario = scenarios.plain(0)
    real = queues.real_run(scenario)
    assert queues.compare(scenario, real).kind == "same run"
    assert queues.compare(scenario, real._replace(events=real.events[2:])).kind == "different"
