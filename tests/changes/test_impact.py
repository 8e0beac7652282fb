"""Where a small slip in change detection would give a wrong answer that looks right."""

import pytest

from tests.changes.repository import Link
from tests.changes.test_states import root, unit, without
from tests.changes.test_watches import EDIT, SOURCE, TOP, UNIT, generating
from tests.support import units

pytestmark = pytest.mark.tools("git")

IGNORING = {"tgdag.toml": '[affected]\nignore = ["**/*.md"]\n'}


@pytest.fixture
def answer(repo, tgdag):
    def run(files, change, *flags):
        repo(files).edit(change)
        return tgdag("affected", "--format", "json", *flags).json

    return run


def listed(answer):
    return [each["path"] for each in answer["units"]]


def rules(answer):
    return [each["rule"] for each in answer["findings"]]


def linked(expression, link, target):
    return {UNIT: f"inputs = {{ x = {expression} }}", link: Link(target), "lib/a": ""}


REACH = {
    "a linked directory": ({UNIT: "", "live/app/l": Link("../../lib"), "lib/a": ""}, "lib/a", True),
    "a link in a subfolder": ({UNIT: "", "live/app/d/l": Link("../../../a"), "a": ""}, "a", True),
    "a link that a glob marks": (
        linked('mark_glob_as_read("../d/*")', "live/d/l", "../../lib/a"),
        "lib/a",
        True,
    ),
    "a link that is only listed": (
        linked('fileset("../d", "*")', "live/d/l", "../../lib/a"),
        "lib/a",
        False,
    ),
    "a link that a pattern cannot mean": (
        linked('file("../d/${run_cmd("x")}.json")', "live/d/l.txt", "../../lib/a"),
        "lib/a",
        False,
    ),
    "the program that is run": (
        {UNIT: f'terraform_binary = "{TOP}/bin/tofu"', "bin/tofu": ""},
        "bin/tofu",
        True,
    ),
    "an input of a module with no code yet": (
        {UNIT: 'include { path = "../root.hcl" }', "live/root.hcl": f'inputs = {{ x = "{TOP}/a" }}'}
        | {"a": ""},
        "a",
        True,
    ),
    "a path in a var file": (
        {UNIT: SOURCE, "live/app/a.auto.tfvars": 'x = "../../a"', "a": ""}
        | {"modules/app/main.tf": 'variable "x" {}'},
        "a",
        True,
    ),
    "an absolute path in generated code": (
        {UNIT: SOURCE + generating("a.tf", f'resource "t" "r" {{ chart = "{TOP}/c" }}')}
        | {"modules/app/main.tf": "", "c/a": ""},
        "c/a",
        True,
    ),
    "an ignored file that a value may come from": (
        {UNIT: 'inputs = { x = fileset("../d", "*") }', **IGNORING},
        "live/d/a.md",
        True,
    ),
    "what a read file that does not parse names": (
        {UNIT: 'inputs = read_terragrunt_config("../e.hcl").inputs', "live/a": ""}
        | {"live/e.hcl": 'inputs = { x = file("./a")'},
        "live/a",
        True,
    ),
    "an ignored file in the unit": ({UNIT: "", **IGNORING}, "live/app/a.md", False),
    "an ignored file that is declared": (
        {UNIT: "", "tgdag.toml": IGNORING["tgdag.toml"] + 'reads = { "live/**" = ["d/*"] }'},
        "d/a.md",
        True,
    ),
    "an ignored file that a hook names": (
        {UNIT: 'terraform {\n before_hook "h" { execute = ["cat", "../a.md"] }\n}', **IGNORING}
        | {"live/a.md": ""},
        "live/a.md",
        True,
    ),
}


@pytest.mark.parametrize(("files", "file", "affects"), REACH.values(), ids=REACH)
def test_how_far_a_unit_reaches(answer, files, file, affects):
    assert listed(answer(files, {file: EDIT})) == ["live/app"] * affects


def test_a_link_that_now_leads_to_a_directory_may_bring_any_listed_file(answer):
    files = {UNIT: 'inputs = { x = fileset("../d", "**/*.json") }', "lib/a.json": ""}
    assert listed(answer(files, {"live/d/l": Link("../../lib")})) == ["live/app"]


def test_a_mapped_source_of_an_unknown_version_is_local(answer):
    source = 'terraform { source = "git::https://h.example/m.git//a?ref=${run_cmd("v")}" }'
    mapped = '[source_map]\n"git::https://h.example/m.git" = "modules"'
    files = {UNIT: source, "modules/a/main.tf": "", "tgdag.toml": mapped}
    assert listed(answer(files, {"modules/a/main.tf": EDIT})) == ["live/app"]


