"""The graph as an interactive page. The page folds, lays out and draws it by itself."""

from __future__ import annotations

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from tgdag.base.diagnostics import Finding, counted
from tgdag.render.pages.documents import key, page
from tgdag.render.pages.graph_json import graph_data
from tgdag.render.pages.graph_svg import arrowheads, samples
from tgdag.render.pages.legend import NODE_LOOKS, looks_in
from tgdag.render.pages.markup import element
from tgdag.render.pages.views.graph import GROUP_MARKS, GraphView

_SCRIPTS = ("model", "layout", "drawing", "viewport", "panels", "page")


def render_graph_page(
    view: GraphView,
    findings: Iterable[Finding],
    title: str,
    *,
    group: int | None = None,
    reduce: bool = False,
) -> str:
    """`group` and `reduce` only say how the page opens: it holds all of `view`."""
    units = sum(node.marks.isdisjoint({"missing", "unselected"}) for node in view.nodes)
    return page(
        "graph_page.html",
        title=title,
        data={
            **graph_data(view, findings),
            "depth": group,
            "reduce": reduce,
            "meanings": {name: look.meaning for name, look in NODE_LOOKS.items()},
            "group_marks": GROUP_MARKS,
        },
        styles=["graph.css", "graph_page.css"],
        scripts=[f"graph_{name}.js" for name in _SCRIPTS],
        summary=f"{counted(units, 'unit')}, {counted(len(view.links), 'edge')}",
        arrowheads=arrowheads(),
        legend=_legend(view),
    )


def _legend(view: GraphView) -> Element:
    nodes, links = looks_in(view)
    hint = element("li", "", "Arrows point to dependencies. Click a box to select or unfold it.")
    return key(samples([*nodes, "group"], links), hint)
