"""Time a listing of 1,000 units from a fetched catalog, beside a local one.

python -m benchmarks.catalog
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.listing import FIND, answer, interleaved, median
from benchmarks.measure import TGDAG, measure

STACKS, UNITS, ROUNDS, MOST = 50, 20, 9, 1.5
GIT = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com")
TEMPLATE = """
include "root" {
  path = find_in_parent_folders("root.hcl")
}
dependency "before" {
  config_path = values.before
  enabled     = values.before != ""
}
"""
BLOCK = """
unit "u{n}" {{
  source = "{source}"
  path   = "u{n}"
  values = {{ before = "{before}" }}
}}
"""


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def write_live(top: Path, source: str) -> None:
    write(top / "root.hcl", "")
    blocks = (
        BLOCK.format(n=n, source=source.format(f"units/u{n}"), before=f"../u{n - 1}" if n else "")
        for n in range(UNITS)
    )
    text = "".join(blocks)
    for stack in range(STACKS):
        write(top / f"env-{stack}" / "terragrunt.stack.hcl", text)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        top, catalog = Path(scratch), Path(scratch, "catalog")
        os.environ["TGDAG_CACHE_DIR"] = str(top / "cache")
        for n in range(UNITS):
            write(catalog / f"units/u{n}/terragrunt.hcl", TEMPLATE)
        for words in (("init",), ("add", "."), ("commit", "-m", "catalog"), ("tag", "v1")):
            measure((*GIT, *words), catalog)
        write_live(top / "local", "../../catalog//{}")
        write_live(top / "remote", f"git::file://{catalog}//{{}}?ref=v1")
        measure((*TGDAG, "fetch"), top / "remote")
        listing = (*TGDAG, *FIND, "--expand-stacks", "--filter=type=unit", "--working-dir")
        local, remote = interleaved(ROUNDS, top, (*listing, "local"), (*listing, "remote"))
    if answer(local[0]) != answer(remote[0]) or len(answer(local[0])) != STACKS * UNITS:
        sys.exit("the answers differ")
    ratio = median(remote) / median(local)
    print(f"local {median(local):.2f} s, fetched {median(remote):.2f} s: {ratio:.2f} (goal {MOST})")
    return 0 if ratio <= MOST else 1


if __name__ == "__main__":
    sys.exit(main())
