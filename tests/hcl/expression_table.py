"""The expressions in tests/cases/expressions, each with the value that Terragrunt gives it.

A case is an expression, then `#=> ` and its value as JSON, or `fails`. Where tgdag differs, a line
`#tgdag=> ` follows with its answer, which may also be `unknown`. docs/expressions.md says why.

To add a case, end it with any value and run `python -m tests.hcl.expression_table`, which
records Terragrunt's values anew.
"""

import json
import re
import tempfile
from decimal import Decimal
from typing import NamedTuple

from tests.support import CASES, run_tool, write_files

FAILS = "fails"
UNKNOWN = "unknown"

FILES = {
    "data/!x": "",
    "data/.dot": "",
    "data/.hidden/e.txt": "",
    "data/a.txt": "héllo\n",
    "data/b.yaml": "",
    "data/sub/c.txt": "",
    "data/sub/deep/d.txt": "",
    "utf-16.txt": b"\xff\xfea\0",
    "windows.json": '\ufeff{"a": 1}\r\n',
    "windows.tpl": "\ufeffa${x}\r\n%{ if true ~}\r\nb\r\n%{ endif }",
    "windows.yaml": "\ufeffa: 1\r\nb: |\r\n  x\r\n",
    "broken.tpl": "${",
    "list.tpl": '${upper(name)} "\\n" $${a}\n%{ for item in items ~}\n- ${item}\n%{ endfor ~}\n',
    "nested.tpl": '${templatefile("value.tpl", { x = 1 })}',
    "reading.tpl": '${try(file("data/a.txt"), "")}',
    "terragrunt.tpl": '${get_env("NOT_SET_ANYWHERE", "a")}',
    "value.tpl": "${x}",
}

_CASE = re.compile(r"(.*?)\n#=> ([^\n]*)\n(?:#tgdag=> ([^\n]*)\n)?", re.DOTALL)
_TABLES = sorted((CASES / "expressions").glob("*.txt"))


class Case(NamedTuple):
    name: str
    expression: str
    terragrunt: str
    differing: str | None


def _read(table):
    matches = _CASE.finditer(table.read_text(encoding="utf-8"))
    return [Case(f"{table.stem}-{at}", *match.groups()) for at, match in enumerate(matches, 1)]


TABLE = [case for table in _TABLES for case in _read(table)]


def parse_json(text):
    """In a form that keeps every digit, and in which true does not equal 1."""

    def number(digits):
        return "number", Decimal(digits)

    return json.loads(text, parse_int=number, parse_float=number)


def unit_files(expressions):
    """A unit that has a local for each expression, by name."""
    body = "".join(f"{name} = {expression}\n" for name, expression in expressions.items())
    return {**FILES, "terragrunt.hcl": f"locals {{\n{body}}}\n"}


def ask_terragrunt(cases, directory):
    """Each case's value, by name, from one run. `render` alone would round the numbers."""
    asked = {case.name: f'try(jsonencode({case.expression}\n), "{FAILS}")' for case in cases}
    write_files(directory, unit_files(asked))
    command = ("terragrunt", "render", "--json", "--experiment", "deep-merge")
    return run_tool(*command, cwd=directory).json["locals"]


def _record(table):
    cases = _read(table)
    with tempfile.TemporaryDirectory() as directory:
        answers = ask_terragrunt(cases, directory)
    lines = []
    for case in cases:
        lines += [case.expression, f"#=> {answers[case.name]}"]
        lines += [f"#tgdag=> {case.differing}"] if case.differing else []
    table.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    for table in _TABLES:
        _record(table)
