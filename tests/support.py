"""Helpers that several test modules share."""

import json
import subprocess
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).parent.parent
CASES = PROJECT / "tests" / "cases"
SAMPLE = PROJECT / "sample-live"


class Result(NamedTuple):
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def write_files(top, files):
    for name, content in files.items():
        file = Path(top, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(top)


def units(needs):
    """Files for runnable units with order-only edges: `units({"app": ["vpc"], "vpc": []})`."""
    files = {}
    for unit, targets in needs.items():
        up = "../" * len(unit.split("/"))
        listed = json.dumps([up + target for target in targets], ensure_ascii=False)
        listed = listed.replace("${", "$${").replace("%{", "%%{")
        files[f"{unit}/terragrunt.hcl"] = f"dependencies {{\n  paths = {listed}\n}}\n"
        files[f"{unit}/main.tf"] = 'resource "terraform_data" "this" {}\n'
    return files


def run_tool(*command, cwd, check=True, **options):
    """Run a real program, with stdout and stderr as text."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        **options,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return Result(done.returncode, done.stdout, done.stderr)
