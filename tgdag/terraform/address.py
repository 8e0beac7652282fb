"""Addresses of resource instances, such as `module.site["eu"].aws_instance.web[0]`."""

from __future__ import annotations

import re
from typing import NamedTuple

Key = int | str | None
"""An instance key: from `count`, from `for_each`, or none. `0` differs from `"0"`."""

_STEP = re.compile(r'module\.([^\s.\[\]"]+)(?:\[(?:(\d{1,18})|"((?:[^"\\]|\\.)*)")\])?(?:\.|\Z)')
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": "\\\\"}
_ESCAPES |= {"${": "$${", "%{": "%%{"}
_UNESCAPES = {escape: text for text, escape in _ESCAPES.items()}
_SPECIAL = re.compile(r"[$%]\{|[^ !#-\[\]-~]")
_ESCAPE = re.compile(r"\$\$\{|%%\{|\\u[0-9a-fA-F]{4}|\\U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|\\.")


class Step(NamedTuple):
    """One module instance on the way from the root module."""

    name: str
    key: Key = None

    def __str__(self) -> str:
        return f"module.{self.name}{subscript(self.key)}"


Module = tuple[Step, ...]


class Address(NamedTuple):
    module: Module
    mode: str
    """`managed`, `data` or `ephemeral`."""
    type: str
    name: str
    key: Key = None

    @property
    def block(self) -> str:
        """Without instance or module keys, as a state's `dependencies` has it."""
        module = tuple(Step(step.name) for step in self.module)
        return str(self._replace(module=module, key=None))

    def __str__(self) -> str:
        mode = [] if self.mode == "managed" else [self.mode]
        parts = [*map(str, self.module), *mode, self.type, self.name]
        return ".".join(parts) + subscript(self.key)


def subscript(key: Key) -> str:
    """`[0]` or `["a"]`, quoted so that it is valid HCL and no template."""
    if key is None:
        return ""
    return f"[{key}]" if isinstance(key, int) else f'["{_SPECIAL.sub(_escaped, key)}"]'


def module_text(module: Module) -> str:
    return ".".join(map(str, module))


def object_name(address: Address | str, deposed: str | None) -> str:
    """An address holds one current object, and any number of deposed ones."""
    return f"{address} (deposed {deposed})" if deposed else str(address)


def parse_module(text: str) -> Module | None:
    """The steps of `module.a["k"].module.b`; None if the text is no module address."""
    steps = []
    position = 0
    while position < len(text):
        if not (match := _STEP.match(text, position)):
            return None
        name, number, quoted = match.groups()
        key = int(number) if number else quoted and _ESCAPE.sub(_unescaped, quoted)
        steps.append(Step(name, key))
        position = match.end()
    return tuple(steps)


def _escaped(match: re.Match[str]) -> str:
    text = match[0]
    if text in _ESCAPES or text.isprintable():
        return _ESCAPES.get(text, text)
    return f"\\u{ord(text):04x}" if ord(text) <= 0xFFFF else f"\\U{ord(text):08x}"


def _unescaped(match: re.Match[str]) -> str:
    text = match[0]
    return chr(int(text[2:], 16)) if len(text) > 3 else _UNESCAPES.get(text, text)


# Addresses where they stand as text: in logs, graphs and a state's dependencies.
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
