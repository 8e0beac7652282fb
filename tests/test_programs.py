"""A test that drives a program skips on a machine where it could not pass."""

import sys

import pytest

from tests.programs import RELEASES, lacking
from tests.support import write_files

RIGHT = RELEASES["terragrunt"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.delenv("TGDAG_NO_SKIPS", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def write(name, script):
        write_files(tmp_path, {f"bin/{name}": f"#!/bin/sh\n{script}\n"})
        (tmp_path / "bin" / name).chmod(0o755)

    return write


@pytest.mark.parametrize(
    ("script", "package", "usable"),
    [
        (f"echo terragrunt version v{RIGHT}", None, True),
        ("echo terragrunt version v0.67.16", None, False),
        ("echo no version is set >&2; exit 126", None, False),
        ("echo terragrunt version latest", RIGHT, True),
        ("echo terragrunt version latest", "0.85.1", False),
    ],
)
def test_only_the_expected_release_is_used(install, tmp_path, script, package, usable):
    install("terragrunt", script)
    if package:
        write_files(tmp_path, {f"conda-meta/terragrunt-{package}-h0_0.json": "{}"})
    assert (lacking.__wrapped__("terragrunt") is None) == usable


def test_chromium_is_of_no_use_without_playwright(install, monkeypatch):
    install("chromium", "")
    monkeypatch.setitem(sys.modules, "playwright", None)
    assert "Playwright" in lacking.__wrapped__("chromium")
