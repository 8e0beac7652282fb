"""What the code alone shows would be destroyed, and the moved blocks that would keep it."""

import pytest

import tgdag
from tests.reviewing.writing import BACKEND, V, block, call, moved, resource, unit
from tests.support import run_tool, write_files

pytestmark = pytest.mark.tools("git")
A, B = resource("t_x.a"), resource("t_x.b")
INNER = {"inner/main.tf": A}
STAGE = 'variable "v" { type = string }\n'
IN_PROD = STAGE + resource("t_x.a", 'count = var.v == "prod" ? 1 : 0')
UNKNOWN = 'v = run_cmd("list")'
SPARED = "lifecycle { destroy = false }"


@pytest.fixture
def change(repo):
    """The resources of the unit `u`, once its module's code or its inputs have changed."""

    def make(old, new=None, inputs=("", ""), files=(), edits=(), **options):
        start = {
            "m/main.tf": old,
            "m/state.tf": BACKEND,
            "u/terragrunt.hcl": unit(inputs=inputs[0]),
        }
        made = repo({**start, **dict(files)})
        after = {
            "m/main.tf": old if new is None else new,
            "u/terragrunt.hcl": unit(inputs=inputs[1]),
        }
        made.edit({**after, **dict(edits)})
        units = tgdag.review(tgdag.load(".", **options)).units
        return next(each.resources for each in units if each.path == "u")

    return make


def lost(resources):
    return {x.address + "?" * (not x.certain): x.reason for x in resources.lost}


def blocks(resources):
    return [each[:3] for each in resources.moved_blocks]


def counted(argument, name="a"):
    return V + resource(f"t_x.{name}", argument)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (A + B, B, {"t_x.a": "its block is gone"}),
        (A, B + moved("t_x.a", "t_x.b"), {}),
        (A, B + moved("t_x.a", "t_x.c") + moved("t_x.c", "t_x.b"), {}),
        (A, moved("t_x.a", "t_x.c"), {"t_x.a": "it is moved to t_x.c, which is not declared"}),
        (A + B, B + moved("t_x.a", "t_x.b"), {"t_x.a": "its block is gone"}),
        (A, block("removed", "from = t_x.a", "lifecycle { destroy = false }"), {}),
        (
            A,
            block("removed", "from = t_x.a", "lifecycle { destroy = true }"),
            {"t_x.a": "a removed block destroys it"},
        ),
        (A + 'data "t_y" "d" {}\n', A, {}),
        (A, counted("count = 1"), {}),
        (counted("count = 2"), A, {"t_x.a[1]": "count is removed"}),
        (A, counted("count = 0"), {"t_x.a": "count is now 0"}),
        (A, counted('for_each = toset(["k"])'), {"t_x.a": "for_each is added"}),
        (A, counted("lifecycle { enabled = false }"), {"t_x.a": "enabled is now false"}),
        (call("c", "../inner"), "", {"module.c.t_x.a": "module.c is gone"}),
        (call("c", "../inner"), call("d", "../inner") + moved("module.c", "module.d"), {}),
        (A, call("c", "../inner") + moved("t_x.a", "module.c.t_x.a"), {}),
        (call("c", "a/b/c"), "", {"module.c": "its block is gone"}),
    ],
)
def test_an_edit_of_the_module(change, old, new, expected):
    assert lost(change(old, new, files=INNER)) == expected


def test_moved_blocks_count_in_json_too(change):
    edits = {"m/moved.tf.json": '{"moved": [{"from": "t_x.a", "to": "t_x.b"}]}'}
    assert lost(change(A, B, edits=edits)) == {}


def test_a_dropped_key_points_at_its_input(change):
    code = counted("for_each = toset(var.v)")
    (loss,) = change(code, inputs=('v = ["p", "q"]', 'v = ["q"]')).lost
    assert (loss.address, str(loss.location)) == ('t_x.a["p"]', "u/terragrunt.hcl:2")
    assert loss.reason == "for_each no longer has the key (input v changed)"