@pytest.mark.parametrize(
    ("before", "after", "flags", "wanted"),
    [
        ('filters = ["!./b"]', "", (), ["b"]),
        ("", 'filters = ["!./b"]', (), []),
        ('profiles.p.filters = ["./a"]', 'profiles.p.filters = ["./*"]', ["--profile=p"], ["b"]),
        ('profiles.p.filters = ["./a"]', 'profiles.p.filters = ["./*"]', (), []),
    ],
)
def test_a_unit_is_affected_once_the_settings_select_it(before, after, flags, wanted, answer):
    files = units({"a": [], "b": []}) | {"tgdag.toml": before}
    assert listed(answer(files, {"tgdag.toml": after}, *flags)) == wanted


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (".terragrunt-filters", "!./b", "!./c"),
        (".terragrunt-filters", "./a", "./a\n./b"),
        (".terragrunt-excludes", "b", None),
    ],
)
def test_a_unit_is_affected_once_a_file_of_filters_lets_it_in(name, before, after, answer):
    files = units({"a": [], "b": []}) | {name: before}
    (found,) = answer(files, {name: after})["units"]
    assert (found["path"], found["changes"]) == ("b", [{"kind": "setting", "name": name}])


def test_a_unit_that_no_longer_parses_keeps_the_reasons_that_it_had(answer):
    files = {UNIT: SOURCE, "modules/app/main.tf": ""}
    (found,) = answer(files, {UNIT: "{", "modules/app/main.tf": EDIT})["units"]
    assert any(reason.startswith("modules/app/main.tf changed") for reason in found["reasons"])


def test_a_deleted_file_that_is_named_belongs_to_the_inner_unit(answer):
    files = units({"app": [], "app/db": []})
    assert listed(answer(files, {}, "--files", "app/db/gone.tf")) == ["app/db"]


def test_a_name_that_is_not_there_starts_where_most_of_its_directories_are(tree, tgdag):
    top = tree({".git/HEAD": "", **units({"live/app": []})})
    done = tgdag("affected", "--format", "json", "--files", "app/gone.tf", cwd=top / "live")
    assert listed(done.json) == ["app"]


@pytest.mark.parametrize("words", ["a/main.tf b/gone.tf", "a/main.tf,b/main.tf"])
def test_a_list_in_one_word_is_split_from_any_directory(tree, tgdag, words):
    top = tree({".git/HEAD": "", **units({"live/a": [], "live/b": []})})
    assert tgdag("affected", "--files", words, cwd=top / "live").stdout == "a\nb\n"


def test_a_deleted_file_with_a_space_is_not_lost_to_a_file_named_like_its_end(answer):
    files = {**units({"my app": []}), "app/x.tf": ""}
    assert listed(answer(files, {}, "--files", "my app/x.tf")) == ["my app"]


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ('terraform { include_in_copy = ["@"] }', ["setting", "include_in_copy"]),
        ('dependencies { paths = ["../u@"] }', ["dependency", "paths"]),
        ("locals { x = { y = [[0, 1][@]] } }", ["setting", "what fails to evaluate"]),
    ],
)
def test_an_edit_of_any_block_is_an_effective_change(answer, text, change):
    old, new = (text.replace("@", digit) for digit in "12")
    (found,) = answer({UNIT: old, **units({"live/u1": [], "live/u2": []})}, {UNIT: new})["units"]
    assert [list(each.values()) for each in found["changes"]] == [change]


REMOTE = 'terraform {{ source = "git::https://h.example/m.git{}" }}'.format


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("inputs = {}", "inputs = { a = null }", ["input", "a"]),
        (REMOTE(""), REMOTE("?ref=v1"), ["ref", "default → v1"]),
        (SOURCE, REMOTE("?ref=v1"), ["source", "source"]),
    ],
)
def test_what_was_not_there_before_is_a_change(answer, old, new, change):
    (found,) = answer({UNIT: old, "modules/app/a.tf": ""}, {UNIT: new})["units"]
    assert [list(each.values()) for each in found["changes"]] == [change]


def test_a_generated_files_name_does_not_show_a_variable(answer, monkeypatch):
    monkeypatch.setenv("X_NAME", "SECRET")
    old, new = (generating('${get_env("X_NAME")}.txt', text) for text in "12")
    (found,) = answer({UNIT: old}, {UNIT: new})["units"]
    assert found["changes"] == [{"kind": "generate", "name": "g"}]


def test_a_file_that_is_read_as_a_value_counts_too_if_it_is_code_of_the_unit(answer):
    files = {UNIT: 'locals { x = file("main.tf") }', "live/app/main.tf": ""}
    assert listed(answer(files, {"live/app/main.tf": EDIT}, "--effective")) == ["live/app"]


