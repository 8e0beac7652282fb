"""Where python-hcl2's compiled grammar goes when its own package is read-only."""

import os
import sys

import pytest

from tests.support import run_tool
from tgdag.base.directories import cache_directory

# Nothing can be written below a file, even by root.
PARSE = """
import pathlib, sys, hcl2.parser
hcl2.parser.PARSER_FILE = pathlib.Path(sys.executable, "package", ".lark_cache.bin")
from tgdag.hcl.expressions import parse_expression
print(type(parse_expression("1 + 2 * 3")).__name__)
"""


@pytest.fixture
def parse(tmp_path):
    (tmp_path / "tmp").mkdir()
    variables = {"TGDAG_CACHE_DIR": str(tmp_path / "cache/tgdag"), "TMPDIR": str(tmp_path / "tmp")}
    return lambda: run_tool(sys.executable, "-c", PARSE, cwd=tmp_path, env=os.environ | variables)


def test_it_is_kept_in_the_users_cache_and_built_again_if_damaged(parse, tmp_path):
    assert parse() == (0, "Binary\n", "")
    (cache,) = (tmp_path / "cache" / "tgdag").iterdir()
    built = cache.stat().st_mtime_ns
    assert parse() == (0, "Binary\n", "")
    assert cache.stat().st_mtime_ns == built

    cache.write_bytes(cache.read_bytes()[:1000])
    assert parse() == (0, "Binary\n", "")
    assert cache.stat().st_size > 1000


def test_a_directory_that_others_can_write_to_is_not_used(parse, tmp_path):
    shared = tmp_path / "cache" / "tgdag"
    shared.mkdir(parents=True)
    shared.chmod(0o777)
    assert parse() == (0, "Binary\n", "")
    assert list(shared.iterdir()) == []
    assert len(list((tmp_path / "tmp").glob("tgdag-*/grammar-*"))) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have their own place")
def test_the_cache_is_where_the_system_keeps_them(monkeypatch, tmp_path):
    monkeypatch.delenv("TGDAG_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_directory() == str(tmp_path / "tgdag")