def test_types_that_hold_data_come_first(change):
    found = change(A + resource("aws_db_instance.z"), "")
    assert [(x.address, x.holds_data) for x in found.lost] == [
        ("aws_db_instance.z", True),
        ("t_x.a", False),
    ]


@pytest.mark.parametrize(
    ("old", "new", "replaced"),
    [
        ("${var.v}-a", "${var.v}-b", True),
        ("${var.v}-a", "${var.w}-a", False),
        ("logs", "logs-${var.w}", True),
        ("${var.v}-logs", "logs", True),
        ("logs-prod", "logs-${var.w}", False),
    ],
)
def test_a_bucket_with_another_name_is_replaced(change, old, new, replaced):
    old, new = (V + resource("aws_s3_bucket.a", f'bucket = "{x}"') for x in (old, new))
    found = change(old, new + 'variable "w" {}\n')
    assert [(x.reason, x.replaced) for x in found.lost] == [("its bucket changes", True)] * replaced
    assert found.removed == []


@pytest.mark.parametrize(("type", "expected"), [("google_x", ["google_x.a?"]), ("t_x", [])])
def test_one_in_another_project_may_be_replaced(change, type, expected):
    code = STAGE + resource(f"{type}.a", "project = var.v")
    assert [*lost(change(code, inputs=('v = "p"', 'v = "q"')))] == expected


class TestAModuleThatGainsCount:
    @pytest.mark.parametrize(
        ("tool", "own", "expected"),
        [
            ("tofu", B, []),
            ("tofu", 'data "t_y" "d" {}\n', []),
            ("tofu", "", ["module.c.module.d.t_x.a"]),
            ("tofu", resource("t_x.b", "count = 0"), ["module.c.module.d.t_x.a"]),
            ("terraform", B, ["module.c.t_x.b", "module.c.module.d.t_x.a"]),
            ("", B, ["module.c.t_x.b?", "module.c.module.d.t_x.a?"]),
        ],
    )
    def test_only_opentofu_moves_it_and_only_if_it_has_objects_of_its_own(
        self, change, tool, own, expected
    ):
        edits = {"u/terragrunt.hcl": unit() + f'terraform_binary = "{tool}"\n' * bool(tool)}
        files = {**INNER, "outer/main.tf": own + call("d", "../inner")}
        old, new = call("c", "../outer"), call("c", "../outer", "count = 1")
        found = change(old, new, files=files, edits=edits)
        assert [*lost(found)] == expected
        assert [x[:2] for x in blocks(found)] == [("module.c", "module.c[0]")] * bool(found.removed)

    @pytest.mark.tools("tofu")
    @pytest.mark.parametrize("counts", [("", "count = 2"), ("count = 1", "")])
    @pytest.mark.parametrize(
        ("outside", "inside"),
        [
            ("", ""),
            (moved('module.c["a"]', 'module.c["b"]'), ""),
            (moved("module.old", "module.c"), ""),
            (moved("module.old", "module.c[1]"), ""),
            (moved("module.c.terraform_data.old", "module.c.terraform_data.new"), ""),
            ("", moved("terraform_data.old", "terraform_data.x")),
            ("", moved("module.old", "module.new")),
        ],
    )
    def test_some_moved_blocks_turn_that_off(self, change, tmp_path, counts, outside, inside):
        old, new = (call("c", "../inner", count) for count in counts)
        files = {"inner/main.tf": resource("terraform_data.x") + inside}
        real = write_files(tmp_path / "real", {**files, "m/main.tf": old}) / "m"
        run_tool("tofu", "init", cwd=real)
        run_tool("tofu", "apply", "-auto-approve", cwd=real)
        (real / "main.tf").write_text(new + outside)
        destroys = "1 to destroy" in run_tool("tofu", "plan", "-no-color", cwd=real).stdout
        edits = {"u/terragrunt.hcl": unit() + 'terraform_binary = "tofu"\n'}
        found = change(old, new + outside, files=files, edits=edits)
        assert [each.certain for each in found.lost] == [True] * destroys

    def test_a_moved_block_keeps_it_with_any_tool(self, change):
        new = call("c", "../inner", "count = 1") + moved("module.c", "module.c[0]")
        assert change(call("c", "../inner"), new, files=INNER).lost == ()


