import re

import pytest

from tests.linting import cases, contract_cases
from tests.linting.cases import s3, two_sharing
from tests.linting.support import (
    READ_ID,
    READ_NAME,
    VPC,
    app,
    block,
    dependency,
    include,
    places,
    remote_state,
    unit,
)
from tests.support import PROJECT, SAMPLE, run_tool, units
from tgdag.linting import passed_on
from tgdag.linting.catalog import RULES

HITS, INNOCENT, UNJUDGED = (
    [getattr(module, name) for module in (cases, contract_cases)]
    for name in ("HITS", "INNOCENT", "UNJUDGED")
)


def each(tables):
    return [
        pytest.param(rule, case, id=f"{rule}: {name}")
        for table in tables
        for rule, named in table.items()
        for name, case in named.items()
    ]


@pytest.mark.parametrize(("rule", "case"), each(HITS))
def test_a_defect_is_reported_once_at_its_line(lint, rule, case):
    files, place = case
    report = lint(files, rule)
    assert places(report) == [place]
    assert report["findings"][0]["severity"] == RULES[rule].severity


@pytest.mark.parametrize(("rule", "files"), each(INNOCENT))
def test_the_nearest_innocent_tree_is_not_reported(lint, rule, files):
    assert lint(files, rule)["findings"] == []


@pytest.mark.parametrize(("rule", "files"), each(UNJUDGED))
def test_a_rule_without_the_facts_is_silent_and_says_so(lint, rule, files):
    report = lint(files, rule)
    assert report["findings"] == []
    assert {entry["rule"] for entry in report["unjudged"]} == {rule}


def test_every_rule_has_both_kinds_of_case():
    own = RULES.keys() - {rule.name for rule in passed_on.RULES}
    own -= {"supplied-file"}  # it takes a repository, and has a test of its own
    assert own <= set().union(*HITS) & set().union(*INNOCENT)


def test_the_manual_says_what_explain_says():
    text = (PROJECT / "docs" / "lint-rules.md").read_text(encoding="utf-8")
    rows = [row.replace("`", "") for row in re.findall(r"(?m)^\| `.*", text)]
    explained = [f"| {x.name} | {x.severity} | {x.summary} | {x.fix} |" for x in RULES.values()]
    assert sorted(rows) == sorted(explained)


def test_the_sample_tree_is_clean(tgdag):
    result = tgdag("lint", "--working-dir", SAMPLE, "--fail-on", "warning")
    assert result == (0, "No findings in 12 units.\n", "")


def test_a_knot_lists_every_edge_and_the_one_that_breaks_it(lint):
    needs = {"a": ["b"], "b": ["c", "d"], "c": ["a"], "d": ["a"], "e": ["a"]}
    [finding] = lint(units(needs), "cycle")["findings"]
    assert finding["details"] == [
        "a -> b (a/terragrunt.hcl:2)  <- remove",
        "b -> c (b/terragrunt.hcl:2)",
        "b -> d (b/terragrunt.hcl:2)",
        "c -> a (c/terragrunt.hcl:2)",
        "d -> a (d/terragrunt.hcl:2)",
    ]
    assert finding["help"] == "remove 1 edge: a -> b"


def test_a_cycle_is_broken_where_no_outputs_flow(lint):
    files = units({"vpc": ["app"]}) | unit("app", dependency())
    assert lint(files, "cycle")["findings"][0]["help"] == "remove 1 edge: vpc -> app"


def test_separate_cycles_are_separate_findings(lint):
    report = lint(units({"a": ["b"], "b": ["a"], "c": ["d"], "d": ["c"]}), "cycle")
    assert [finding["message"] for finding in report["findings"]] == [
        "dependency cycle: a -> b -> a",
        "dependency cycle: c -> d -> c",
    ]


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("prod/eu/dbs", 'did you mean prod/eu/db ("../db")?'),
        ("prod/eu/vpc", 'did you mean prod/vpc ("../../vpc")?'),
        ("prod/eu/zzz", None),
        ("prod/key", None),
        ("dev/mesh", 'did you mean dev/core/mesh ("../../../dev/core/mesh")?'),
    ],
)
def test_a_missing_dependency_suggests_the_nearest_unit(lint, written, advice):
    needs = {"prod/eu/app": [written], "prod/eu/db": [], "prod/vpc": [], "dev/vpc": []}
    needs |= {"dev/key": [], "prod/core/mesh": [], "dev/core/mesh": []}
    assert lint(units(needs), "missing-dependency")["findings"][0]["help"] == advice


def test_a_misspelt_output_gets_a_suggestion(lint):
    files = app(dependency(), READ_ID.replace(".id", ".ids"))
    assert lint(files, "unknown-output")["findings"][0]["help"] == "did you mean id?"


def test_a_defect_in_a_shared_include_is_one_finding(lint):
    [finding] = lint(VPC | two_sharing(dependency() + READ_NAME), "unknown-output")["findings"]
    assert (finding["unit"], finding["other_units"]) == ("a", ["b"])


