"""Seeded random modules, held against the real OpenTofu."""

import os

import pytest

from tests.resources.random_modules import random_module
from tests.resources.support import reachable
from tests.support import run_tool

pytestmark = pytest.mark.tools("tofu")

SEEDS = int(os.environ.get("TGDAG_TOFU_SEEDS", "12"))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_static_graph_has_the_reachability_of_tofu_graph(tgdag, tree, seed):
    top = tree(random_module(seed))
    static = tgdag("tf", "graph", ".", "--format", "json")
    run_tool("tofu", "get", cwd=top)
    drawn = run_tool("tofu", "graph", cwd=top).stdout
    real = tgdag("tf", "graph", "-", "--format", "json", stdin=drawn.encode()).json
    assert static.code == 0, static.stderr
    assert static.json["nodes"] == real["nodes"]
    assert reachable(static.json["edges"]) == reachable(real["edges"]) != set()


# In 22, a resource waits for a module that has an unused input.
@pytest.mark.parametrize("seed", sorted({22, *range(SEEDS // 6)}))
def test_real_applies_and_destroys_keep_the_order_of_every_kind_of_graph(tgdag, tree, seed):
    top = tree(random_module(seed, size=10, pauses=True))

    def tofu(output, *arguments):
        (top / output).write_text(run_tool("tofu", *arguments, cwd=top).stdout, encoding="utf-8")

    tofu("init.txt", "init")
    tofu("graph.dot", "graph")
    tofu("create.log", "apply", "-auto-approve", "-parallelism=4")
    tofu("state.json", "state", "pull")
    tofu("plan.txt", "plan", "-var=a=3", "-var=b=4", "-out=plan")
    tofu("plan.dot", "graph", "-plan=plan")
    tofu("change.log", "apply", "-json", "plan")
    tofu("destroy.log", "destroy", "-auto-approve")

    logs, sources = ("create.log", "change.log", "destroy.log"), (".", "graph.dot", "state.json")
    for log, source in [*((a, b) for a in logs for b in sources), ("change.log", "plan.dot")]:
        result = tgdag("tf", "walk", log, "--graph", source, "--format", "json")
        assert (result.code, result.json["verdict"]) == (0, "ok"), (log, source, result.stderr)
    created = tgdag("tf", "walk", "create.log", "--graph", ".", "--format", "json").json
    assert created["checked"] > 0
    assert created["peak_concurrency"] <= 4
    assert created["findings"] == []
