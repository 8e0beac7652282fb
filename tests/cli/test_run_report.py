from pathlib import Path

import pytest

from tests.support import SAMPLE, units

CALLS = [["simulate"], ["tune"], ["check", SAMPLE / "captures" / "broken-order.log"]]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_the_report_changes_neither_the_output_nor_the_exit_code(tgdag, tmp_path, call):
    page = tmp_path / "run.html"
    assert tgdag(*call, "--html", page, cwd=SAMPLE) == tgdag(*call)
    assert 'data-unit="dev/vpc"' in page.read_text("utf-8")


def test_the_report_cannot_share_stdout(tgdag):
    result = tgdag("simulate", "--html", "-", cwd=SAMPLE)
    assert (result.code, result.stdout) == (2, "")
    assert "name a file" in result.stderr


def test_a_report_that_cannot_be_written_is_an_error(tree, tgdag):
    tree(units({"vpc": []}))
    result = tgdag("simulate", "--html", "vpc/main.tf/run.html")
    assert result.code == 2
    assert "vpc/main.tf/run.html: error: cannot write it" in result.stderr


@pytest.mark.parametrize("seconds", ["0", "0.000001", "1000000000"])
def test_any_duration_can_be_drawn(tree, tgdag, seconds):
    tree(units({"vpc": [], "app": ["vpc"]}))
    assert tgdag("simulate", "--default-duration", seconds, "--html", "run.html").code == 0
    assert Path("run.html").stat().st_size < 50_000
