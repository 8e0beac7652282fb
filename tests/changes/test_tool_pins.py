"""A new version of the tools that run a unit affects it."""

import pytest

from tests.support import units

pytestmark = pytest.mark.tools("git")

TREE = units({"live/a": [], "live/b": [], "other/c": []})
BOTH = ["live/a", "live/b"]
MISE = '[tools]\nnode = "{}"\n"aqua:opentofu/opentofu" = {{ version = "{}" }}\n'


@pytest.mark.parametrize(
    ("name", "old", "new", "listed"),
    [
        (".opentofu-version", "1.8.5\n", "1.10.0\n", BOTH),
        (".opentofu-version", "1.8.5\n", "1.8.5\r\n\r\n", []),
        (".terraform-version", None, "latest:^1.9", BOTH),
        (".terragrunt-version", "1.0.5", None, BOTH),
        (".tool-versions", "terraform 1.5.7\n", "terraform 1.9.0\n", BOTH),
        (".tool-versions", "nodejs 20\nterraform 1.5.7\n", "nodejs 22\nterraform 1.5.7\n", []),
        (".config/mise.toml", MISE.format(20, 1.8), MISE.format(20, 1.9), BOTH),
        ("mise.toml", MISE.format(20, 1.8), MISE.format(22, 1.8), []),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--effective"]])
def test_only_another_version_counts(name, old, new, listed, flags, repo, tgdag):
    repo(TREE | ({f"live/{name}": old} if old else {})).edit({f"live/{name}": new})
    result = tgdag("affected", *flags)
    assert (result.code, result.stdout.split()) == (0, listed)


def test_so_does_another_version_that_the_pipelines_install(repo, tgdag):
    settings = 'ci.tools = {{ opentofu = "{}" }}\n'.format
    repo(TREE | {"tgdag.toml": settings("1.8.5")}).edit({"tgdag.toml": settings("1.9.0")})
    assert tgdag("affected").stdout.split() == [*BOTH, "other/c"]


@pytest.mark.parametrize(
    ("name", "listed"), [(".terraform-version", "b\n"), (".terragrunt-version", "a\nb\n")]
)
def test_a_units_own_pin_hides_one_above_but_for_terragrunt(name, listed, repo, tgdag):
    repo(TREE | {name: "1.0.1", f"live/a/{name}": "1.0.2"}).edit({name: "1.0.3"})
    assert tgdag("affected", "--working-dir", "live").stdout == listed


def test_a_pin_that_is_only_named_may_hold_any_new_version(tree, tgdag):
    tree(TREE | {"live/.opentofu-version": "1.9.0", ".tool-versions": "nodejs 22\n"})
    assert tgdag("affected", "--files", "live/.opentofu-version").stdout.split() == BOTH
    assert tgdag("affected", "--files", "live/.terraform-version").stdout.split() == BOTH
    assert tgdag("affected", "--files", ".tool-versions").stdout == ""


def test_atlantis_plans_a_project_when_its_pin_changes(repo, tgdag):
    repo(TREE | {"live/.opentofu-version": "1.9.0"})
    assert tgdag("ci", "atlantis").stdout.count("../.opentofu-version") == 2