def test_it_is_one_finding_even_if_each_unit_misses_another_target(lint):
    shared = include(path="../../root.hcl")
    files = {"root.hcl": dependency()} | unit("dev/a", shared) | unit("prod/a", shared)
    [finding] = lint(files, "missing-dependency")["findings"]
    assert finding["other_units"] == ["prod/a"]
    assert "prod/vpc" in finding["details"][0]


def test_one_unknown_value_that_stops_many_lines_is_one_finding(lint):
    edge = dependency(path="../${include.root.locals.name}")
    files = {"root.hcl": 'locals { name = get_env("X_UNSET") }\n'}
    files |= unit("a", include("expose = true"), edge) | unit("b", include("expose = true"), edge)
    [finding] = lint(files, "unresolved-edge")["findings"]
    assert finding["other_units"] == ["b"]


@pytest.mark.parametrize("selected", ["a", "b"])
def test_selected_units_are_judged_against_the_whole_tree(lint, selected):
    files = unit("a", s3("k")) | unit("b", s3("k")) | unit("c", s3("x")) | unit("d", s3("x"))
    assert places(lint(files, "duplicate-state-key", "--filter", selected)) == [
        "b/terragrunt.hcl:5"
    ]


def test_an_address_that_may_hold_a_password_is_compared_but_not_shown(lint):
    files = two_sharing(remote_state("http", 'address = "https://me:hunter2@state.test"'))
    report = lint(files, "duplicate-state-key")
    assert len(report["findings"]) == 1
    assert "hunter2" not in str(report)


def test_a_stack_is_linted_as_generated_and_its_template_is_no_unit(tree, tgdag):
    def member(name, values):
        lines = ('source = "../catalog/app"', f'path = "{name}"', f"values = {values}")
        return block(f'unit "{name}"', *lines)

    stack = member("a", '{ key = "k" }') + member("b", '{ key = "k" }')
    tree({"prod/terragrunt.stack.hcl": stack} | unit("catalog/app", s3("${values.key}")))
    report = tgdag("lint", "--format", "json").json
    assert places(report) == ["catalog/app/terragrunt.hcl:5"]
    assert report["findings"][0]["unit"] == "prod/.terragrunt-stack/b"
    assert report["summary"]["units"] == 2


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        ('"${dirname(find_in_parent_folders("no.hcl"))}/app.hcl"', "missing-include"),
        ('"../no.hcl"', "missing-include"),
        ('get_env("X_UNSET")', "unresolved-edge"),
    ],
)
def test_lint_and_listings_agree_on_whether_an_include_is_missing(tree, tgdag, path, rule):
    tree(unit("app", block("include", f"path = {path}")))
    assert f"[{rule}]" in tgdag("lint").stdout
    assert f"[{rule}]" in tgdag("list", "--dag").stderr


@pytest.mark.tools("git")
@pytest.mark.parametrize(
    "text",
    [
        'locals { a = file("../secrets.yaml") }',
        'locals { a = find_in_parent_folders("secrets.yaml") }',
        'locals { a = try(yamldecode(file("../secrets.yaml")), {}).key }',
        'terraform { source = "../vendor/vpc" }',
    ],
)
def test_what_git_ignores_may_be_supplied(text, tree, tgdag):
    top = tree(unit("app", text) | {".gitignore": "secrets.*\nvendor/\n"})
    run_tool("git", "init", "-q", cwd=top)
    done = tgdag("lint", "--ignore", "state-in-cache", "--format", "json")
    assert (done.code, [each["rule"] for each in done.json["findings"]]) == (0, ["absent-file"])
    assert "failed" not in tgdag("simulate").stdout


@pytest.mark.tools("git")
@pytest.mark.parametrize("read", ['file("../run.yml")', 'file(find_in_parent_folders("run.yml"))'])
def test_a_file_that_is_needed_excuses_no_other_failure(read, tree, tgdag):
    own = 'locals { all = read_terragrunt_config("../env/all.hcl").locals }\n'
    own += "inputs = { name = local.all.nmae }"
    shared = f'locals {{\n  run = {read}\n  name = "x"\n}}'
    top = tree(unit("app", own) | {"env/all.hcl": shared, ".gitignore": "run.yml\n"})
    run_tool("git", "init", "-q", cwd=top)
    done = tgdag("lint", "--select", "absent-file,invalid-expression", "--format", "json")
    found = sorted((each["rule"], each["file"]) for each in done.json["findings"])
    assert found == [("absent-file", "env/all.hcl"), ("invalid-expression", "app/terragrunt.hcl")]


