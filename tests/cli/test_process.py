"""tgdag as a process: its streams, signals, locale, start-up and help."""

import os
import signal
import subprocess
import sys

import pytest
import typer

from tests.support import SAMPLE, run_tool, units
from tgdag.cli import listing
from tgdag.cli.app import build_app
from tgdag.cli.main import main

TGDAG = (sys.executable, "-m", "tgdag")


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*TGDAG, "find"], cwd=SAMPLE, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_one_line():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*TGDAG, "find"], cwd=SAMPLE, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"error: cannot write the output: no space left on device\n"


def test_an_interrupt_ends_quietly(tmp_path):
    os.mkfifo(log := tmp_path / "log")
    process = subprocess.Popen(
        [*TGDAG, "check", log],
        cwd=SAMPLE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    with open(log, "w"):  # returns once tgdag is reading
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].strip() == b""
    assert process.returncode == 130


def test_names_survive_a_locale_that_is_not_utf_8(tree):
    top = tree(units({"größe": [], "app": ["größe"]}))
    os.mkdir(latin := os.fsencode(top) + b"/caf\xe9")
    open(latin + b"/terragrunt.hcl", "w").close()
    plain = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = subprocess.run([*TGDAG, "find", "--dag"], cwd=top, env=plain, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout == b"caf\xe9\n" + "größe\napp\n".encode()


@pytest.mark.parametrize(
    "command",
    [
        "find --dag --dependencies --reading --json",
        "lint --notes --format json",
        "tune --durations captures/apply-report.json --format json",
        "check captures/broken-order.log --format json",
        "graph --format svg",
        "ci gitlab",
    ],
)
def test_output_is_the_same_under_any_hash_seed(command):
    first, second = (
        run_tool(
            *TGDAG,
            *command.split(),
            cwd=SAMPLE,
            check=False,
            env={**os.environ, "PYTHONHASHSEED": seed},
        )
        for seed in "12"
    )
    assert first.stdout
    assert first == second


@pytest.mark.parametrize("words", ["list --dag", "lint --format json --select cycle"])
def test_a_plain_command_imports_nothing_heavy(words):
    done = run_tool(sys.executable, "-X", "importtime", "-m", "tgdag", *words.split(), cwd=SAMPLE)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "tgdag.units.unit" in imported
    assert not imported & {"networkx", "anyio", "hcl2", "yaml", "rich", "regex", "pydantic"}


def test_an_unexpected_exception_is_one_line_unless_debugging(monkeypatch, capsys):
    monkeypatch.setattr(listing, "load_graph", lambda *_, **__: {}["oops"])
    assert main(["find"]) == 70
    assert capsys.readouterr().err.startswith(
        "tgdag: internal error: KeyError: 'oops'\nPlease report"
    )
    with pytest.raises(KeyError):
        main(["find", "--debug"])


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name))


def test_every_command_has_help_with_an_example(tgdag):
    names = list(commands(typer.main.get_command(build_app())))
    assert {"list", "tf walk"} <= set(names)
    assert [name for name in names if "Example" not in tgdag(*name.split(), "--help").stdout] == []


def test_the_version_is_printed(tgdag):
    assert tgdag("--version").stdout.startswith("tgdag 0.")


def test_the_shell_can_complete_commands_and_options():
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        variables = {**os.environ, **words, "_TGDAG_COMPLETE": "complete_bash"}
        return run_tool(*TGDAG, cwd=SAMPLE, env=variables).stdout.split()

    assert completions("tgdag list --format t") == ["text", "tree"]
    assert completions("tgdag sim") == ["simulate"]
    assert completions("tgdag simulate --paral") == ["--parallelism"]


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", ["find", "ci gitlab", "affected --files . --format json"])
def test_output_that_is_cut_short_never_exits_0(tree, tmp_path, command, unbuffered):
    resource = pytest.importorskip("resource")
    top = tree(units({f"unit-{number}": [] for number in range(40)}))
    with open(tmp_path / "out", "w") as file:
        done = subprocess.run(
            [*TGDAG, *command.split()],
            cwd=top,
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            stdout=file,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert (done.returncode, b"cannot write the output" in done.stderr) == (2, True)