class TestRemovedBlocks:
    @pytest.mark.parametrize("said", ["", "lifecycle {}"])
    def test_one_that_does_not_say_may_destroy(self, change, said):
        assert [*lost(change(A, block("removed", "from = t_x.a", said)))] == ["t_x.a?"]

    @pytest.mark.parametrize(("tool", "expected"), [("terraform", ["t_x.a"]), ("tofu", [])])
    def test_unless_the_tool_is_known(self, change, tool, expected):
        edits = {"u/terragrunt.hcl": unit() + f'terraform_binary = "{tool}"\n'}
        assert [*lost(change(A, block("removed", "from = t_x.a"), edits=edits))] == expected

    @pytest.mark.parametrize("destroy", ["true", "false"])
    def test_in_json(self, change, destroy):
        text = '{"removed": [{"from": "t_x.a", "lifecycle": {"destroy": X}}]}'.replace("X", destroy)
        assert [*lost(change(A, "", edits={"m/r.tf.json": text}))] == ["t_x.a"] * (
            destroy == "true"
        )

    @pytest.mark.parametrize("repetition", ['for_each = toset(["k"])', "count = 0"])
    @pytest.mark.parametrize("home", ["m", "inner"])
    def test_one_holds_though_the_call_around_it_loses_its_key(self, change, repetition, home):
        source = "t_x.a" if home == "inner" else "module.c.t_x.a"
        forget = block("removed", f"from = {source}", "lifecycle { destroy = false }")
        edits = {"inner/main.tf": B, f"{home}/removed.tf": forget}
        old, new = call("c", "../inner"), call("c", "../inner", repetition)
        found = change(old, new, files={"inner/main.tf": A + B}, edits=edits)
        assert (found.removed, found.forgotten) == (["module.c.t_x.b"], ("module.c.t_x.a",))

    def test_one_inside_a_module_goes_with_its_call(self, change):
        edits = {"inner/main.tf": block("removed", "from = t_x.a", "lifecycle { destroy = false }")}
        found = change(call("c", "../inner"), "", files=INNER, edits=edits)
        assert found.removed == ["module.c.t_x.a"]

    def test_of_two_the_last_decides(self, change):
        code = "".join(
            block("removed", "from = t_x.a", f"lifecycle {{ destroy = {x} }}")
            for x in ("false", "true")
        )
        assert change(A, code).removed == ["t_x.a"]

    @pytest.mark.parametrize(
        ("old", "new"),
        [
            (resource("t_x.a", "count = 1", SPARED), ""),
            (resource("t_x.a", "count = 1"), resource("t_x.a", "count = 0", SPARED)),
        ],
    )
    def test_a_resource_may_itself_say_that_it_is_not_destroyed(self, change, old, new):
        found = change(old, new)
        assert (found.lost, found.forgotten) == ((), ("t_x.a[0]",))

    def test_an_expression(self, change):
        code = block("removed", "from = t_x.a", "lifecycle { destroy = !false }")
        assert change(A, code).removed == ["t_x.a"]


class TestTheTerraformBlock:
    def edit(self, setting):
        text = block("terraform", 'source = "../m"', setting) + unit().partition("\n")[2]
        return {"u/terragrunt.hcl": text}

    @pytest.mark.parametrize(
        ("command", "words", "expected"),
        [
            ("apply", '"-destroy"', [("t_x.a", False), ("t_x.b", False)]),
            ("apply", '"-replace=t_x.b"', [("t_x.b", True)]),
            ("apply", '"--replace", "t_x.b"', [("t_x.b", True)]),
            ("apply", '"-destroy=false"', []),
            ("plan", '"-destroy"', []),
        ],
    )
    def test_a_new_flag(self, change, command, words, expected):
        flags = block('extra_arguments "x"', f'commands = ["{command}"]', f"arguments = [{words}]")
        found = change(A + B, edits=self.edit(flags))
        assert [(x.address, x.replaced) for x in found.lost] == expected

    @pytest.mark.parametrize(("glob", "doubts"), [("main.tf", 1), ("**/*.tf", 1), ("*.md", 0)])
    def test_code_that_is_no_longer_copied(self, change, glob, doubts):
        assert len(change(A, edits=self.edit(f'exclude_from_copy = ["{glob}"]')).unread) == doubts


