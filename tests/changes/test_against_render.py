"""Whatever changes what Terragrunt renders for a unit must affect that unit."""

import pytest

from tests.differential import renders


@pytest.mark.tools("terragrunt", "git")
@pytest.mark.parametrize("seed", [0, 2, 3])
def test_every_unit_whose_rendering_or_module_changes_is_listed(seed):
    verdicts = list(renders.verdicts(seed, 4))
    assert [each for each in verdicts if each.missed] == []
    assert any(each.differing for each in verdicts)
