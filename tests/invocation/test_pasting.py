"""Each kind of printed command, pasted as it stands into a shell with real Terragrunt.

The tree has two decoys: the stage `prod`, which the default of `X_STAGE` selects, and the unit
`prod/vault`, which `.terragrunt-filters` selects. Neither may ever be touched.
"""

import json
import os
import shutil
import sys

import pytest
import yaml

from tests.changes.repository import GIT_SETTINGS, Repo
from tests.support import run_tool

pytestmark = pytest.mark.tools("terragrunt", "tofu", "git", "bash")

ROOT = """generate "backend" {
  path      = "backend.tf"
  if_exists = "overwrite"
  contents  = "terraform {\\n  backend \\"local\\" {}\\n}"
}
remote_state {
  backend = "local"
  config = {
    path = "%s/${get_env("X_STAGE", "prod")}/${path_relative_to_include()}/state"
  }
}
"""
UNIT = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n'
MODULE = """resource "terraform_data" "this" {
  provisioner "local-exec" {
    when    = destroy
    command = "test ! -e %s/blocked"
  }
}
"""
STATE = {"version": 4, "serial": 1, "lineage": "a", "outputs": {}}
STATE["resources"] = [
    {
        "mode": "managed",
        "type": "terraform_data",
        "name": "this",
        "provider": 'provider["terraform.io/builtin/terraform"]',
        "instances": [{"schema_version": 0, "attributes": {"id": "1"}}],
    }
]
WRAPPER = '#!/bin/sh\nexport X_STAGE="$1"; shift; exec "$@"\n'
DESTROY = "terragrunt run --all --non-interactive --no-filters-file --filter './dev/**' -- destroy"


class Live:
    """A repository whose units have all been applied, in the stages `lab` and `prod`."""

    def __init__(self, scratch, names):
        self.states, self.names = scratch / "states", names
        files = {"root.hcl": ROOT % self.states, ".terragrunt-filters": "./prod/**\n"}
        files |= {
            ".gitignore": ".terra*-cache\n.terraform*\nbackend.tf\n*.log\n",
            "with-stage": WRAPPER,
        }
        files["tgdag.toml"] = '[profiles.lab]\nfilters = ["./dev/**"]\nenv = { X_STAGE = "lab" }\n'
        for name in (*names, "prod/vault"):
            files |= {f"{name}/terragrunt.hcl": UNIT, f"{name}/main.tf": MODULE % self.states}
            for stage in ("lab", "prod"):
                (self.states / stage / name).mkdir(parents=True)
                (self.states / stage / name / "state").write_text(json.dumps(STATE))
        self.repo = Repo(scratch / "repo", files)
        (self.repo.top / "with-stage").chmod(0o755)
        self.repo.commit({})
        self.decoys = self._decoys()

    def shell(self, script, **variables):
        variables = {**os.environ, **GIT_SETTINGS, "TG_NON_INTERACTIVE": "true", **variables}
        variables["TF_CLI_ARGS_destroy"] = "-auto-approve"
        return run_tool("bash", "-c", script, cwd=self.repo.top, env=variables, check=False)

    def fail(self, script):
        (self.states / "blocked").touch()
        done = self.shell(script)
        (self.states / "blocked").unlink()
        assert done.code and self.standing() == {*self.names}, done.stdout + done.stderr
        return done

    def standing(self):
        """The units of `lab` that have a resource. It also holds that no decoy was touched."""
        assert self._decoys() == self.decoys
        files = (self.states / "lab").glob("dev/*/state")
        return {f"dev/{x.parent.name}" for x in files if json.loads(x.read_text())["resources"]}

    def _decoys(self):
        files = [*self.states.glob("prod/**/*"), *self.states.glob("lab/prod/**/*")]
        return {file: file.is_file() and file.read_bytes() for file in files}


@pytest.fixture
def live(tmp_path, monkeypatch):
    def make(count=2):
        made = Live(tmp_path, [f"dev/u{number}" for number in range(count)])
        monkeypatch.chdir(made.repo.top)
        return made

    return make


def printed(text, heading):
    """The indented lines below the heading, as a person would copy them."""
    lines = text[text.index(heading) :].splitlines()[1:]
    return "\n".join(lines[: next((at for at, x in enumerate(lines) if x[:1] != " "), None)])


def test_fifty_units_under_a_profile_with_the_log_gone(live, tgdag):
    tree = live(50)
    tree.fail(f"X_STAGE=lab {DESTROY} > run.log 2>&1")
    said = tgdag("check", "run.log", "--profile", "lab").stdout
    os.unlink("run.log")
    assert tree.shell(printed(said, "To run what is left (50 units)")).code == 0
    assert tree.standing() == set()


def test_from_stdin_it_runs_only_once_the_stage_is_set(live, tgdag):
    tree = live()
    log = tree.fail(f"X_STAGE=lab {DESTROY} 2>&1").stdout
    command = printed(tgdag("check", "-", stdin=log.encode()).stdout, "To run what is left")
    assert "X_STAGE" in tree.shell(command).stderr
    assert tree.standing() == {*tree.names}
    assert tree.shell(command, X_STAGE="lab").code == 0
    assert tree.standing() == set()