class TestUnknownKeys:
    @pytest.mark.parametrize(("name", "expected"), [("d", ["t_x.a[*]?"]), ("e", [])])
    def test_those_of_a_dependency_that_is_now_another_unit(self, change, name, expected):
        def config(**targets):
            blocks = {"d": "p", "e": "p", **targets}.items()
            needs = (block(f'dependency "{x}"', f'config_path = "../{y}"') for x, y in blocks)
            return {"u/terragrunt.hcl": unit(inputs="v = dependency.d.outputs.n") + "".join(needs)}

        files = {"p/terragrunt.hcl": "", "q/terragrunt.hcl": "", **config()}
        found = change(counted("count = var.v"), files=files, edits=config(**{name: "q"}))
        assert [*lost(found)] == expected

    def test_the_same_unknown_drops_nothing(self, change):
        code = counted("for_each = toset(var.v)")
        assert lost(change(code, code + B, inputs=(UNKNOWN, UNKNOWN))) == {}

    @pytest.mark.parametrize(
        "argument",
        [
            "count = length(var.v ? [VALUE] : [])",
            "for_each = var.v ? { k = VALUE } : {}",
            "for_each = merge(var.v, { k = VALUE })",
            "for_each = { for k, x in var.v : k => VALUE if x }",
            "for_each = { for k in [var.v] : k => VALUE }",
        ],
    )
    def test_nor_does_another_value_under_the_same_keys(self, change, argument):
        old, new = (counted(argument.replace("VALUE", value)) for value in "12")
        assert lost(change(old, new, (UNKNOWN, UNKNOWN))) == {}

    @pytest.mark.parametrize(
        "argument",
        [
            "count = length(var.v == VALUE ? [1] : [])",
            "for_each = var.v ? toset([tostring(VALUE)]) : []",
            "for_each = merge(var.v, { kVALUE = 1 })",
            "for_each = { for k, x in var.v : k => 1 if x == VALUE }",
            'for_each = { for k, x in var.v : "${k}VALUE" => 1 }',
            'for_each = { for k in [var.v] : "${k}VALUE" => 1 }',
        ],
    )
    def test_other_keys_do(self, change, argument):
        old, new = (counted(argument.replace("VALUE", value)) for value in "12")
        assert len(change(old, new, (UNKNOWN, UNKNOWN)).lost) == 1

    @pytest.mark.parametrize("keys", ["toset([IDS])", "{ for x in [IDS] : x => 1 }"])
    @pytest.mark.parametrize(("ids", "doubts"), [("t_x.b.id, t_x.c.id", 0), ("t_x.c.id", 1)])
    def test_one_more_drops_none(self, change, keys, ids, doubts):
        others = B + resource("t_x.c")
        old, new = (counted(f"for_each = {keys}".replace("IDS", x)) for x in ("t_x.b.id", ids))
        assert len(change(old + others, new + others).lost) == doubts

    @pytest.mark.parametrize(("argument", "doubts"), [("names", 1), ("size", 0)])
    def test_those_that_another_resource_is_given(self, change, argument, doubts):
        code = counted("for_each = t_x.b.names")
        old, new = (code + resource("t_x.b", f"{argument} = {x}") for x in ('["k"]', "[]"))
        assert len(change(old, new).lost) == doubts

    def test_another_unknown_may_drop_some(self, change):
        found = change(counted("count = var.v"), inputs=(UNKNOWN, 'v = run_cmd("other")'))
        assert list(lost(found)) == ["t_x.a[*]?"]

    def test_so_may_the_same_command_once_its_script_has_changed(self, change):
        inputs = ['v = run_cmd("../list.sh")'] * 2
        found = change(counted("count = var.v"), None, inputs, {"list.sh": "1"}, {"list.sh": "0"})
        assert list(lost(found)) == ["t_x.a[*]?"]

    def test_count_that_becomes_for_each_drops_all(self, change):
        found = change(counted("count = var.v"), counted("for_each = var.v"), (UNKNOWN, UNKNOWN))
        assert lost(found) == {"t_x.a[*]": "count becomes for_each"}

    def test_unless_moved_blocks_may_cover_them(self, change):
        new = counted("for_each = var.v") + moved("t_x.a[0]", 't_x.a["k"]')
        assert list(lost(change(counted("count = var.v"), new, (UNKNOWN, UNKNOWN)))) == [
            "t_x.a[*]?"
        ]

    @pytest.mark.parametrize(("n", "expected"), [(2, []), (1, ["t_x.a[1]"])])
    def test_a_file_that_only_ci_has_hides_no_input_beside_it(self, change, n, expected):
        def config(extra):
            secrets = 'jsondecode(file("absent.json"))'
            return f'terraform {{ source = "../m" }}\ninputs = merge({secrets}, {{ {extra} }})\n'

        code = counted("count = var.v") + 'variable "s" {}\n' + resource("t_x.b", "count = var.s")
        files, edits = ({"u/terragrunt.hcl": config(x)} for x in ("v = 2", f"v = {n}, w = 1"))
        assert list(lost(change(code, files=files, edits=edits))) == expected

    def test_a_block_that_exists_only_in_another_environment_may_go(self, change):
        inputs = ['v = get_env("X_STAGE", "dev")'] * 2
        found = change(IN_PROD, STAGE, inputs)
        assert list(lost(found)) == ["t_x.a[0]?"]

    def test_each_unit_is_evaluated_in_its_profile(self, change):
        inputs = ['v = get_env("X_STAGE", "dev")'] * 2
        files = {"tgdag.toml": '[profiles.prod]\nfilters = ["./u"]\nenv = { X_STAGE = "prod" }\n'}
        found = change(IN_PROD, STAGE, inputs, files)
        assert list(lost(found)) == ["t_x.a[0]"]


