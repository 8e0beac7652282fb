"""A finding quotes its line, but not the strings on it."""

import pytest

from tests.linting.cases import two_sharing
from tests.linting.support import app, block, dependency

BACKEND = 'config = { bucket = "b", key = "k", secret_key = "hunter2" }'
TREES = {
    "beside a read": app(dependency(), 'inputs = { a = "hunter2", v = dependency.vpc.outputs.x }'),
    "around a read": app('inputs = { v = "pg://me:hunter2@${dependency.db.outputs.host}/x" }'),
    "nested": app('inputs = { v = "${coalesce(dependency.db.outputs.x, "hunter2")}" }'),
    "in a heredoc": app("inputs = { v = <<-EOT\n  hunter2 ${dependency.db.outputs.x}\nEOT\n}\n"),
    "beside its inputs": app(dependency(), 'inputs = { a = "hunter2", v = dependency.vpc.inputs }'),
    "a broken line": app('inputs = {\n  v = "hunter2" "x"\n}\n'),
    "an unclosed string": app('inputs = {\n  v = "a\\"hunter2\n}\n'),
    "set twice": app(block("locals", "a = 1", 'a = "hunter2"')),
    "in a module": app(code='variable "v" { default = "hunter2" + }\n'),
    "in a backend": two_sharing(block("remote_state", 'backend = "s3"', BACKEND)),
    "in a backend's attribute": two_sharing(f'remote_state = {{ backend = "s3", {BACKEND} }}\n'),
}


@pytest.mark.parametrize("format", ["text", "junit"])
@pytest.mark.parametrize("case", TREES)
def test_no_secret_is_quoted(tree, tgdag, case, format):
    tree(TREES[case])
    result = tgdag("lint", "--ignore", "state-in-cache", "--fail-on", "warning", "--format", format)
    assert result.code == 1
    assert "hunter2" not in result.stdout + result.stderr


def test_the_read_itself_stays_in_its_place(tree, tgdag):
    tree(TREES["around a read"])
    assert tgdag("lint").stdout.splitlines()[1:3] == [
        '  1 | inputs = { v = "****************${dependency.db.outputs.host}**" }',
        "    |                                   ^^^^^^^^^^^^^^^^^^^^^^^^^^",
    ]


def test_a_variable_that_is_taken_for_a_path_is_not_shown(tree, tgdag, monkeypatch):
    monkeypatch.setenv("X_KEY", "hunter2")
    tree({"a/terragrunt.hcl": 'inputs = { v = file(get_env("X_KEY")) }'})
    text = tgdag("lint").stdout
    assert "[absent-file]" in text and "hunter2" not in text
