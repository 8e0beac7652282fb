"""The reader of a unit's apply log, and the walk that is worked out from it."""

from tgdag.api.tf_graph import WalkReport
from tgdag.render.formats.json import render_json
from tgdag.render.formats.terminal import PLAIN
from tgdag.render.tf.walk import render_walk, walk_data
from tgdag.resources.graph import build_graph
from tgdag.resources.prediction import replay
from tgdag.resources.sources import wire_file
from tgdag.resources.walk import observe
from tgdag.terraform.apply_log import ToolLine, read_applies

_EVENT = (
    '{"@level":"info","@module":"tofu.ui","@timestamp":"2026-01-02T03:04:0%d.5Z","type":"%s",'
    '"hook":{"resource":{"addr":"t_r.a[0]"},"action":"create","elapsed_seconds":1}}\n'
)
SEEDS = [
    """Plan: 2 to add
t_r.a[0]: Creating...
t_r.b (deposed object 3735c3b8): Destroying... [id=x]
t_r.a[0]: Still creating... [id=x, 00m10s elapsed]
t_r.a[0] (local-exec): hello
t_r.a[0]: Creation complete after 1m2s [id=x]
t_r.b: Destruction complete after 0s
t_r.b: Modifying...
module.m["k"].t_r.c: Creating...
Error: failed
  with t_r.b,
Apply complete! Resources: 1 added""",
    "".join(
        _EVENT % step
        for step in enumerate(["version", "apply_start", "apply_complete", "change_summary"])
    ),
]
WORDS = [
    "apply_errored",
    "apply_progress",
    "planned_change",
    "delete",
    ": Reading...",
    "t_r.",
    "\n",
]

_GRAPH = build_graph(wire_file(b'digraph { "module.m.t_r.c" -> t_r.b -> t_r.a }', "graph.dot"))


def run(data: bytes) -> None:
    lines = enumerate(data.decode("utf-8", "replace").split("\n"), 1)
    for apply in read_applies((ToolLine(*line) for line in lines), "apply.log"):
        for walk in (observe(apply), observe(apply, _GRAPH)):
            report = WalkReport(walk, None, [])
            render_walk(report, PLAIN)
            render_json(walk_data(report))
        replay(_GRAPH, apply, 2)