def test_a_key_from_the_environment_is_not_shown(change, monkeypatch):
    monkeypatch.setenv("X_TOKEN", "hunter2")
    inputs = ['v = [get_env("X_TOKEN")]'] * 2
    found = change(
        counted("for_each = toset(var.v)"), counted("for_each = toset(var.v)", "b"), inputs
    )
    assert "hunter2" not in repr(found)
    assert found.removed == ['t_x.a["${X_TOKEN}"]']


def test_one_that_names_something_in_the_repository_is(change):
    code = STAGE + resource("t_x.a", "for_each = toset([var.v])")
    found = change(
        code, STAGE, ['v = get_env("X_STAGE")'] * 2, {"prod/notes": ""}, env={"X_STAGE": "prod"}
    )
    assert found.removed == ['t_x.a["prod"]']


class TestRenames:
    def test_the_units_file_does_not_hide_the_modules(self, change):
        old, new = counted("count = 1"), counted('for_each = toset(["k"])')
        found = change(old, new, files={"m/moved.tf": B})
        assert blocks(found) == [("t_x.a[0]", 't_x.a["k"]', "u/moved_2.tf")]

    def test_a_resource(self, change):
        found = change(counted("count = 2"), counted("count = 2", "b"))
        assert blocks(found) == [("t_x.a", "t_x.b", "m/main.tf")]

    def test_a_module(self, change):
        found = change(call("c", "../inner"), call("d", "../inner"), files={"inner/main.tf": A + B})
        assert blocks(found) == [("module.c", "module.d", "m/main.tf")]

    def test_inside_a_module_the_block_goes_there(self, change):
        code = call("c", "../inner", "count = 2")
        found = change(code, files=INNER, edits={"inner/main.tf": B})
        assert blocks(found) == [("t_x.a", "t_x.b", "inner/main.tf")]

    def test_keys_are_paired_by_value_and_go_beside_the_inputs(self, change):
        old = V + resource("t_x.a", "count = length(var.v)", "name = var.v[count.index]")
        new = V + resource("t_x.a", "for_each = toset(var.v)", "name = each.key")
        assert blocks(change(old, new, ['v = ["z", "y"]'] * 2)) == [
            ("t_x.a[0]", 't_x.a["z"]', "u/moved.tf"),
            ("t_x.a[1]", 't_x.a["y"]', "u/moved.tf"),
        ]

    def test_another_name_is_another_thing_and_so_is_what_belongs_to_it(self, change):
        def code(name):
            own = resource(f"t_x.{name}", f'name = "{name}"', "size = 1", "tier = 2")
            return own + resource(f"t_y.{name}", f"of = t_x.{name}.id", "on = true")

        found = change(code("a"), code("b"))
        assert (found.removed, blocks(found)) == (["t_x.a", "t_y.a"], [])

    def test_the_same_name_is_the_same_thing(self, change):
        old, new = (
            resource("t_x.a", 'name = "n"', "p = 1"),
            resource("t_x.b", 'name = "n"', "q = 1"),
        )
        assert blocks(change(old, new)) == [("t_x.a", "t_x.b", "m/main.tf")]

    def test_even_if_something_that_it_used_is_gone(self, change):
        old = resource("t_y.a") + resource("t_x.a", 'name = "n"', "p = t_y.a.id")
        assert blocks(change(old, resource("t_x.b", 'name = "n"'))) == [
            ("t_x.a", "t_x.b", "m/main.tf")
        ]

    def test_two_that_fit_alike_get_no_block(self, change):
        assert blocks(change(A, B + resource("t_x.c"))) == []

    def test_no_block_clashes_with_one_that_is_there(self, change):
        new = counted("count = 2", "b") + moved("t_x.a[1]", "t_x.b[1]")
        assert blocks(change(counted("count = 2"), new)) == []

    def test_units_of_one_module_that_disagree_get_none(self, change):
        new = V + "".join(
            resource(f"t_x.{x}", f'lifecycle {{ enabled = var.v.on == "{x}" }}') for x in "bc"
        )
        files = {"w/terragrunt.hcl": unit(inputs='v = { on = "c" }')}
        found = change(V + A, new, ['v = { on = "b" }'] * 2, files)
        assert ([each.becomes for each in found.lost], blocks(found)) == (["t_x.b"], [])

    def test_one_that_appears_in_another_unit(self, change):
        files = {"w/terragrunt.hcl": unit("../other"), "other/main.tf": B}
        (loss,) = change(A, "", files=files, edits={"other/main.tf": A + B}).lost
        assert (loss.appears_in, loss.becomes) == ("w", "t_x.a")


