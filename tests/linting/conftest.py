import pytest


@pytest.fixture
def lint(tree, tgdag):
    """`lint(files, "cycle")` writes a tree and gives the JSON report of that one rule."""

    def run(files, rule, *arguments):
        tree(files)
        return tgdag("lint", "--select", rule, "--format", "json", *arguments).json

    return run
