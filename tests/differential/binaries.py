"""Running a scenario with a real Terragrunt, on the stub engine."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.programs import RELEASES
from tests.support import write_files

ENGINE = Path(__file__).with_name("engine.sh")
PROGRAMS = ("terragrunt", "terragrunt-0.85.1", "terragrunt-0.79.3", "terragrunt-0.67.16")
_OLD_FLAGS = {
    "tf-path": "tfpath",
    "queue-include-dir": "include-dir",
    "queue-exclude-dir": "exclude-dir",
    "queue-strict-include": "strict-include",
    "queue-include-external": "include-external-dependencies",
    "queue-exclude-external": "ignore-external-dependencies",
    "queue-ignore-errors": "ignore-dependency-errors",
    "queue-ignore-dag-order": "ignore-dependency-order",
    "units-that-include": "modules-that-include",
}


class Run(NamedTuple):
    code: int
    log: str
    """Stdout and stderr, as a CI job would keep them."""
    events: list[str]
    """What the engine saw: `start live/a`, `end live/a`."""

    @property
    def started(self):
        return [each.removeprefix("start ") for each in self.events if each.startswith("start ")]


def program(version):
    """The release that the tests expect is on PATH. Another is `terragrunt-X.Y.Z` there."""
    name = "terragrunt" if version == RELEASES["terragrunt"] else f"terragrunt-{version}"
    if (path := shutil.which(name)) is None:
        raise FileNotFoundError(f"{name} is not on PATH; `make differential` installs it")
    return path


def words(scenario, *more):
    """The command line after `terragrunt`, as the release spells it. `more` are further flags."""
    release = scenario.release
    experiments = [("experiment", name) for name in release.experiments]
    flags = [("non-interactive",), *experiments, *scenario.flags, *more]
    command = scenario.command.split()
    if release.since(0, 73):
        spelled = [word for name, *value in flags for word in (f"--{name}", *value)]
        return ["run", "--all", *spelled, "--", *command]
    old = [(f"--terragrunt-{_OLD_FLAGS.get(name, name)}", *value) for name, *value in flags]
    return ["run-all", *command, *(word for flag in old for word in flag)]


def run(scenario, top, *more):
    """Run it in the tree written at `top`, which gains caches and generated stacks."""
    top = Path(top).resolve()
    with tempfile.TemporaryDirectory() as stub:
        orders = {"events": ""} | {f"{unit}/fails": "" for unit in scenario.failing}
        orders |= {f"{unit}/seconds": f"{time}\n" for unit, time in scenario.seconds.items()}
        if scenario.fresh:
            units = (*scenario.tree.units, *scenario.tree.generated)
            orders |= {"fresh": ""} | {f"{unit}/known": "" for unit in units}
        write_files(stub, orders)
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": stub,
            "CHECKPOINT_DISABLE": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "STUB": stub,
            "STUB_TOP": str(top),
        }
        done = subprocess.run(
            [program(scenario.release.version), *words(scenario, ("tf-path", str(ENGINE)), *more)],
            cwd=top / scenario.directory,
            env=variables | scenario.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        )
        return Run(done.returncode, done.stdout, Path(stub, "events").read_text().splitlines())