class TestRemoteModules:
    @pytest.fixture
    def source(self, remote):
        made = remote("acme/m", {"main.tf": A + resource("t_x.old", 'name = "n"')})
        made.commit({"main.tf": resource("t_x.new", 'name = "n"')})
        made.git("tag", "v2")
        return "git::https://github.com/acme/m.git?ref={}".format

    @pytest.mark.parametrize("nested", [False, True])
    def test_a_version_bump_is_compared_once_both_are_fetched(self, repo, tgdag, source, nested):
        file = "m/main.tf" if nested else "u/terragrunt.hcl"
        old, new = (call("c", source(x)) if nested else unit(source(x)) for x in ("v1", "v2"))
        repo({"u/terragrunt.hcl": unit(), file: old}).edit({file: new})
        before = tgdag("review", "--fail-on", "destroy")
        assert before.code == 3
        assert "run tgdag fetch --base main" in before.stdout
        assert tgdag("review", "--fail-on", "destroy", "--allow-incomplete").code == 0
        assert tgdag("fetch", "--base", "main").code == 0
        after = tgdag("review", "--fail-on", "destroy", "--format", "json")
        found, inside = after.json["units"][0]["resources"], "module.c." * nested
        assert (after.code, found["removed"]) == (1, [f"{inside}t_x.a", f"{inside}t_x.old"])
        assert {each["file"] for each in found["losses"]} == {file}
        (kept,) = found["moved_blocks"]
        assert (kept["from"], kept["to"]) == (f"{inside}t_x.old", f"{inside}t_x.new")
        assert kept["file"] == ("m/main.tf" if nested else "u/moved.tf")

    def test_an_unfetched_call_that_stays_the_same_is_no_doubt(self, change):
        code = V + call("c", "a/b/c", "size = var.v")
        assert change(code, code + A, (UNKNOWN, UNKNOWN)).unread == ()

    def test_nor_is_one_that_only_takes_its_outputs(self, change):
        code = V + call("c", "a/b/c", "size = var.v") + call("d", "a/b/d", "of = module.c.id")
        assert len(change(code, None, ("v = 2", "v = 1")).unread) == 1

    @pytest.mark.parametrize(
        ("text", "doubts"), [('provider "t" { n = N }', 0), ("locals { n = N }", 1)]
    )
    def test_a_generated_file_that_holds_only_providers_gives_no_keys(
        self, repo, source, text, doubts
    ):
        contents = f"contents = <<END\n{text}\nEND"
        config = unit(source("v1")) + block('generate "g"', 'path = "g.tf"', contents)
        old, new = ({"u/terragrunt.hcl": config.replace("= N", f"= {n}")} for n in "12")
        repo(old).edit(new)
        assert len(tgdag.review(tgdag.load(".")).units[0].resources.unread) == doubts

    def test_one_whose_argument_changes_is(self, change):
        (unread,) = change(V + call("c", "a/b/c", "size = var.v"), None, ("v = 2", "v = 1")).unread
        assert unread.message == "module.c is not fetched, and its argument size changes"


