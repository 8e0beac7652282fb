"""Template files, evaluated, with every function within reach."""

import json

from tests.hcl.expression_table import FILES, TABLE
from tests.hcl.sandbox import Sandbox
from tgdag.hcl import functions

from .outline import WORDS as SYNTAX

SEEDS = [*FILES.values(), *(f"${{{case.expression}\n}}" for case in TABLE)]
WORDS = [*SYNTAX, *(f"{name}(" for name in sorted(functions.NAMES)), "hidden", "items", "1e999"]

_VARIABLES = json.dumps({"name": "a", "items": [1, "b", {"c": None}], "hidden": "${uuid()}"})


def run(data: bytes) -> None:
    Sandbox({**FILES, "fuzzed.tpl": data}).evaluate(f'templatefile("fuzzed.tpl", {_VARIABLES})')
