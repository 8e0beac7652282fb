"""The outline scanner and the expression parser, on native and JSON files."""

from contextlib import suppress

from tests.hcl.expression_table import TABLE
from tgdag.base import textio
from tgdag.base.diagnostics import TgdagError
from tgdag.hcl.outline import parse_body
from tgdag.hcl.references import references
from tgdag.hcl.source import Source

SEEDS = [
    'include "root" {\n  path = find_in_parent_folders("root.hcl") # up\n}\n',
    'dependency "a" { config_path = "../${local.a}" }\nb c "d" {\n  e {}\n}\n',
    '{"dependency": {"a": {"config_path": "../${local.a}"}}, "locals": [{"a": [1, null]}]}',
    '{"//": "", "dependencies": {"paths": ["\\u00e9"]}, "include": {"path": "%{if a}b%{endif}"}}',
    *(
        f"locals {{\n  x = {case.expression}\n}}\n"
        for case in TABLE
        if case.name.startswith(("awkward-syntax", "collections", "operators", "templates"))
    ),
]
WORDS = [
    *("${", "%{", "$${", "%%{", "~}", "<<A\n", "<<-A\n", "\nA\n", "/*", "*/", "//", "\r\n", "\\u"),
    *("for ", " in ", " if ", "else", "endif", "endfor", "=>", "...", "[*]", ".*", "::", "null"),
    *("&&", "||", "==", "!=", "<=", "1e9", "local.", '"locals"', '"dependency"', "\ufeff", "é"),
]


def run(data: bytes) -> None:
    name = "terragrunt.hcl.json" if data.startswith(b"{") else "terragrunt.hcl"
    body = parse_body(Source(name, name, textio.decode(data, name)))
    for block in (block for inner in body.nested() for block in inner.blocks):
        assert block.location.line > 0
    for attribute in body.all_attributes():
        assert attribute.location.line > 0
        with suppress(TgdagError):
            assert attribute.locate(attribute.expression).line > 0
            list(references(attribute.expression))
