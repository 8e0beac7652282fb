import json
import re
import shlex

import pytest

from tests.support import CASES, SAMPLE, units

RECORDED = list(map(json.loads, (CASES / "schedules" / "runs.jsonl").read_text().splitlines()))
CHAIN = {"a": ["b"], "b": ["c"], "c": []}
LEGACY = ("--terragrunt-version", "0.85.1")


def chain(**additions):
    files = units(CHAIN)
    for unit, text in additions.items():
        files[f"{unit}/terragrunt.hcl"] += text + "\n"
    return files


def exclude(action, condition="true", dependencies="false"):
    settings = f'if = {condition}\nactions = ["{action}"]\nexclude_dependencies = {dependencies}'
    return f"exclude {{\n{settings}\n}}"


@pytest.fixture
def simulate(tgdag):
    def run(*arguments):
        result = tgdag("simulate", "--format", "json", *arguments)
        assert result.code == 0, result.stderr
        return result.json

    return run


def results(answer):
    return {unit["path"]: unit["result"] for unit in answer["units"]}


def rules(answer):
    return [finding["rule"] for finding in answer["findings"]]


@pytest.mark.parametrize("run", RECORDED, ids=lambda run: run["name"])
def test_the_order_is_the_one_recorded_from_terragrunt(run, tree, simulate):
    tree({**units(run["dependencies"]), "durations.json": json.dumps(run["durations"])})
    flags = ("--parallelism", run["parallelism"], "--as", run["action"])
    assert simulate(*flags, "--durations", "durations.json")["order"] == run["order"]


def test_text_output(tree, tgdag):
    tree({**units({"app": ["vpc"], "db": ["vpc"], "vpc": []}), "d.csv": "vpc,10\ndb,30\n"})
    assert tgdag("simulate", "--parallelism", 2, "--durations", "d.csv").stdout == (
        "#  UNIT  START  END  SLOT  BASIS    WAITED FOR\n"
        "1  vpc      0s  10s     1  history\n"
        "2  app     10s  30s     1  assumed  vpc\n"
        "3  db      10s  40s     2  history  vpc\n"
        "\n"
        "slot 1 [vpc=============][app================================]\n"
        "slot 2                   [db===================================================]\n"
        "       0s                                                                    40s\n"
        "\n"
        "Critical path: 40s, which no parallelism can shorten\n"
        "  10s  vpc\n"
        "  30s  db\n"
        "\n"
        "Total time: 40s (32.5s to 51.6s) for apply of 3 units at parallelism 2\n"
        "Durations: from d.csv (table)\n"
        "  assumed 20s, the median of the others, for 1 unit never seen: app\n"
        "Order: exact only at parallelism 1; here it holds as far as the durations do\n"
    )


def test_without_durations_it_says_what_it_assumed(tgdag):
    assert "assumed equal, 1s each" in tgdag("simulate", cwd=SAMPLE).stdout


def test_csv_has_a_row_for_every_selected_unit(tree, tgdag):
    tree(chain(a=exclude("apply")))
    assert tgdag("simulate", "--format", "csv", "--fail", "c").stdout == (
        "path,start,end,slot,result,reason,cause,duration,ready,waited_for,after,slack,basis\n"
        "c,0.0,1.0,1,failed,what-if,,1.0,0.0,,,0.0,assumed\n"
        "b,,,,early exit,ancestor error,c,,,,,,\n"
        "a,,,,excluded,exclude block,a,,,,,,\n"
    )


def test_escape_codes_in_paths_are_not_passed_on(tree, tgdag):
    tree({"a\x1b[2J/terragrunt.hcl": ""})
    for format in ("text", "json", "csv"):
        result = tgdag("simulate", "--format", format)
        assert "[2J" in result.stdout
        assert "\x1b" not in result.stdout + result.stderr


def test_terragrunts_variables_hold(tree, simulate, monkeypatch):
    tree(chain())
    monkeypatch.setenv("TG_PARALLELISM", "2")
    monkeypatch.setenv("TG_QUEUE_IGNORE_DAG_ORDER", "true")
    assert simulate()["makespan"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--parallelism", 0], "the parallelism must be 1 or more, not 0"),
        (["--runs", 0], "the number of runs must be 1 or more"),
        (["--runs", 10**9], "past the limit on simulated runs"),
        (["--default-duration", "nan"], "the default duration must be"),
        (["--fail", "nope"], "there is no unit nope"),
        (["--fail", "a"], "a cannot fail: it is excluded"),
        (["--durations", "nope.json"], "nope.json: error: cannot read it"),
    ],
)
def test_a_bad_call_exits_2(arguments, message, tree, tgdag):
    tree(chain(a=exclude("all")))
    result = tgdag("simulate", *arguments)
    assert (result.code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("needs", "rule"),
    [({"a": ["b"], "b": ["a"]}, "cycle"), ({"a": ["gone"]}, "missing-dependency")],
)
def test_a_run_that_terragrunt_refuses_exits_1(needs, rule, tree, tgdag):
    tree(units(needs))
    result = tgdag("simulate", "--allow-incomplete")
    assert (result.code, result.stdout) == (1, "")
    assert re.search(rf"error: .*\[{rule}\]", result.stderr)


def test_an_incomplete_graph_gives_what_is_known_and_exits_3(tree, tgdag):
    tree(chain(c='dependency "x" {\nconfig_path = get_env("X_UNSET")\n}'))
    result = tgdag("simulate", "--format", "json")
    assert (result.code, result.json["order"]) == (3, ["c", "b", "a"])