def test_a_module_that_cannot_be_read_loses_nothing_on_a_guess(change):
    found = change(A + B, 'resource "t_x" "a" {\n' + B)
    assert (found.lost, len(found.unread)) == ((), 1)


def test_a_value_in_a_stack_file_drops_a_key_of_its_unit(repo):
    def stack(values):
        return block(
            'unit "u"', 'source = "../catalog"', 'path = "u"', f"values = {{ v = {values} }}"
        )

    files = {"catalog/terragrunt.hcl": "inputs = { v = values.v }\n"}
    files["catalog/main.tf"] = counted("for_each = toset(var.v)")
    file = "live/terragrunt.stack.hcl"
    repo({**files, file: stack('["p", "q"]')}).edit({file: stack('["q"]')})
    (found,) = tgdag.review(tgdag.load(".")).units
    assert (found.path, found.resources.removed) == ("live/.terragrunt-stack/u", ['t_x.a["p"]'])


@pytest.mark.parametrize(("backend", "expected"), [(BACKEND, ["t_x.a?"]), ("", [])])
def test_a_directory_that_becomes_a_unit_may_keep_its_state(repo, backend, expected):
    made = repo({"u/main.tf": backend + A + B, "other/terragrunt.hcl": ""})
    made.edit({"u/main.tf": backend + B, "u/terragrunt.hcl": ""})
    (found,) = tgdag.review(tgdag.load(".")).units
    assert [*lost(found.resources)] == expected


def test_a_source_may_come_from_an_input(change):
    code, inputs = STAGE + call("c", "${var.v}/inner"), ['v = ".."'] * 2
    files, edits = (
        {"inner/main.tf": A + B},
        {"inner/main.tf": resource("t_x.c") + moved("t_x.a", "t_x.c")},
    )
    found = change(code, code + "\n", inputs, files, edits)
    assert (found.removed, found.unread) == (["module.c.t_x.b"], ())
