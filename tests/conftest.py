import io
import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.programs import lacking
from tests.support import Result, write_files
from tgdag.cli.main import main

_OUTSIDE = ("TG_", "TERRAGRUNT_", "X_", "GITHUB_", "GITLAB_", "TGDAG_TERRAGRUNT", "TGDAG_PROFILE")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("tools"):
        if missing := list(filter(None, map(lacking, marker.args))):
            pytest.skip(f"needs {' and '.join(missing)}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where every tool is meant to be installed, a skip would hide a missing test."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("TGDAG_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, but TGDAG_NO_SKIPS is set: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path_factory):
    for name in list(os.environ):
        if name.startswith(_OUTSIDE) or name in ("CI", "TF_BUILD", "COLUMNS", "LINES"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_COLOR", "")
    monkeypatch.setenv("TGDAG_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    monkeypatch.setenv("CHECKPOINT_DISABLE", "1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """`tree({"a/terragrunt.hcl": "..."})` writes files into the current, temporary directory."""
    top = tmp_path / "live"
    top.mkdir()
    monkeypatch.chdir(top)
    return lambda files: write_files(top, files)


@pytest.fixture
def tgdag(capsys, monkeypatch):
    """`tgdag("list", "--dag")` runs the command line in this process."""

    def run(*arguments, cwd=None, stdin=b""):
        if cwd is not None:
            monkeypatch.chdir(cwd)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        capsys.readouterr()
        code = main(["--debug", *map(str, arguments)])
        return Result(code, *capsys.readouterr())

    return run
