"""Writing loses nothing, and no output commands a CI runner."""

import errno
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.changes.repository import Link, Repo
from tests.support import SAMPLE, units

TGDAG = (sys.executable, "-m", "tgdag")


@pytest.fixture
def sample(tmp_path, monkeypatch):
    top = shutil.copytree(SAMPLE, tmp_path / "live")
    monkeypatch.chdir(top)
    return top


@pytest.mark.parametrize(
    ("lost", "command"),
    [
        ("captures/apply.log", "check --html captures/apply.log captures/apply.log"),
        ("captures/apply.log", "check --html captures/apply.log captures/broken-order.log"),
        ("captures/apply.log", "simulate --html captures/apply.log"),
        ("captures/apply.log", "tune --html captures/apply.log captures/apply-report.json"),
        ("captures/apply.log", "ci gitlab --durations captures/apply.log -o ./captures/apply.log"),
        ("job.yml", "ci gitlab --job-settings job.yml -o job.yml"),
        ("list", "affected --files root.hcl --filters-file list --format filters -o list"),
        ("root.hcl", "graph --format dot -o root.hcl"),
        ("root.hcl", "lint --write-baseline root.hcl"),
        ("out/dev/vpc.log", "logs out/dev/vpc.log --out-dir out"),
    ],
)
def test_an_input_is_not_replaced(lost, command, sample, tgdag):
    (sample / "job.yml").write_text("tags: [a]\n")
    (sample / "list").write_text("./prod/**\n")
    (sample / "out/dev").mkdir(parents=True)
    shutil.copy(sample / "captures/apply.log", sample / "out/dev/vpc.log")
    before = (sample / lost).read_bytes()
    done = tgdag(*command.split())
    assert (done.code, done.stdout, "would be lost" in done.stderr) == (2, "", True)
    assert (sample / lost).read_bytes() == before


@pytest.mark.parametrize("name", [".terragrunt-version", ".tool-versions", "mise.toml"])
def test_a_version_pin_is_not_replaced(name, sample, tgdag):
    (sample / name).write_text("")
    assert tgdag("graph", "--format", "dot", "-o", name).code == 2


def test_a_page_or_an_empty_file_is_replaced(sample, tgdag):
    (sample / "page").touch()
    for log, verdict in (("apply", 0), ("broken-order", 1)):
        assert tgdag("check", f"captures/{log}.log", "--html", "page").code == verdict
        assert f"{log}.log" in (sample / "page").read_text()


