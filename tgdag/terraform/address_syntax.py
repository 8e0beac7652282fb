"""Resource addresses where they stand as text: in logs, graphs and a state's dependencies."""

from __future__ import annotations

import re

from tgdag.terraform.address import Address, parse_module

_NAME = r"""[^\s.\[\]"():,]++"""
_KEYED = rf"""{_NAME}(?:\[(?:\d{{1,18}}|"(?:[^"\\]|\\.|(?!))*+")\])?"""
_MODULES = rf"(?:module\.{_KEYED}\.|(?!))*+"
_MODE = r"(?:(?:data|ephemeral)\.|(?!))?+"

ADDRESS = rf"{_MODULES}{_MODE}{_NAME}\.{_KEYED}"
"""A pattern, without groups, for whatever has the form of an address."""

_PARTS = re.compile(rf"({_MODULES})({_MODE})({_NAME})\.({_KEYED})")
_NOT_TYPES = frozenset({"action", "check", "local", "meta", "module", "output", "provider", "var"})


def parse_address(text: str) -> Address | None:
    """None for anything but a resource or data source, such as `module.m.var.x`."""
    match = _PARTS.fullmatch(text)
    if not match or match[3] in _NOT_TYPES:
        return None
    # A resource's name and key are written like those of a module.
    steps = parse_module(f"{match[1]}module.{match[4]}")
    if not steps:
        return None
    return Address(steps[:-1], match[2][:-1] or "managed", match[3], *steps[-1])
