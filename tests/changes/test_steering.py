"""Tracked files cannot steer Git, and a partial clone fetches what it lacks at once."""

import os
import shutil

import pytest

from tests.changes.repository import Link, Repo
from tests.support import units

pytestmark = pytest.mark.tools("git")

FILES = {f"live/{name}/terragrunt.hcl": f"# {name}\n" for name in "abcd"}
EDIT = {"live/a/terragrunt.hcl": "# edited\n"}


@pytest.fixture
def spy(tmp_path):
    """The text of a program that leaves a mark, and a check that it has not."""
    yield f"#!/bin/sh\n: > {tmp_path}/ran\nexit 1\n"
    assert not (tmp_path / "ran").exists()


def commit_programs(made, files):
    made.edit(files)
    for name in files:
        (made.top / name).chmod(0o755)
    made.commit({})


def partial_clone(made, tmp_path, *flags):
    made.git("config", "uploadpack.allowFilter", "true")
    made.git("clone", "-q", "--filter=blob:none", *flags, made.top.as_uri(), tmp_path / "clone")
    return tmp_path / "clone"


def fetches(clone):
    return len(list(clone.glob(".git/objects/pack/*.promisor")))


@pytest.mark.parametrize("command", ["affected --base main", "find"])
def test_a_directory_that_looks_like_a_repository_is_not_one(command, repo, tgdag, spy):
    made = repo(FILES)
    made.branch("topic", EDIT)
    settings = (
        "[core]\nrepositoryformatversion = 1\nworktree = .\n[extensions]\npartialClone = origin\n"
        '[remote "origin"]\nurl = .\nuploadpack = ./spy\n'
    )
    fake = {
        "HEAD": "ref: refs/heads/main\n",
        "refs/heads/main": "1" * 40 + "\n",
        "objects/keep": "",
        "config": settings,
        "spy": spy,
        ".terragrunt-filters": "[main...HEAD]\n",
    }
    commit_programs(made, {f"live/{name}": text for name, text in fake.items()})
    assert tgdag(*command.split(), "--working-dir", "live") == (0, "a\n", "")


@pytest.mark.parametrize("entry", ["", ".", "bin"])
def test_a_tracked_git_is_not_started(entry, repo, tgdag, spy, monkeypatch):
    made = repo(FILES)
    made.branch("topic", EDIT)
    commit_programs(made, {"git": spy, "bin/git": spy})
    monkeypatch.setenv("PATH", entry + os.pathsep + os.environ["PATH"])
    assert tgdag("affected").stdout == "live/a\n"


def test_without_git_the_message_says_so(repo, tgdag, monkeypatch, tmp_path):
    repo(FILES)
    monkeypatch.setenv("PATH", str(tmp_path))
    done = tgdag("affected")
    assert (done.code, "cannot start git" in done.stderr) == (2, True)


@pytest.mark.parametrize("way", ["include", "home"])
def test_tracked_settings_cannot_name_the_program_that_fetches(
    way, repo, tgdag, spy, tmp_path, monkeypatch
):
    made = repo(FILES)
    made.branch("topic", EDIT)
    settings = f'[remote "origin"]\nuploadpack = ./spy\n[trace2]\nnormalTarget = {tmp_path}/ran\n'
    commit_programs(made, {"spy": spy, ".gitconfig": settings})
    clone = partial_clone(made, tmp_path)
    if way == "include":
        made.git("-C", clone, "config", "include.path", "../.gitconfig")
    else:
        monkeypatch.delenv("GIT_CONFIG_GLOBAL")
        monkeypatch.setenv("HOME", str(clone))
    done = tgdag("affected", "--base", "origin/main", cwd=clone)
    assert (done.code, ".gitconfig is among Git's settings" in done.stderr) == (2, True)


@pytest.mark.parametrize("head", [[], ["--head", "HEAD"]])
@pytest.mark.parametrize(
    ("before", "after", "text"),
    [
        ("", "ident", 'inputs = { a = "$Id: ", admin = true, b = " $" }\n'),
        ("ident", "ident", 'inputs = { a = "$Id: ", admin = true, b = " $" }\n'),
        ("", "text", 'inputs = { a = "$Id$" }\r\n'),
        ("", "-diff filter=x", "# edited\n"),
        ("", "ident", None),
        ("", "eol=crlf", None),
        ("", "working-tree-encoding=UTF-16", None),
    ],
)
def test_attributes_hide_no_change(before, after, text, head, repo, tgdag, tmp_path):
    unit, attributes = "live/a/terragrunt.hcl", "live/.gitattributes"
    made = repo(FILES | {unit: 'inputs = { a = "$Id$" }\n', attributes: f"a/* {before}\n"})
    made.git("switch", "-qc", "topic")
    made.edit({attributes: f"a/* {after}\n"})
    made.git("add", attributes)
    if text:  # `git add` would convert it
        (tmp_path / "blob").write_bytes(text.encode())
        blob = made.git("hash-object", "-w", "--no-filters", tmp_path / "blob")
        made.git("update-index", "--cacheinfo", f"100644,{blob},{unit}")
    made.git("update-ref", "HEAD", made.git("commit-tree", "-pmain", "-m.", made.git("write-tree")))
    made.git("clone", "-q", ".", tmp_path / "clone")
    done = tgdag("affected", "--base", "origin/main", *head, cwd=tmp_path / "clone")
    assert (done.code, done.stdout) == (0, "live/a\n")