@pytest.mark.tools("git")
@pytest.mark.parametrize(
    ("target", "output"),
    [("../outside/file", "link"), ("../outside", "link/file"), (".git/config", "link")],
)
def test_a_tracked_link_is_not_written_through(target, output, tgdag, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("keep")
    made = Repo(tmp_path / "repo", units({"a": []}) | {"link": Link(target)})
    before = (made.top / output).read_text()
    done = tgdag("ci", "atlantis", "-o", output, cwd=made.top)
    assert (done.code, "leads out of the repository" in done.stderr) == (2, True)
    assert (made.top / output).read_text() == before


@pytest.mark.tools("git")
def test_a_link_of_ones_own_or_one_that_stays_inside_is_written_through(tgdag, tmp_path):
    made = Repo(tmp_path / "repo", units({"a": []}) | {"inside": Link("real.yaml")})
    (made.top / "own").symlink_to("../artifact.yaml")
    for name in ("inside", "own"):
        assert tgdag("ci", "atlantis", "-o", name, cwd=made.top).code == 0
        assert (made.top / name).is_symlink()
        assert "projects:" in (made.top / name).read_text()
    assert tgdag("ci", "atlantis", "-o", "own", "--untrusted").code == 2


@pytest.mark.skipif(not os.path.exists("/dev/fd"), reason="needs /dev/fd")
@pytest.mark.parametrize(
    "line",
    [
        "echo first > out; {tgdag} -o /dev/stdout >> out; echo last >> out",
        "echo first > out; {tgdag} -o /dev/fd/7 7>> out; echo last >> out",
        "{{ echo first; {tgdag} -o /dev/stdout; echo last; }} > out",
    ],
)
def test_a_stream_keeps_what_it_held(line, sample):
    command = f"'{sys.executable}' -m tgdag graph --format dot"
    subprocess.run(line.format(tgdag=command), shell=True, check=True)
    assert re.fullmatch(r"first\ndigraph.*}\nlast\n", (sample / "out").read_text(), re.DOTALL)


def test_a_leftover_draft_is_no_obstacle(sample, tgdag):
    (sample / f"out.dot.{os.getpid()}.tmp").write_text("left")
    assert tgdag("graph", "-o", "out.dot").code == 0
    assert {path.name for path in sample.glob("*.tmp")} == {f"out.dot.{os.getpid()}.tmp"}


@pytest.mark.parametrize(("cause", "code"), [(errno.EBUSY, 0), (errno.ENOSPC, 2)])
def test_only_a_file_that_cannot_be_replaced_is_written_in_place(
    cause, code, sample, tgdag, monkeypatch
):
    def refuse(*_):
        raise OSError(cause, os.strerror(cause))

    (sample / "out.dot").write_text("old")
    monkeypatch.setattr(os, "replace", refuse)
    assert tgdag("graph", "-o", "out.dot").code == code
    assert (sample / "out.dot").read_text().startswith("old" if code else "digraph")
    assert not list(sample.glob("*.tmp"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("redirect", ["2>/dev/full", "2>&-"])
@pytest.mark.parametrize(("command", "code"), [("ci gitlab", 0), ("show no", 2), ("--no", 2)])
def test_a_broken_stderr_changes_no_exit_code(command, code, redirect):
    line = f"'{sys.executable}' -m tgdag {command} {redirect}"
    done = subprocess.run(line, shell=True, cwd=SAMPLE, capture_output=True, text=True)
    assert (done.returncode, "stages" in done.stdout or "needs" in done.stdout) == (code, not code)


def test_a_closed_stdout_is_exit_2():
    line = f"'{sys.executable}' -m tgdag find >&-"
    done = subprocess.run(line, shell=True, cwd=SAMPLE, capture_output=True, text=True)
    assert (done.returncode, "cannot write the output" in done.stderr) == (2, True)


NAMES = ["::error::a", " ::stop-commands::b", "##[error]c", "d##vso[task.complete]"]
COMMAND = re.compile(r"^\s*::|##(vso)?\[", re.MULTILINE)


@pytest.mark.parametrize(
    "command",
    [
        *("list", "find", "find --json", "list -T --dag", "dag graph", "lint --notes --all"),
        *("simulate", "simulate --format csv", "simulate --format json", "tune --durations log"),
        *("affected --files . --why", "affected --files .", "affected --files . --format filters"),
        *("affected --files . --format markdown", "graph --format mermaid", "show last"),
        *("check log", "check log --format junit", "logs log", "logs log --format json"),
        *("ci atlantis --filter ./*::*", "ci gitlab", "ci github", "lint --format sarif"),
    ],
)
def test_no_name_or_log_line_commands_the_runner(command, tree, tgdag):
    log = "".join(
        f"10:00:0{at}.{step}00 STDOUT [{name}] tofu: {text}\n"
        for at, name in enumerate(["last", *NAMES[::2]])
        for step, text in enumerate([*NAMES, "Apply complete! Resources: 0 added."])
    )
    tree(units({name: [] for name in NAMES} | {"last": NAMES}) | {"log": log + "::set-env::x\n"})
    done = tgdag(*command.split())
    assert "error" in done.stdout
    assert not COMMAND.search(done.stdout + done.stderr)


def test_such_a_name_is_whole_in_json_and_yaml(tree, tgdag):
    tree(units({name: [] for name in NAMES}))
    assert {entry["path"] for entry in tgdag("find", "--json").json} == set(NAMES)
    jobs = yaml.safe_load(tgdag("ci", "gitlab", "--command", "echo {unit}").stdout).values()
    said = {shlex.split(job["script"][-1])[1] for job in jobs if "script" in job}
    assert said == set(NAMES)
