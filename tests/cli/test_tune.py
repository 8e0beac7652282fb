import json

import pytest

from tests.support import units
from tgdag.schedule import sweeps

NEEDS = {"app": ["db"], "db": ["vpc"], "dns": [], "logs": [], "vpc": []}
SECONDS = {"app": 20, "db": 60, "dns": 50, "logs": 4, "vpc": 20}


@pytest.fixture
def tune(tree, tgdag):
    def run(*arguments, needs=NEEDS, seconds=SECONDS):
        tree({**units(needs), "d.json": json.dumps(seconds)})
        return tgdag("tune", "--durations", "d.json", *arguments)

    return run


def test_the_recommendation_is_the_smallest_within_5_percent(tune):
    answer = tune("--format", "json").json
    assert [point["makespan"] for point in answer["curve"]] == [154, 104, 100]
    assert (answer["recommended"]["parallelism"], answer["best"]["parallelism"]) == (2, 3)


def test_savings_come_from_simulating_again(tune):
    savings = tune("--format", "json", "--parallelism", 3).json["savings"]
    assert [tuple(unit.values()) for unit in savings["units"]] == [
        ("db", 30),
        ("app", 10),
        ("vpc", 10),
    ]
    edges = {(e["dependent"], e["dependency"], e["file"]): e["saves"] for e in savings["edges"]}
    assert edges == {
        ("app", "db", "app/terragrunt.hcl"): 16,  # freed, app takes the slot that vpc had
        ("db", "vpc", "db/terragrunt.hcl"): 20,
    }


def test_a_destroy_names_edges_as_they_are_written(tune):
    edges = tune("--format", "json", "--as", "destroy", "--parallelism", 3).json["savings"]["edges"]
    assert {(edge["dependent"], edge["dependency"]) for edge in edges} == {
        ("app", "db"),
        ("db", "vpc"),
    }


def test_every_unit_has_its_slack(tune):
    answer = tune("--format", "json").json
    assert answer["critical_path"] == ["vpc", "db", "app"]
    slack = {unit["path"]: unit["slack"] for unit in answer["units"]}
    assert slack == {"app": 0, "db": 0, "dns": 50, "logs": 96, "vpc": 0}


def test_text_has_the_chart_and_caps_its_lists(tune):
    text = tune("--top", 1).stdout
    assert text.startswith(
        "PARALLELISM  TOTAL\n"
        "          1  2m34s  ██████████████████████████████████████████\n"
        "          2  1m44s  ████████████████████████████▍ recommended\n"
        "          3  1m40s  ███████████████████████████▎\n"
    )
    assert "  50s  dns\n  and 1 more (see --top)\n" in text


def test_max_parallelism_ends_the_curve(tune):
    assert len(tune("--format", "json", "--max-parallelism", 2).json["curve"]) == 2
    assert tune("--max-parallelism", 0).code == 2


def test_a_large_graph_is_sampled_and_says_so(tune, monkeypatch):
    monkeypatch.setattr(sweeps, "_BUDGET", 0)
    needs = {f"u{n}": [] for n in range(90)}
    seconds = dict.fromkeys(needs, 1) | {"u0": 2}
    answer = tune("--format", "json", needs=needs, seconds=seconds).json
    assert len(answer["curve"]) < 40
    assert answer["recommended"] == {"parallelism": 46, "makespan": 2}
    assert "tried the likeliest 20 of 90 units" in tune(needs=needs, seconds=seconds).stdout


def test_units_that_take_no_time(tune):
    assert "--parallelism 1 takes 0s" in tune(seconds=dict.fromkeys(NEEDS, 0)).stdout


def test_an_empty_selection(tune):
    assert tune("--filter", "nothing").stdout == "No unit would run.\n"


def test_with_no_times_it_recommends_nothing(tree, tgdag):
    tree(units(NEEDS))
    result = tgdag("tune", "--format", "json")
    assert (result.code, result.json["recommended"], result.json["savings"]["units"]) == (
        3,
        None,
        [],
    )
    assert tgdag("tune", "--html", "t.html").stdout.startswith("Recommended: nothing")


TWINS = {f"{env}/{x}": [f"{env}/db"] * (x == "app") for env in "ab" for x in ("app", "db")}


def test_twin_edges_are_tried_as_one_change(tune, tgdag):
    result = tune("--format=json", "--parallelism=4", needs=TWINS, seconds=dict.fromkeys(TWINS, 60))
    (edge,) = result.json["savings"]["edges"]
    assert (edge["dependent"], edge["saves"]) == ("a/app", 60)
    assert edge["also"] == [{"dependent": "b/app", "dependency": "b/db"}]
    for command in ("apply", "destroy"):
        flags = ("--durations=d.json", "--format=json", "--as", command)
        assert tgdag("simulate", *flags, "--drop-edge=*/app:./*/db").json["makespan"] == 60
        assert tgdag("simulate", *flags, "--drop-edge=a/app:**").json["makespan"] == 120


def test_a_saving_may_need_more_slots_than_are_recommended(tune):
    twins = {"needs": TWINS, "seconds": dict.fromkeys(TWINS, 60)}
    answer = tune("--format=json", **twins).json
    (edge,) = answer["savings"]["edges"]
    assert (answer["recommended"]["parallelism"], edge["saves"], edge["parallelism"]) == (2, 60, 4)
    assert "with b/app -> b/db, at parallelism 4" in tune(**twins).stdout
    assert tune("--format=json", "--parallelism=2", **twins).json["savings"]["edges"] == []


def test_the_edges_of_one_declaration_are_tried_as_one_change(tune, tree):
    shared = 'include "s" { path = "../shared.hcl" }'
    tune(needs={"x": [], "y": [], "net": []})
    tree({"x/terragrunt.hcl": shared, "y/terragrunt.hcl": shared})
    tree({"shared.hcl": 'dependencies { paths = ["../net"] }'})
    result = tune("--format=json", "--parallelism=3", needs={}, seconds={"x": 5, "y": 5, "net": 9})
    assert [(x["file"], x["saves"]) for x in result.json["savings"]["edges"]] == [("shared.hcl", 5)]


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("db:app", "the dependent comes first"),
        ("app", "DEPENDENT:DEPENDENCY"),
        ("[:x", "--drop-edge"),
    ],
)
def test_an_edge_to_drop_must_exist(tree, tgdag, pattern, said):
    tree(units(NEEDS))
    result = tgdag("simulate", "--drop-edge", pattern)
    assert result.code == 2 and said in result.stderr
