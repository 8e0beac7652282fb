"""The configuration file, comments, the baseline, flags and exit codes."""

import json

import pytest

from tests.linting.cases import ID_MOCK, UNSET, s3
from tests.linting.support import READ_ID, block, dependency, places, unit
from tests.support import units

BACKEND = s3("${basename(get_terragrunt_dir())}")
VPC = unit("vpc", BACKEND, code='output "id" { value = 1 }\n')
ERROR = VPC | unit("app", READ_ID, BACKEND)
WARNING = VPC | unit("app", dependency(ID_MOCK), READ_ID, BACKEND)
NOTE = VPC | unit("app", dependency(), BACKEND)
INCOMPLETE = VPC | unit("app", dependency(path=f"${{{UNSET}}}"), BACKEND)


def severities(**levels):
    rows = "".join(f'{rule.replace("_", "-")} = "{level}"\n' for rule, level in levels.items())
    return {"tgdag.toml": f"[lint.severity]\n{rows}"}


@pytest.mark.parametrize(
    ("files", "flags", "code"),
    [
        (ERROR, "", 1),
        (ERROR, "--ignore cycle,undeclared-dependency", 0),
        (ERROR, "--select cycle --select missing-mock", 0),
        (ERROR, "--fail-on never", 0),
        (ERROR | severities(undeclared_dependency="warning"), "", 0),
        (ERROR | severities(undeclared_dependency="off"), "--select undeclared-dependency", 1),
        (ERROR | {"tgdag.toml": '[lint]\nignore_paths = ["app"]\n'}, "", 0),
        (units({"a": ["b"], "b": ["a"]}) | {"tgdag.toml": 'lint.ignore_paths = "a"'}, "", 1),
        (WARNING, "", 0),
        (WARNING, "--fail-on warning", 1),
        (WARNING | severities(mock_on_apply="error"), "", 1),
        (WARNING | {"tgdag.toml": '[lint]\nfail_on = "warning"\n'}, "", 1),
        (WARNING | {"tgdag.toml": '[lint]\nfail_on = "warning"\n'}, "--fail-on error", 0),
        (NOTE, "--notes --fail-on warning", 0),
        (NOTE, "--fail-on note", 1),
        (INCOMPLETE, "", 3),
        (INCOMPLETE, "--select cycle", 3),
        (INCOMPLETE, "--allow-incomplete", 0),
        (INCOMPLETE, "--ignore unresolved-edge", 0),
        (INCOMPLETE, "--fail-on warning", 1),
        (INCOMPLETE | severities(unresolved_edge="note"), "", 3),
        (INCOMPLETE | unit("db", READ_ID, BACKEND), "", 1),
        (VPC | unit("app", "locals {\n"), "--allow-incomplete", 1),
        (ERROR | {"db/terragrunt.hcl": b"\0"}, "", 2),
        (VPC | {"db/terragrunt.hcl": b"\0"}, "--select cycle --fail-on never", 2),
        (VPC | unit("app", f"inputs = {'[' * 200}{']' * 200}\n"), "", 2),
        (VPC, "--select cycles", 2),
    ],
)
def test_exit_code(tree, tgdag, files, flags, code):
    tree(files)
    assert tgdag("lint", *flags.split()).code == code


def test_a_remote_stack_makes_the_graph_incomplete(tree, tgdag):
    stack = block('unit "db"', 'source = "git::https://example.com/a.git//db"', 'path = "db"')
    tree(VPC | {"prod/terragrunt.stack.hcl": stack})
    result = tgdag("lint", "--format", "json")
    assert (result.code, places(result.json)) == (3, ["prod/terragrunt.stack.hcl:2"])


def test_the_file_is_found_above_and_its_patterns_start_there(tree, tgdag):
    settings = '[[lint.boundaries]]\nfrom = "./prod/"\nto = ["**/dev"]\nreason = "ask first"\n'
    tree(units({"prod/app": ["dev/db"], "dev/db": []}) | {"tgdag.toml": settings})
    result = tgdag("lint", "--working-dir", "prod", "--format", "json")
    finding = result.json["findings"][0]
    assert (finding["message"], finding["help"]) == ("app may not depend on ../dev/db", "ask first")
    assert finding["details"] == ["the boundary at ../tgdag.toml:1 keeps ./prod/ from **/dev"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("[lnt]\n", 1, "did you mean lint?"),
        ('fail_on = "error"\n', 1, "it belongs under [lint]"),
        ("[lint]\nignore-paths = []\n", 2, "did you mean ignore_paths?"),
        ('[lint.severity]\nmock-on-aply = "off"\n', 2, "did you mean mock-on-apply?"),
        ('[lint.severity]\ncycle = "warn"\n', 2, "did you mean warning?"),
        ("[lint.severity]\ncycle = [1]\n", 2, "must be one of error, warning, note, off"),
        ("[lint]\nignore_paths = [1]\n", 2, "must be a path pattern"),
        ('[lint]\nignore_paths = ["a["]\n', 2, "a [ is never closed"),
        ('[lint]\nignore_paths = ["!a"]\n', 2, "begins with !"),
        ('[lint.boundaries]\nfrom = "a"\n', 1, "[[lint.boundaries]]"),
        ('[[lint.boundaries]]\nfrom = "a"\nto = "b"\n[[lint.boundaries]]\n', 4, "from and to"),
        ('[[lint.boundaries]]\nform = "a"\n', 2, "did you mean from?"),
        ("lint = 1\n", 1, "lint must be a table"),
        ("\n[lint\n", 2, "not valid TOML"),
    ],
)
def test_a_faulty_file_is_refused_at_its_line(tree, tgdag, text, line, words):
    tree(VPC | {"tgdag.toml": text})
    result = tgdag("lint")
    assert (result.code, result.stdout) == (2, "")
    assert result.stderr.startswith(f"tgdag.toml:{line}:")
    assert words in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_may_be_saved_as_windows_does(tree, tgdag, encoding):
    tree(ERROR | {"other.toml": '[lint]\r\nfail_on = "never"\r\n'.encode(encoding)})
    assert tgdag("lint", "--config", "other.toml").code == 0


