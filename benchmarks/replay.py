"""Replay history through `tgdag affected`: python -m benchmarks.replay [options] CLONE...

For each clone it prints how many commits list a unit on a guess alone. Nothing of a clone is run.
"""

from __future__ import annotations

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.measure import TGDAG

COLUMNS = ("commits", "no answer", "with a guess", "units", "on a guess", "no effective change")


def commits(clone: Path, count: int, skip: int) -> list[str]:
    """The latest of the default branch. A merge stands for its pull request."""
    flags = ["--first-parent", "--min-parents=1", f"--max-count={count}", f"--skip={skip}"]
    return subprocess.check_output(
        ["git", "rev-list", *flags, "HEAD"], cwd=clone, text=True
    ).split()


def answer(clone: Path, commit: str) -> dict[str, Any] | None:
    words = ["affected", "--base", f"{commit}~", "--head", commit, "--format", "json"]
    done = subprocess.run([*TGDAG, *words], cwd=clone, capture_output=True, text=True)
    if "Traceback" in done.stderr:
        raise SystemExit(f"{clone.name} {commit}\n{done.stderr}")
    return json.loads(done.stdout) if done.stdout else None


def tally(found: dict[str, Any] | None) -> Counter[str]:
    units = found["units"] if found else []
    guessed = sum(all(cause["kind"] == "unknown" for cause in x["causes"]) for x in units)
    same = sum(unit.get("changes") == [] for unit in units)
    numbers = (1, found is None, guessed > 0, len(units), guessed, same)
    return Counter(dict(zip(COLUMNS, numbers, strict=True)))


def row(name: str, counts: Counter[str]) -> None:
    print(f"| {name} |", *(f"{counts[column]:,} |" for column in COLUMNS), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=20)
    parser.add_argument("--skip", type=int, default=0, help="leave out this many of the latest")
    parser.add_argument("--keep", type=Path, help="a directory for each commit's JSON")
    given = parser.parse_args()
    print("| |", *(f"{column} |" for column in COLUMNS))
    total: Counter[str] = Counter()
    for clone in given.clones:
        counts: Counter[str] = Counter()
        for commit in commits(clone, given.commits, given.skip):
            found = answer(clone, commit)
            counts += tally(found)
            if given.keep:
                given.keep.mkdir(exist_ok=True)
                (given.keep / f"{clone.name}@{commit[:10]}.json").write_text(json.dumps(found))
        row(clone.name, counts)
        total += counts
    row("all", total)


if __name__ == "__main__":
    main()
