"""What the last release promised: flags, variables, exit codes, JSON keys, Python names and files.

cases/released holds what that release did; record_released.py says how it is recorded. Additions
pass. A failure here is a break for somebody's script, so mend the code and not the record.
"""

import inspect
import json
import shlex
import shutil
from operator import attrgetter

import pytest

import tgdag as api
from tests.record_released import CALLS, RECORD, RELEASED, changed_repository, keys_of
from tests.support import PROJECT, SAMPLE, units

RECORDED = json.loads(RECORD.read_text())


@pytest.mark.parametrize("command", RECORDED["flags"])
def test_every_flag_is_accepted(tgdag, command):
    """`FLAG=` takes a value. The line is parsed before help is shown, and nothing is run."""
    words = command.split()
    for flag in RECORDED["flags"][command].split():
        words += [flag[:-1], "1"] if flag.endswith("=") else [flag]
    result = tgdag(*words, "--help")
    assert (result.code, result.stderr) == (0, "")
    assert result.stdout.startswith("Usage:")
    assert tgdag(*words, "--no-such-flag", "--help").code != 0


def _needing(call):
    tools = ["git"] * ("--base " in call) + ["terragrunt"] * call.startswith("verify")
    return pytest.param(call, marks=[pytest.mark.tools(*tools)] if tools else [])


@pytest.mark.parametrize("call", [_needing(call) for call in CALLS])
def test_exit_code_and_json_keys(tgdag, tmp_path, call):
    cwd = changed_repository(tmp_path) if "--base " in call else PROJECT
    result = tgdag(*shlex.split(call), cwd=cwd)
    code, *keys = RECORDED["calls"][call].split("  ")
    assert result.code == int(code), result.stderr
    if keys:
        assert set(keys) - keys_of(result.json) == set()


VARIABLES = """
TG_WORKING_DIR=app | list | --working-dir app
TG_FILTER=vpc | list | --filter vpc
TG_FILTERS_FILE=some | list | --filters-file some
TG_NO_FILTERS_FILE=true | list | --no-filters-file
TG_NO_HIDDEN=true | find | --no-hidden
TG_FEATURE=peer=db | find --json --dependencies | --feature peer=db
TG_EXPERIMENT=mark-many-as-read | find --json --reading | --experiment mark-many-as-read
TG_SOURCE_MAP=git::ssh://m=. | affected --files module/main.tf | --source-map git::ssh://m=.
TG_LIST_DAG=true | list | --dag
TG_LIST_DEPENDENCIES=true | list --long | --dependencies
TG_LIST_LONG=true | list | --long
TG_LIST_TREE=true | list | --tree
TG_LIST_FORMAT=dot | list | --format dot
TG_LIST_QUEUE_CONSTRUCT_AS=destroy | list --dag | --as destroy
TG_DAG=true | find | --dag
TG_JSON=true | find | --json
TG_FORMAT=json | find | --format json
TG_DEPENDENCIES=true | find --json | --dependencies
TG_INCLUDE=true | find --json | --include
TG_EXCLUDE=true | find --json | --exclude
TG_READING=true | find --json | --reading
TG_QUEUE_CONSTRUCT_AS=destroy | find --dag | --as destroy
TG_QUEUE_CONSTRUCT_AS=destroy | simulate | --as destroy
TG_PARALLELISM=1 | simulate | --parallelism 1
TG_FAIL_FAST=true | simulate --parallelism 1 --fail db | --fail-fast
TG_QUEUE_IGNORE_ERRORS=true | simulate --fail vpc | --queue-ignore-errors
TG_QUEUE_IGNORE_DAG_ORDER=true | simulate | --queue-ignore-dag-order
TG_QUEUE_INCLUDE_DIR=vpc | simulate | --queue-include-dir vpc
TG_QUEUE_EXCLUDE_DIR=vpc | simulate | --queue-exclude-dir vpc
TG_QUEUE_INCLUDE_UNITS_READING=root.hcl | simulate | --queue-include-units-reading root.hcl
TG_QUEUE_INCLUDE_EXTERNAL=true | simulate --working-dir app | --queue-include-external
TG_QUEUE_EXCLUDES_FILE=some | simulate | --queue-excludes-file some
TG_FILTER_AFFECTED=true | list | --filter-affected
TGDAG_TERRAGRUNT_VERSION=0.88 | simulate --as 'plan -destroy' | --terragrunt-version 0.88
"""
TREE = units({"app": ["vpc"], "vpc": [], "db": [], "off": [], ".hidden": []}) | {
    ".terragrunt-version": "1.0.6\n",
    ".terragrunt-filters": "!off\n",
    "some": "vpc\n",
    "root.hcl": 'exclude {\n  if = true\n  actions = ["import"]\n}\n',
    "module/main.tf": "",
    "remote/terragrunt.hcl": 'terraform {\n  source = "git::ssh://m//module"\n}\n',
    "web/terragrunt.hcl": """
include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "../module" }
feature "peer" { default = "vpc" }
dependencies { paths = ["../${feature.peer.value}"] }
""",
}