IGNORE = "# tgdag:ignore unresolved-edge"
PATH = f"config_path = {UNSET}"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (block('dependency "a"', f"{PATH} {IGNORE}"), 0),
        (block('dependency "a"', IGNORE, PATH), 0),
        (block('dependency "a"', IGNORE, "# CI sets it.", PATH), 0),
        (block('dependency "a"', "// tgdag:ignore cycle, unresolved-edge -- CI sets it", PATH), 0),
        (f"{IGNORE}\n" + block('dependency "a"', "skip_outputs = true", PATH), 0),
        (block('dependency "a"', "# tgdag:ignore cycle -- not unresolved-edge", PATH), 3),
        (block('dependency "a"', f"skip_outputs = true {IGNORE}", PATH), 3),
        (block('dependency "a"', PATH, IGNORE), 3),
        (f"{IGNORE}\n\n" + block('dependency "a"', PATH), 3),
        (f"{IGNORE}\nlocals {{}}\n" + block('dependency "a"', PATH), 3),
    ],
)
def test_a_comment_suppresses_its_own_line_or_block(tree, tgdag, text, code):
    tree(unit("app", text, BACKEND))
    result = tgdag("lint", "--format", "json")
    assert (result.code, result.json["summary"]["suppressed"]) == (code, int(code == 0))


def test_a_finding_about_a_whole_file_is_suppressed_anywhere_in_it(lint):
    files = unit("app", "locals {}\n# tgdag:ignore state-in-cache")
    assert lint(files, "state-in-cache")["findings"] == []


def test_a_misspelt_rule_in_a_comment_is_pointed_out(lint):
    files = unit("app", "# tgdag:ignore undeclared-dependancy\n", READ_ID)
    [finding] = lint(files, "undeclared-dependency")["findings"]
    assert "undeclared-dependancy, which is no rule" in finding["details"][0]


@pytest.mark.parametrize(
    "files", [ERROR, INCOMPLETE, unit("app", "a = 1\na = 2\n"), units({"app": ["app"]})]
)
def test_a_baseline_accepts_old_findings_wherever_they_move(tree, tgdag, files):
    tree(files)
    assert tgdag("lint").code != 0
    assert tgdag("lint", "--write-baseline", "known.json").code == 0
    tree({"app/terragrunt.hcl": "\n\n" + files["app/terragrunt.hcl"]})
    result = tgdag("lint", "--baseline", "known.json", "--format", "json")
    assert (result.code, result.json["findings"]) == (0, [])


def test_a_second_finding_like_an_accepted_one_is_new(tree, tgdag):
    tree(ERROR)
    tgdag("lint", "--write-baseline", "known.json")
    tree(unit("app", READ_ID, BACKEND, "iam_role = dependency.vpc.outputs.id\n"))
    result = tgdag("lint", "--baseline", "known.json")
    assert result.code == 1
    assert "1 error in 2 units (1 in the baseline)." in result.stdout


def test_a_third_unit_on_an_accepted_shared_state_is_new(tree, tgdag):
    tree(unit("a", s3("k")) | unit("b", s3("k")))
    tgdag("lint", "--write-baseline", "known.json")
    tree(unit("c", s3("k")))
    result = tgdag("lint", "--baseline", "known.json", "--format", "json")
    assert places(result.json) == ["c/terragrunt.hcl:5"]


def test_the_stored_form_of_a_baseline(tree, tgdag):
    top = tree(ERROR)
    tgdag("lint", "--write-baseline", "known.json")
    entry = {
        "file": "app/terragrunt.hcl",
        "rule": "undeclared-dependency",
        "message": "dependency.vpc is not declared",
        "count": 1,
    }
    assert json.loads((top / "known.json").read_text()) == {"version": 1, "findings": [entry]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "no such file"),
        ("[]", "it has no version"),
        ('{"version": 2, "findings": []}', "has version 2"),
        ('{"version": 1}', "no list of findings"),
        ('{"version": 1, "findings": [{"rule": "cycle"}]}', "finding 1 needs"),
        ('{"version": 1, "find', "truncated"),
    ],
)
def test_a_faulty_baseline_is_refused(tree, tgdag, text, words):
    tree(ERROR | ({"known.json": text} if text else {}))
    result = tgdag("lint", "--baseline", "known.json")
    assert result.code == 2
    assert words in result.stderr


def test_exit_3_names_its_cause_even_if_that_rule_is_not_selected(tree, tgdag):
    tree(INCOMPLETE)
    result = tgdag("lint", "--select", "cycle")
    assert result.code == 3
    assert "The graph is incomplete (unresolved-edge)" in result.stdout