@pytest.mark.parametrize("version", ["", "-0.85.1", "-0.79.3", "-0.67.16"])
def test_under_a_wrapper_that_watch_started(live, version):
    if not shutil.which(program := f"terragrunt{version}"):
        pytest.skip(f"needs {program}")
    tree, run = live(), DESTROY
    if version:
        run = f"{program} run-all destroy --terragrunt-include-dir 'dev/*'"
        run = (
            run if version < "-0.85" else f"{program} run --all --queue-include-dir 'dev/*' destroy"
        )
    watch = f"{sys.executable} -m tgdag watch --no-record --log run.log"
    old = {"TERRAGRUNT_NON_INTERACTIVE": "true"} if version == "-0.67.16" else {}
    start = " ".join(f"{name}={value}" for name, value in old.items())
    release = "--terragrunt-version 0.67.16" * bool(old)  # the others' logs are enough
    said = tree.fail(f"{start} {watch} {release} -- ./with-stage lab {run} 2>&1").stdout
    os.unlink("run.log")
    done = tree.shell(printed(said, "To run what is left"), X_STAGE="prod", **old)
    assert (done.code, tree.standing()) == (0, set()), done.stderr


def test_what_watch_saw_as_unset_stays_unset(live):
    tree = live()
    tree.repo.commit({"root.hcl": (ROOT % tree.states).replace('"prod"', '"lab"')})
    said = tree.fail(
        f"{sys.executable} -m tgdag watch --no-record --log run.log -- {DESTROY}"
    ).stdout
    assert tree.shell(printed(said, "To run what is left"), X_STAGE="prod").code == 0
    assert tree.standing() == set()


def test_after_saved_plans_nothing_is_applied_without_them(live, tgdag, tmp_path):
    tree, plans = live(), tmp_path / "plans"
    run = DESTROY.replace("-- destroy", f"--out-dir {plans} --")
    assert tree.shell(f"X_STAGE=lab {run} plan -destroy").code == 0
    tree.fail(f"X_STAGE=lab {run} apply > run.log 2>&1")
    command = printed(tgdag("check", "run.log", "--profile", "lab").stdout, "To run what is left")
    assert "TG_OUT_DIR" in tree.shell(command).stderr
    assert tree.shell(f"X_STAGE=lab {run} plan -destroy").code == 0
    assert tree.shell(command, TG_OUT_DIR=str(plans)).code == 0
    assert tree.standing() == set()


@pytest.mark.parametrize("flags", [("--profile", "lab"), ("--no-filters-file",)])
def test_a_removed_unit_is_destroyed_in_its_own_profile(live, tgdag, flags):
    tree = live()
    tree.repo.branch("topic", {"dev/u0/terragrunt.hcl": None, "dev/u0/main.tf": None})
    said = tgdag("affected", "--base", "main", "--why", *flags).stdout
    done = tree.shell(printed(said, "To destroy the removed units"), X_STAGE="prod")
    assert (done.code, tree.standing()) == (0, {"dev/u1"}), done.stderr
    assert tree.repo.git("branch", "--show-current") == "topic"


def test_a_moved_state_is_migrated_in_its_own_profile(live, tgdag):
    tree = live()
    tree.repo.git("switch", "-qc", "topic")
    tree.repo.git("mv", "dev/u0", "dev/new")
    tree.repo.commit({})
    said = tgdag("affected", "--base", "main", "--why", "--profile", "lab").stdout
    done = tree.shell(printed(said, "To migrate the state"))
    assert (done.code, tree.standing()) == (0, {"dev/u0", "dev/u1", "dev/new"}), done.stderr


def test_a_script_whose_variable_is_missing_takes_no_step(live, tgdag):
    tree = live()
    tree.repo.branch("topic", {"dev/u0/terragrunt.hcl": None, "dev/u0/main.tf": None})
    said = tgdag(
        "affected", "--base", "main", "--why", "--no-filters-file", "--env", "X_STAGE=q-17"
    )
    assert "q-17" not in said.stdout
    assert "X_STAGE" in tree.shell(printed(said.stdout, "To destroy the removed units")).stderr
    assert (tree.repo.git("branch", "--show-current"), tree.standing()) == ("topic", {*tree.names})


def test_a_ci_job_runs_in_its_profile_or_not_at_all(live, tgdag):
    tree = live(1)

    def job(*flags):
        pipeline = yaml.safe_load(tgdag("ci", "gitlab", "--as", "destroy", *flags).stdout)
        (script,) = (
            x["script"] for x in pipeline.values() if isinstance(x, dict) and "script" in x
        )
        return tree.shell("\n".join(["set -e", *script]))

    tree.repo.commit({"tgdag.toml": '[profiles.lab]\nenv = { X_STAGE = "lab" }\n'})
    chosen = "--no-filters-file", "--filter", "./dev/**"
    assert "X_STAGE" in job(*chosen, "--env", "X_STAGE=lab").stderr
    assert tree.standing() == {"dev/u0"}
    assert (job(*chosen, "--profile", "lab").code, tree.standing()) == (0, set())


def test_what_untrusted_hides_is_not_taken_to_be_unset(live, tgdag):
    tree = live()
    tree.repo.commit({"tgdag.toml": None})
    tree.repo.branch("topic", {"dev/u0/terragrunt.hcl": None, "dev/u0/main.tf": None})
    tree.repo.git("switch", "-q", "--detach")
    said = tgdag("affected", "--base", "main", "--why", "--no-filters-file", "--untrusted").stdout
    done = tree.shell(printed(said, "To destroy the removed units"), X_STAGE="lab")
    assert (done.code, tree.standing()) == (0, {"dev/u1"}), done.stderr
