"""The cases of tests/cases/discovery: Terragrunt's recorded output, or tgdag's better answer."""

import json
import shutil

import pytest

from tests.support import CASES


def checks():
    for file in sorted((CASES / "discovery").glob("*/case.json")):
        case = json.loads(file.read_text(encoding="utf-8"))
        for check in case.get("tgdag", case["checks"]):
            yield pytest.param(
                file.parent, case, check, id=f"{file.parent.name}: {' '.join(check['args'])}"
            )


@pytest.mark.parametrize(("folder", "case", "check"), list(checks()))
def test_recorded_case(tgdag, tmp_path, monkeypatch, folder, case, check):
    top = shutil.copytree(folder / "tree", tmp_path / "tree")
    for link, target in case.get("links", {}).items():
        (top / link).parent.mkdir(parents=True, exist_ok=True)
        (top / link).symlink_to(target)
    if case["git"]:
        (top / ".git").mkdir()
    version = "1.1.0" if folder.name.startswith("experiment-") else "1.0.6"
    for name, value in {**case["env"], "TGDAG_TERRAGRUNT_VERSION": version}.items():
        monkeypatch.setenv(name, value)

    result = tgdag(*check["args"], cwd=top / case["cwd"])

    if "tgdag" not in case:
        assert (result.code, result.stdout) == (2 if check["exit"] else 0, check["stdout"])
        return
    assert result.code in check["exit"]
    if "paths" in check:
        assert result.stdout.split() == check["paths"]
    if "edges" in check:
        assert {unit["path"]: unit.get("dependencies", []) for unit in result.json} == check[
            "edges"
        ]
    assert set(check.get("mentions", [])) <= set(result.stdout.split())
    assert [text for text in check.get("stderr", []) if text not in result.stderr] == []
