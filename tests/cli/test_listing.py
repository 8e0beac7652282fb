import os
import sys

import pytest

from tests.support import SAMPLE, run_tool, units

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


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("list --json", "no such option: --json"),
        ("find --dependences", "did you mean --dependencies?"),
        ("list -lT", "write them apart: -l -T"),
        ("list -la", "tgdag list --help lists them"),
        ("find --filter", "--filter has no value"),
        ("find --format yaml", "choose from text, json"),
        ("dag graph live", "unexpected argument: live"),
        ("list --dag=maybe", "--dag takes true or false"),
    ],
)
def test_a_mistyped_listing_is_refused(tree, tgdag, call, said):
    result = tgdag(*call.split())
    assert (result.code, result.stdout, said in result.stderr) == (2, "", True)


@pytest.mark.parametrize("call", ["fd -dag -j", "--no-color ls -l", "dag --log-level info graph"])
def test_a_listing_does_not_import_typer(call):
    words = "-X", "importtime", "-m", "tgdag", *call.split()
    variables = {**os.environ, "TG_WORKING_DIR": str(SAMPLE)}
    done = run_tool(sys.executable, *words, cwd=SAMPLE.parent, env=variables)
    assert "prod/app" in done.stdout and "typer" not in done.stderr