@pytest.mark.parametrize(
    ("block", "flags", "order"),
    [
        (exclude("apply"), (), "cb"),
        (exclude("plan"), (), "cba"),
        (exclude("apply", "false", "true"), (), "cba"),
        (exclude("apply", dependencies="true"), (), "c"),
        (exclude("apply", dependencies="true"), ("--filter", "!a"), "cb"),
        (exclude("destroy"), ("--as", "apply -destroy"), "bc"),
        (exclude("apply", 'get_env("X_UNSET") == "x"'), (), "cba"),
        ("prevent_destroy = true", (), "cba"),
        ("prevent_destroy = true", ("--as", "destroy"), ""),
        ("prevent_destroy = true", ("--as", "plan -destroy", "--filter", "!b"), ""),
        ("", ("--as", "plan -destroy"), "abc"),
        ("", ("--as", "plan -destroy", *LEGACY), "cba"),
        ("skip = true", LEGACY, "cb"),
    ],
)
def test_what_is_queued(block, flags, order, tree, simulate):
    tree(chain(a=block))
    assert "".join(simulate(*flags)["order"]) == order


def test_legacy_excludes_dependencies_whatever_the_condition(tree, simulate):
    tree(chain(a=exclude("apply", "false", "true")))
    assert results(simulate(*LEGACY))["b"] == "excluded"


def test_legacy_fails_a_protected_unit(tree, simulate):
    tree(chain(b="prevent_destroy = true"))
    answer = simulate("--as", "destroy", *LEGACY)
    assert results(answer) == {"a": "succeeded", "b": "failed", "c": "early exit"}


def test_legacy_is_labelled_as_one_possible_order(tree, tgdag):
    tree(chain())
    assert "one possible order (seed 7)" in tgdag("simulate", *LEGACY, "--seed", 7).stdout


def test_a_filter_that_lifts_prevent_destroy_gets_a_warning(tree, simulate):
    tree(chain(a="prevent_destroy = true"))
    (finding,) = simulate("--as", "destroy", "--filter", "!a")["findings"]
    assert finding["message"] == "the run destroys b and 1 other unit, which the protected a needs"


def test_an_unknown_prevent_destroy_keeps_the_unit_with_a_warning(tree, simulate):
    tree(chain(a='prevent_destroy = get_env("X_UNSET") == "x"'))
    answer = simulate("--as", "destroy")
    assert (answer["order"], rules(answer)) == (["a", "b", "c"], ["unresolved-exclude"])


def test_skip_keeps_the_order_on_old_releases_and_fails_on_new_ones(tree, simulate):
    tree(chain(b="skip = true"))
    old, new = simulate(*LEGACY), simulate()
    assert (old["makespan"], rules(old)) == (2, [])
    assert (results(new)["b"], rules(new)) == ("failed", ["unsupported-skip"])


def test_an_external_unit_keeps_the_order_only_for_legacy_or_if_included(tree, simulate):
    tree(units({"in/a": ["out"], "out": ["in/c"], "in/c": []}))
    pool = simulate("--working-dir", "in")
    assert pool["makespan"] == 1
    assert "--queue-include-external" in pool["findings"][0]["help"]
    assert simulate("--working-dir", "in", *LEGACY)["makespan"] == 2
    included = simulate("--working-dir", "in", "--queue-include-external")
    assert included["order"] == ["c", "../out", "a"]


def test_a_unit_with_nothing_to_run_fails(tree, simulate):
    tree({"a/terragrunt.hcl": ""})
    answer = simulate()
    assert (results(answer), rules(answer)) == ({"a": "failed"}, ["not-runnable"])


def test_lost_order_names_the_chain_and_a_selection_that_keeps_it(tree, simulate):
    tree(chain())
    answer = simulate("--filter", "!b")
    (finding,) = answer["findings"]
    assert finding["message"] == "a will not wait for c, because b is not selected"
    assert (finding["details"], answer["makespan"]) == (["a -> b -> c"], 1)
    wider = simulate(*shlex.split(finding["help"].partition(": ")[2]))
    assert (wider["order"], wider["findings"]) == (["c", "b", "a"], [])


def test_lost_order_never_widens_a_destroy(tree, simulate):
    tree(chain())
    (finding,) = simulate("--filter", "!b", "--as", "destroy")["findings"]
    assert finding["message"].startswith("c will not wait for a")
    assert "--filter" not in finding["help"]


def test_no_filter_mends_the_order_lost_to_an_exclude_block(tree, simulate):
    tree(chain(b=exclude("all")))
    assert simulate()["findings"][0]["help"] == "add c to the dependencies block of a"


def test_percentiles_draw_from_the_samples_and_follow_the_seed(tree, simulate):
    tree({**units({"a": []}), "d.json": '{"a": [1, 1, 1, 9]}'})
    spread = simulate("--durations", "d.json", "--runs", 200)["spread"]
    assert (spread["p50"], spread["p90"], spread["assumed"]) == (1, 9, 0)
    first, again, other = (simulate("--runs", 50, "--seed", n)["spread"] for n in (1, 1, 2))
    assert first == again
    assert other["p50"] != first["p50"] < first["p90"]


@pytest.mark.parametrize(("version", "order"), [("0.67.16", ["a"]), ("0.79.3", [])])
def test_skip_is_inherited_only_from_0_68(version, order, tree, simulate):
    include = 'include "root" {\npath = "../root.hcl"\n}\n'
    tree({"root.hcl": "skip = true\n", "a/terragrunt.hcl": include, "a/main.tf": ""})
    assert simulate("--terragrunt-version", version)["order"] == order