@pytest.mark.parametrize("row", VARIABLES.strip().split("\n"), ids=lambda row: row.split("=")[0])
def test_a_variable_does_what_its_flag_does(tgdag, tree, monkeypatch, row):
    tree(TREE)
    (setting,), call, flag = map(shlex.split, row.split(" | "))
    plain, flagged = tgdag(*call), tgdag(*call, *flag)
    monkeypatch.setenv(*setting.split("=", 1))
    assert tgdag(*call)[:2] == flagged[:2] != plain[:2]


def test_settings_and_baseline_open_whole(tgdag, tmp_path):
    live = shutil.copytree(RELEASED / "live", tmp_path / "live")
    found = tgdag("lint", "--format", "json", cwd=live).json["findings"]
    assert {(each["rule"], each["severity"], each["unit"]) for each in found} >= {
        ("mock-on-apply", "error", "prod/app"),
        ("forbidden-dependency", "error", "prod/app"),
        ("unknown-output", "error", "prod/app"),
    }
    assert "legacy/old" not in {each["unit"] for each in found}
    assert ("mock-on-apply", "prod/db") not in {(each["rule"], each["unit"]) for each in found}
    (crossing,) = (each for each in found if each["rule"] == "forbidden-dependency")
    assert crossing["help"] == "production must not read from test environments"

    rules = ("forbidden-dependency", "mock-on-apply", "unknown-output")
    selected = [f"--select={rule}" for rule in rules]
    result = tgdag("lint", "--baseline", "baseline.json", "--format", "json", *selected)
    assert (result.code, result.json["findings"]) == (0, [])
    assert result.json["summary"]["in_baseline"] == 3


KEYWORDS = {
    "load": "working_dir filters filters_file excludes_file features env assume source_map "
    "terragrunt_version experiments hidden expand_stacks allow_incomplete",
    "simulate": "graph parallelism command durations default_duration fail fail_fast "
    "ignore_errors ignore_order fresh runs seed",
    "tune": "graph durations command parallelism max_parallelism default_duration seed",
    "read_durations": "graph files command",
    "check": "graph logs command parallelism one_run run strict",
}


@pytest.mark.parametrize("name", KEYWORDS)
def test_python_keywords(name):
    inspect.signature(getattr(api, name)).bind(**dict.fromkeys(KEYWORDS[name].split()))


def has(thing, names):
    return attrgetter(*names.split())(thing) is not None


def test_python_graph():
    graph = api.load(
        SAMPLE,
        filters=["./prod/**"],
        filters_file=None,
        excludes_file=None,
        features={},
        env={},
        assume={},
        source_map={},
        experiments=[],
        terragrunt_version="1.0.6",
        hidden=True,
        expand_stacks=True,
        allow_incomplete=False,
    )
    assert isinstance(graph, api.UnitGraph)
    assert (graph.complete, list(graph.findings)) == (True, [])
    assert graph.order()[0] == graph.order(reverse=True)[-1] == "prod/vpc"
    assert "prod/db" in graph.needs()["prod/app"]
    assert "prod/app" in graph.needs(reverse=True)["prod/db"]
    unit = graph.units["prod/app"]
    assert unit.dependencies == ("prod/compute", "prod/db")
    assert has(unit, "path directory external edges source prevent_destroy findings")
    edge = graph.edge(dependent="prod/app", dependency="prod/db")
    assert (edge.target, edge.order_only, edge.declarations[0].name) == ("prod/db", False, "db")
    assert isinstance(edge.declarations[0].location, api.Location)
    assert has(edge.location, "file line column")


def test_python_predictions():
    graph = api.load(SAMPLE)
    past = api.read_durations(graph, [SAMPLE / "captures/apply-report.json"], command="apply")
    run = api.simulate(graph, parallelism=3, durations=past)
    assert round(run.makespan) == 25
    assert has(run, "order exact_order critical_path.names findings schedule.order")
    assert has(run.schedule.turns[0], "name start end slot result")
    assert api.simulate(graph, durations={"prod/vpc": 9}, default_duration=0).makespan == 9
    tuning = api.tune(graph, durations=past)
    assert has(tuning, "curve findings best.parallelism best.makespan recommended.makespan")
    assert tuning.recommended.parallelism == 5


def test_python_check():
    graph, log = api.load(SAMPLE), SAMPLE / "captures/broken-order.log"
    for result in (api.check(graph, log), api.check(graph, [str(log)]).runs[0]):
        assert result.verdict == "violation"
        assert has(result.findings[0], "rule severity message location unit details help")
        first = result.violations[0]
        assert (first.dependent, first.dependency) == ("dev/compute", "dev/vpc")


def test_python_errors_and_unknown_values(tree):
    with pytest.raises(api.CycleError) as cycle:
        api.load(RELEASED / "cycle").order()
    with pytest.raises(api.InputError) as unusable:
        api.load("no-such-directory")
    for error in (cycle.value, unusable.value):
        assert isinstance(error, api.TgdagError)
        assert isinstance(error.findings[0], api.Finding)
    assert not api.load(RELEASED / "unknown").complete
    top = tree({"a/terragrunt.hcl": 'terraform {\n  source = run_cmd("which-module")\n}\n'})
    source = api.load(top).units["a"].source
    assert isinstance(source, api.Unknown)
    assert "run_cmd" in source.cause.message
