import os

import pytest

from tests.units.hcl import FIND, dependency, edges, include

APP = dependency("db", "trimspace(<<-EOT\n    ../db\n  EOT\n  )")


@pytest.mark.parametrize(
    "saved",
    [
        APP.encode("utf-8-sig"),
        APP.encode("utf-16"),
        APP.replace("\n", "\r\n").encode(),
        APP.replace("\n", "\r").encode(),
        APP.rstrip().encode(),
        f"# Größe\n{APP}".encode("cp1252"),
    ],
    ids=["bom", "utf-16", "crlf", "cr", "no final newline", "windows-1252"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(tree, tgdag, saved):
    tree({"app/terragrunt.hcl": saved, "db/terragrunt.hcl": ""})
    result = tgdag(*FIND)
    assert (result.code, edges(result)) == (0, {"db": [], "app": ["db"]})


def test_a_missing_directory(tree, tgdag):
    assert tgdag("list", "--working-dir", "nope") == (
        2,
        "",
        "error: the working directory nope does not exist\n",
    )


def test_an_empty_tree_is_a_warning_in_a_listing_and_an_error_elsewhere(tree, tgdag):
    listed, simulated = tgdag("find"), tgdag("simulate")
    assert (listed.code, simulated.code) == (0, 2)
    assert "there is no terragrunt.hcl" in listed.stderr
    assert "there is no terragrunt.hcl" in simulated.stderr


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda file: file.write_bytes(b"\x7fELF\0\0\1"), "binary file"),
        (os.mkfifo, "not a regular file"),
        (lambda file: file.symlink_to("/dev/zero"), "not a regular file"),
        (lambda file: file.symlink_to(file.name), "symbolic links"),
    ],
)
def test_an_unusable_unit_does_not_hide_the_others(tree, tgdag, make, cause):
    top = tree({"bad/keep": "", "fine/terragrunt.hcl": ""})
    make(top / "bad" / "terragrunt.hcl")
    result = tgdag("find", "--dag")
    assert (result.code, result.stdout) == (2, "bad\nfine\n")
    assert result.stderr.startswith("bad/terragrunt.hcl")
    assert cause in result.stderr


def test_an_unreadable_directory_is_named(tree, tgdag, monkeypatch):
    tree({"locked/a/terragrunt.hcl": "", "fine/terragrunt.hcl": ""})
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert tgdag("find") == (2, "fine\n", "locked: error: cannot read it: permission denied\n")
    assert tgdag("find", "--filter", "./fine") == (0, "fine\n", "")


def test_links_that_loop_end_the_walk(tree, tgdag):
    top = tree({"a/terragrunt.hcl": ""})
    (top / "a" / "up").symlink_to("..")
    assert tgdag("find", "--experiment", "symlinks") == (0, "a\n", "")


def test_blocks_after_a_syntax_error_still_count(tree, tgdag):
    tree(
        {"app/terragrunt.hcl": 'x = "open\n' + dependency("db", '"../db"'), "db/terragrunt.hcl": ""}
    )
    result = tgdag(*FIND)
    assert (result.code, edges(result)["app"]) == (3, ["db"])
    assert result.stderr.startswith("app/terragrunt.hcl:1:5: error: this string is not closed")


def test_a_bad_merge_strategy_makes_the_graph_incomplete(tree, tgdag):
    tree({"root.hcl": "", "a/terragrunt.hcl": include("../root.hcl", 'merge_strategy = "dep"')})
    result = tgdag(*FIND)
    assert result.code == 3
    assert "is not no_merge, shallow or deep" in result.stderr


def test_escape_codes_in_a_path_are_not_passed_on(tree, tgdag):
    tree({"a\x1b[2Jb/terragrunt.hcl": dependency("x", '"\\u001b[2J"')})
    for command in (("list", "-l", "--dependencies"), ("list", "-T"), ("dag", "graph"), FIND):
        result = tgdag(*command)
        assert "[2J" in result.stdout
        assert "\x1b" not in result.stdout + result.stderr


@pytest.mark.parametrize("command", ["destory", "Destroy", "plan -destory"])
def test_a_misspelt_destroy_does_not_run_forward(tree, tgdag, command):
    tree({"a/terragrunt.hcl": ""})
    result = tgdag("find", "--as", command)
    assert (result.code, result.stdout) == (2, "")
    assert "did you mean destroy?" in result.stderr
