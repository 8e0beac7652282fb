"""The examples in the README and the manual give the output that they show."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import PROJECT
from tgdag.base import limits

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def examples(language):
    for page in PAGES:
        blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"))
        for number, block in enumerate(blocks, 1):
            yield pytest.param(block, id=f"{page.name} {number}")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A stand-in for the repository's root, so that examples can write files."""
    shutil.copytree(PROJECT / "sample-live", tmp_path / "sample-live")
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


def shows(printed, shown):
    """A line `...` stands for any lines."""
    lines = [line.rstrip() for line in shown.splitlines()]
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else re.escape(line) + r" *\n" for line in lines
    )
    return re.fullmatch(pattern, printed)


@pytest.mark.parametrize("block", list(examples("console")))
def test_a_console_example(checkout, block):
    for example in re.split(r"(?m)^\$ ", block)[1:]:
        command, shown = re.split(r"(?<!\\)\n", example, maxsplit=1)
        done = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
        printed = done.stdout + done.stderr
        assert shows(printed, shown), f"$ {command}\n{printed}"


@pytest.mark.parametrize("block", list(examples("pycon")))
def test_a_python_example(checkout, block):
    example = doctest.DocTestParser().get_doctest(block, {}, "example", None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_headings_find_them(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)\s]+)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / (file or page.name), anchor) for file, anchor in links]
    assert [(file.name, anchor) for file, anchor in targets if anchor not in anchors(file)] == []


def test_every_limit_is_stated():
    page = (PROJECT / "docs" / "conventions.md").read_text(encoding="utf-8").lower()
    names = [limit.name for limit in vars(limits).values() if isinstance(limit, limits.Limit)]
    assert [name for name in names if f"| {name.lower()} |" not in page] == []