def test_a_filter_leaves_out_all_that_is_said_of_other_units(answer):
    files = root() | unit("a") | unit("b", "x") | unit("c", "y") | unit("mine", "z")
    edge = 'dependencies { paths = ["../mine"] }'
    change = without("a") | unit("moved") | unit("b", "x", edge) | unit("c", "y", EDIT)
    found = answer(files, change, "--filter", "mine", "--effective")
    said = [found[key] for key in ("moved", "states_moved", "edges_added", "spared", "findings")]
    assert said == [[]] * 5


def test_only_a_unit_that_has_moved_is_given_two_names(answer):
    change = without("a") | unit("b") | root('bucket = "c", key = "${path_relative_to_include()}"')
    found = answer(root() | unit("a") | unit("c", "x"), change)
    who = [each["message"].partition(" moves ")[0] for each in found["findings"]]
    assert who == ["the state of a, now b,", "the state of c"]


def test_a_few_shared_lines_make_no_move(answer):
    settings = "".join(f" x{n} = {n}\n" for n in range(9))
    change = without("a") | unit("b", more=f"inputs = {{\n{settings}}}")
    assert answer(root() | unit("a"), change)["moved"] == []


def test_a_local_state_outside_the_cache_stays_when_the_source_changes(answer):
    files = root(f'path = "{TOP}/state"', "local") | unit("a")
    assert answer(files, unit("a", "v2"))["states_moved"] == []


def test_a_removed_output_is_an_error_only_for_those_who_read_it(answer):
    reader = 'dependency "{0}" {{ config_path = "../{0}" }}\n'.format
    inputs = "inputs = { a = dependency.db.outputs.name, b = dependency.vpc.outputs.id }"
    output = 'output "{}" {{ value = 1 }}'.format
    files = units({"app": [], "db": [], "vpc": []})
    files |= {"app/terragrunt.hcl": reader("db") + reader("vpc") + inputs}
    files |= {"db/main.tf": output("name"), "vpc/main.tf": output("id")}
    (found,) = answer(files, {"db/main.tf": output("names")})["findings"]
    assert (found["rule"], found["unit"]) == ("removed-output", "app")
    assert found["help"] == "did you mean names?"


@pytest.mark.parametrize(
    ("text", "change"),
    [
        ('inputs = {\n x = try(file("../d/a"), "")\n}', {"live/d/a": None}),
        ('inputs = { x = file("../d/${run_cmd("x")}") }', {"live/d/a": None}),
    ],
    ids=["a fallback on a later line", "a name that is not known"],
)
def test_a_deleted_file_that_may_not_be_needed_is_no_error(answer, text, change):
    found = answer({UNIT: text, "live/d/a": ""}, change)
    assert (listed(found), "deleted-file" in rules(found)) == (["live/app"], False)


def test_a_read_is_an_error_when_a_file_takes_the_place_of_its_directory(answer):
    files = {UNIT: 'inputs = { x = file("../d/a") }', "live/d/a": ""}
    assert "deleted-file" in rules(answer(files, {"live/d/a": None, "live/d": ""}))


def test_a_link_that_is_made_anew_and_a_file_that_left_the_index_are_compared(repo, tgdag):
    made = repo(units({"a": [], "b": []}) | {"a/l": Link("main.tf")})
    made.git("rm", "-q", "--cached", "a/l", "b/main.tf")
    made.edit({"b/main.tf": EDIT})
    assert tgdag("affected") == (0, "b\n", "")


def test_a_submodule_that_is_not_checked_out_is_one_entry(repo, tgdag):
    made = repo({UNIT: SOURCE})
    (made.top / "modules").mkdir()
    for commit in (made.git("rev-parse", "HEAD"), "1" * 40):
        made.git("update-index", "--add", "--cacheinfo", f"160000,{commit},modules")
        made.git("commit", "-q", "-m", "move the submodule")
    assert tgdag("affected", "--base", "HEAD~1").stdout == "live/app\n"


def test_a_directory_that_is_named_whole_may_hold_any_listed_file(answer):
    files = {UNIT: 'inputs = { x = fileset("../d", "**/*.json") }', "live/d/sub/a.json": ""}
    assert listed(answer(files, {}, "--files", "live/d/sub")) == ["live/app"]


def test_a_module_that_is_not_at_hand_may_have_had_the_backend(answer):
    files = {"root.hcl": "", "a/terragrunt.hcl": 'include { path = "../root.hcl" }\n' + REMOTE("")}
    (move,) = answer(files, root())["states_moved"]
    assert not move["certain"]
