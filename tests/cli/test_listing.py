import pytest

from tests.support import units

PAIR = units({"app": ["net"], "net": []})


@pytest.mark.parametrize(
    ("flags", "listed"),
    [
        ("-dag", "net app"),
        ("--dag=true", "net app"),
        ("--dag=false", "app net"),
        ("-filter=app", "app"),
        ("-working-dir net", "."),
    ],
)
def test_flags_may_be_spelled_as_in_go(tree, tgdag, flags, listed):
    tree(PAIR)
    assert tgdag("find", *flags.split()).stdout.split() == listed.split()


def test_long_wins_over_tree(tree, tgdag):
    tree(PAIR)
    assert tgdag("list", "-l", "-T").stdout == "Type  Path\nunit  app\nunit  net\n"


def test_the_tree_keeps_the_order_that_an_excluded_unit_gave(tree, tgdag):
    files = units({"app": ["db", "net"], "db": ["net"], "web": ["net"], "net": []})
    files["db/terragrunt.hcl"] += 'exclude {\n  if = true\n  actions = ["plan"]\n}\n'
    tree(files)
    assert tgdag("list", "-T", "--as", "plan").stdout == ".\n╰── net\n    ├── web\n    ╰── app\n"