@pytest.mark.tools("git")
@pytest.mark.parametrize(
    ("text", "rule", "severity"),
    [
        ("First write `key (1).yml`.", "supplied-file", "note"),
        ("See other-key (1).yml and key (1)xyml", "absent-file", "warning"),
    ],
)
def test_an_ignored_file_that_the_team_documents_is_a_note(text, rule, severity, tree, tgdag):
    files = {".gitignore": "key (1).yml\n", "README.md": text}
    top = tree(unit("app", 'locals { a = file("../key (1).yml") }') | files)
    run_tool("sh", "-c", "git init -q && git add -A", cwd=top)
    done = tgdag("lint", "--select", "absent-file,supplied-file", "--format", "json")
    assert [(each["rule"], each["severity"]) for each in done.json["findings"]] == [
        (rule, severity)
    ]
    usual = tgdag("lint", "--ignore", "state-in-cache").stdout
    assert ("To judge more of 1 unit, supply key (1).yml" in usual) == (severity == "note")
    tree(unit("app", 'locals { a = file("../nowhere/key (1).yml") }'))
    assert "[absent-file]" in tgdag("lint").stdout


@pytest.mark.tools("git")
def test_a_variable_that_the_environment_or_a_script_sets_is_not_missing(tree, lint, monkeypatch):
    code = "".join(f'variable "{name}" {{}}\n' for name in "abc")
    top = tree(unit("app", code=code) | {"ci.sh": "export TF_VAR_a=1"})
    run_tool("sh", "-c", "git init -q && git add -A", cwd=top)
    monkeypatch.setenv("TF_VAR_b", "1")
    (finding,) = lint({}, "missing-input")["findings"]
    assert (finding["message"][-2:], len(finding["details"])) == (" c", 1)


@pytest.mark.parametrize(
    "files",
    [
        {"m/.boilerplate/terragrunt.hcl": "{{ range .x }}"},
        {"t/boilerplate.yml": "", "t/a/terragrunt.hcl": "{{ range .x }}"},
        {"t/terragrunt.stack.hcl": 'unit "a" {\n source = values.from\n path = "a"\n}'},
        {
            "t/terragrunt.stack.hcl": 'unit "a" {\n source = "../../u"\n path = "a"\n}',
            "live/terragrunt.stack.hcl": 'stack "s" {\n source = "../t"\n path = "s"\n}',
            "live/u/terragrunt.hcl": "",
            "live/u/main.tf": "locals {}",
        },
    ],
)
def test_a_template_is_not_judged_in_place(files, tree, tgdag):
    tree(files | unit("app"))
    done = tgdag("lint", "--ignore", "state-in-cache", "--format", "json")
    assert (done.code, done.json["findings"]) == (0, [])


def test_an_error_in_a_file_that_nothing_includes_mentions_ignore_paths(tree, tgdag):
    broken = 'locals { a = find_in_parent_folders("env.hcl") }'
    tree(unit("app", broken))
    assert "ignore_paths" not in tgdag("lint").stdout
    tree({"shared/terragrunt.hcl": broken})
    assert "ignore_paths" in tgdag("lint").stdout


def test_a_local_copy_stands_for_a_source_whose_ref_is_unknown(lint):
    remote = 'terraform { source = "git::https://h.example/m//a?ref=${get_env("X_UNSET")}" }'
    files = {"app/terragrunt.hcl": remote, "copy/a/main.tf": 'variable "size" {}'}
    report = lint(files, "missing-input", "--source-map", "git::https://h.example/m=copy")
    assert places(report) == ["app/terragrunt.hcl:1"]


@pytest.mark.tools("git")
@pytest.mark.parametrize("generated", [False, True])
@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("inputs = { v = local.site.locals.nothing }\n", "invalid-expression"),
        ('inputs = { v = file("../notes.txt") }\n', "missing-file"),
        ('terraform { source = "../../../modules/none" }\n', "missing-source"),
        ('terraform { source = "../none" }\n', "missing-source"),
    ],
)
def test_an_ignored_stack_folder_excuses_no_failure(text, rule, generated, tree, tgdag):
    site = 'locals { site = read_terragrunt_config(find_in_parent_folders("site.hcl")) }\n'
    stack = block('unit "app"', 'source = "../kit/app"', 'path = "app"')
    files = {"east/terragrunt.stack.hcl": stack, "site.hcl": "locals { a = 1 }\n"}
    files |= unit("east/.terragrunt-stack/app", site, text) if generated else {}
    top = tree(unit("kit/app", site, text) | files | {".gitignore": ".terragrunt-stack/\n"})
    run_tool("git", "init", "-q", cwd=top)
    result = tgdag("lint", "--working-dir", "east", "--ignore", "state-in-cache", "--format=json")
    assert (result.code, [x["rule"] for x in result.json["findings"]]) == (1, [rule])


@pytest.mark.parametrize(("name", "rule"), [("#{payload}#", "absent-file"), ("x", "missing-file")])
def test_a_file_whose_name_a_pipeline_fills_in_is_no_error(tree, tgdag, name, rule):
    tree(unit("a", f'inputs = {{ v = file("parameters/{name}") }}'))
    found = tgdag("lint", "--select", "absent-file,missing-file", "--format", "json").json
    assert [finding["rule"] for finding in found["findings"]] == [rule]
