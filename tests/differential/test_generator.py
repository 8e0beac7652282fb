"""The generator and the stub engine, which every comparison rests on."""

import pytest

from tests.differential import binaries, files, scenarios


def test_a_seed_always_gives_the_same_scenario():
    assert scenarios.scenario(3) == scenarios.scenario(3) != scenarios.scenario(8)


@pytest.mark.tools("terragrunt")
def test_the_engine_reports_each_unit_and_fails_the_one_that_it_is_told_to(tmp_path):
    scenario = scenarios.plain(0)
    scenario.flags = [("parallelism", "1")]
    top = files.write(scenario.tree, tmp_path)
    good = binaries.run(scenario, top)
    assert good.code == 0, good.log
    assert set(good.started) <= {*scenario.tree.units, *scenario.tree.generated}
    scenario.failing = good.started[-1:]
    bad = binaries.run(scenario, top)
    assert (bad.code, bad.events) == (1, good.events)