@pytest.mark.parametrize(("attribute", "text"), [("eol=crlf", "#\n"), ("text=auto", "#\r\n")])
def test_line_ends_that_git_gave_a_file_are_no_change(attribute, text, repo, tgdag):
    made = repo({"a/terragrunt.hcl": text.encode()})
    made.commit({".gitattributes": f"*.hcl {attribute}\n"})
    (made.top / "a/terragrunt.hcl").write_bytes(b"#\r\n")
    os.utime(made.top / "a/terragrunt.hcl", (1, 1))
    assert tgdag("affected") == (0, "", "")


def test_gitmodules_cannot_hide_a_submodule(repo, tgdag, tmp_path):
    library = Repo(tmp_path / "library", {"main.tf": ""})
    made = repo({"a/terragrunt.hcl": 'terraform { source = "../lib" }'})
    made.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.top, "lib")
    made.commit({})
    made.git("-C", "lib", "rm", "-q", "main.tf")
    made.git("-C", "lib", "commit", "-qm", "change")
    made.git("config", "-f", ".gitmodules", "submodule.lib.ignore", "all")
    made.git("add", "-f", "lib")
    made.branch("topic", {})
    made.git("submodule", "deinit", "-f", "lib")
    assert tgdag("affected").stdout == "a\n"


def test_a_link_in_place_of_a_submodule_leads_into_no_other_repository(repo, tgdag, tmp_path):
    library = Repo(tmp_path / "library", {"main.tf": ""})
    made = repo({"a/terragrunt.hcl": ""})
    made.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.top, "lib")
    made.commit({})
    shutil.rmtree(made.top / "lib")
    made.branch("topic", {"lib": Link(str(library.top))})
    library.edit({"untracked": ""})
    assert tgdag("affected", "--format", "json").json["changed_files"] == 1


@pytest.mark.parametrize("base", [[], ["--base", "origin/main"]])
def test_a_branch_called_origin_main_is_not_the_base(base, repo, tgdag):
    made = repo(FILES)
    made.git("remote", "add", "origin", ".")
    made.git("fetch", "-q", "origin", "main:refs/remotes/origin/main")
    made.branch("origin/main", EDIT)
    assert tgdag("affected", *base).stdout == "live/a\n"


@pytest.mark.parametrize("flags", [[], ["--sparse"]])
def test_a_partial_clone_fetches_once(flags, repo, tgdag, tmp_path):
    names = [f"u{number}" for number in range(8)]
    made = repo({f"{name}/terragrunt.hcl": f"# {name}" for name in names} | {"docs/large.bin": "x"})
    made.branch("topic", units({name: ["u0"] for name in names[1:]}))
    clone = partial_clone(made, tmp_path, *flags)
    before = fetches(clone)
    answer = tgdag("affected", "--base", "origin/main", "--format", "json", cwd=clone).json
    assert len(answer["edges_added"]) == 7
    assert fetches(clone) == before + 1
    lacking = made.git("-C", clone, "rev-list", "--objects", "--missing=print", "HEAD").count("?")
    assert lacking == len(flags)


def test_a_partial_clone_fetches_nothing_that_it_need_not_read(repo, tgdag, tmp_path):
    made = repo(FILES | {"README.md": ""})
    made.branch("topic", {"README.md": "new"})
    clone = partial_clone(made, tmp_path)
    shutil.rmtree(made.top / ".git")
    assert tgdag("affected", "--base", "origin/main", cwd=clone) == (0, "", "")


def test_a_fetch_that_fails_names_the_file(repo, tgdag, tmp_path):
    made = repo(FILES)
    made.branch("topic", EDIT)
    clone = partial_clone(made, tmp_path)
    shutil.rmtree(made.top / ".git")
    done = tgdag("affected", "--base", "origin/main", cwd=clone)
    assert (done.code, done.stdout) == (2, "")
    assert "terragrunt.hcl: git fetch failed" in done.stderr
