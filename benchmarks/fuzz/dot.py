"""The DOT reader, and all that is worked out and written from the graph that it gives."""

from typing import get_args

from tgdag.render.formats.terminal import PLAIN
from tgdag.render.tf.graph import GraphFormat, render_resource_graph
from tgdag.resources.graph import build_graph
from tgdag.resources.sources import wire_file

SEEDS = [
    """digraph G {
      rankdir = "RL";
      node [shape = rect, fontname = "sans-serif"];
      subgraph "cluster_module.m" { label = "module.m"
        "module.m.t_r.a" [label="t_r.a"]; }
      "data.t_d.b" -> "module.m.t_r.a"; /* c */ t_r.c -> t_r.d -> "data.t_d.b" // d
    }""",
    r"""digraph { subgraph "root" {
      "[root] t_r.a (expand)" -> "[root] module.m.var.v (expand, reference)"
      "[root] module.m.var.v (expand, input)" -> "[root] provider[\"x/y\"] (close)"
      "[root] local.l (expand)" -> "[root] t_r.a (expand)" [color = "red", penwidth = "2.0"]
    } }""",
    r"""digraph {
      "[root] module.m[\"k\\n\"].t_r.a[0] (destroy deposed 3735c3b8)" -> "[root] t_r.b"
      "[root] t_r.b" -> "[root] t_r.b (expand)" -> "[root] t_r.c (destroy)"
    }""",
    'digraph { "[root] t_r.a[1] (destroy)" -> "[root] t_r.b (destroy)" -> "[root] root" }',
]
WORDS = ["digraph", "strict ", "subgraph", " -> ", "[root] ", "module.", "data.", "ephemeral."]
WORDS += [" (expand)", " (destroy)", " (close)", " (orphan)", '[\\"', '\\"]', "\\\\u", "/*", "*/"]


def run(data: bytes) -> None:
    graph = build_graph(wire_file(data, "graph.dot"))
    for format in get_args(GraphFormat):
        render_resource_graph(graph, format, PLAIN)
    render_resource_graph(graph.for_destroy(), "mermaid", PLAIN)
