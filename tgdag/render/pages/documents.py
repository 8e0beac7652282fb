"""Whole files: a page or an image with its styles, scripts and data inside it."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from string import Template
from xml.etree.ElementTree import Element

from tgdag.render.pages.markup import element, legible, serialized

_COLOUR = re.compile(r"(--[\w-]+): light-dark\((#\w+), (#\w+)\);")
_VARIABLE = re.compile(r"var\((--[\w-]+)\)")
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


def page(
    template: str,
    *,
    title: str,
    data: object,
    styles: Sequence[str],
    scripts: Sequence[str],
    **parts: Element | str,
) -> str:
    """`parts` fill the template's `$names`. The page's policy lets only `scripts` run."""
    script = "\n".join(['"use strict";', *map(_asset, ["page.js", *scripts])])
    filled = {name: _markup(part) for name, part in {"title": title, **parts}.items()}
    return Template(_asset("page.html")).substitute(
        title=filled["title"],
        style="\n".join(map(_asset, ["theme.css", "page.css", *styles])),
        body=Template(_asset(template)).substitute(filled),
        # With no `<` in it, nothing in the data can end its element or start a comment.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def image(title: str, width: float, height: float, style: str, *content: Element) -> str:
    """An SVG file, in the light or dark colours that its viewer prefers."""
    root = element(
        "svg",
        "",
        element("title", "", title),
        element("style", "", _with_colours(_asset(style))),
        element("rect", "sheet", width="100%", height="100%"),
        *content,
        xmlns="http://www.w3.org/2000/svg",
        role="img",
        width=round(width),
        height=round(height),
        viewBox=f"0 0 {round(width)} {round(height)}",
    )
    return serialized(root) + "\n"


def key(samples: Iterable[tuple[Element, str]], *more: Element) -> Element:
    """A page's legend, from shapes about 30 wide that are centred on y = 0, and their meanings."""
    listed = element("ul", "key")
    for sample, meaning in samples:
        picture = element("svg", "", sample, width=32, height=16, viewBox="0 -8 32 16")
        listed.append(element("li", "", picture, element("span", "", meaning)))
    listed.extend(more)
    return listed


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def _markup(part: Element | str) -> str:
    return html.escape(legible(part)) if isinstance(part, str) else serialized(part)


def _with_colours(css: str) -> str:
    """The rules once per theme, without variables: only browsers understand those."""
    colours = {name: pair for name, *pair in _COLOUR.findall(_asset("theme.css"))}
    rules = " ".join(_COMMENT.sub("", css).split())

    def themed(index: int) -> str:
        return _VARIABLE.sub(lambda match: colours[match[1]][index], rules)

    return f"{themed(0)} @media (prefers-color-scheme: dark) {{ {themed(1)} }}"
