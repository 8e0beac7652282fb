"""Asks Git about a repository, in ways that write nothing and start none of its programs."""

from __future__ import annotations

import os
import subprocess
import weakref
from collections.abc import Mapping, Sequence
from functools import cached_property

from tgdag import paths
from tgdag.diagnostics import Exit, Finding, InputError, TgdagError

_QUIET = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "gc.auto": "0"}
_FILTER_OFF = {"clean": "", "process": "", "required": "false"}
# A Git hook that calls tgdag sets these for its own directory and repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class GitError(TgdagError):
    """Git failed. It is no `InputError`, which discovery would take for one unreadable file."""

    def __init__(self, message: str, help: str | None = None) -> None:
        super().__init__(Finding("git", "error", message, help=help, exit=Exit.BAD_INPUT))


class Repository:
    def __init__(self, root: str) -> None:
        self.root = root

    @classmethod
    def around(cls, directory: str) -> Repository:
        if not os.path.isdir(directory):
            raise InputError(f"the working directory {directory} is not a directory")
        done = cls(directory)._run(["rev-parse", "--show-toplevel"], {})
        if done.returncode == 0:
            return cls(paths.absolute(os.fsdecode(done.stdout).removesuffix("\n")))
        if b"not a git repository" in done.stderr:
            raise InputError(
                f"{directory} is not in a Git repository",
                help="run tgdag in a clone, or name the changed files: tgdag affected --files",
            )
        raise _failure(done)

    def ask(self, *arguments: str) -> str | None:
        """Git's one-line answer, or None if it has none."""
        done = self._run(arguments, {})
        return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None

    def records(self, *arguments: str, stdin: bytes = b"", end: str = "\0") -> list[str]:
        """The output of a command that may look at the working tree, cut at each `end`."""
        done = self._run(arguments, self._filters_off, stdin)
        if done.returncode:
            raise _failure(done)
        return os.fsdecode(done.stdout).split(end)[:-1]

    def content(self, blob: str, most: int) -> bytes:
        """Up to `most` bytes of a blob."""
        requests, replies = self._batch.stdin, self._batch.stdout
        assert requests is not None and replies is not None
        requests.write(f"{blob}\n".encode())
        requests.flush()
        header = replies.readline().split()
        if len(header) != 3:
            raise GitError(
                f"this clone lacks the object {blob}",
                help="fetch it, or clone without --filter",
            )
        size = int(header[2])
        data = replies.read(min(size, most))
        for rest in range(size + 1 - len(data), 0, -(2**20)):
            replies.read(min(rest, 2**20))
        return data

    @cached_property
    def _batch(self) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            ["git", "cat-file", "--batch"],
            cwd=self.root,
            env=_environment({}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        weakref.finalize(self, process.communicate)
        return process

    @cached_property
    def _filters_off(self) -> dict[str, str]:
        """To compare a working file, Git would pipe it through the filter that attributes name."""
        keys = self.ask("config", "--name-only", "--get-regexp", r"^filter\.") or ""
        drivers = {key.rpartition(".")[0] for key in keys.splitlines()}
        return {f"{name}.{key}": off for name in drivers for key, off in _FILTER_OFF.items()}

    def _run(
        self, arguments: Sequence[str], config: Mapping[str, str], stdin: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                ["git", *arguments],
                cwd=self.root,
                env=_environment(config),
                input=stdin,
                capture_output=True,
            )
        except OSError as error:
            raise GitError(
                f"cannot start git: {(error.strerror or str(error)).lower()}",
                help="install Git, or name the changed files: tgdag affected --files",
            ) from error


def _environment(config: Mapping[str, str]) -> dict[str, str]:
    """Settings go by variable, since `-c` cannot spell a filter whose name holds `=`."""
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    given = environment.get("GIT_CONFIG_COUNT", "")
    count = int(given) if given.isdecimal() else 0
    for key, value in {**_QUIET, **config}.items():
        environment |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    return environment | {
        "GIT_CONFIG_COUNT": str(count),
        "GIT_OPTIONAL_LOCKS": "0",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }


def _failure(done: subprocess.CompletedProcess[bytes]) -> GitError:
    first, *rest = os.fsdecode(done.stderr).strip().splitlines() or ["it gave no reason"]
    advice = " ".join(" ".join(rest).split())
    return GitError(f"git {done.args[1]} failed: {first.removeprefix('fatal: ')}", advice or None)
