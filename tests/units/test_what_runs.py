"""A unit's inputs, generated files, module and state. The values are Terragrunt 1.0.6's."""

import pytest

import tgdag as api
from tests.units.hcl import include
from tgdag.hcl.values import Unknown

DEEP = 'merge_strategy = "deep"'
UNKNOWN = 'run_cmd("x")'


def generate(*lines, output="made", if_exists="overwrite", form="block"):
    contents = f'contents = "output \\"{output}\\" {{ value = 1 }}"'
    body = "\n".join(['path = "main.tf"', f'if_exists = "{if_exists}"', contents, *lines])
    if form == "block":
        return f'generate "code" {{\n{body}\n}}\n'
    return f"generate = {{\ncode = {{\n{body}\n}}\n}}\n"


@pytest.fixture
def unit(tree):
    def load(own, **others):
        files = {f"{name}.hcl": text for name, text in others.items() if name != "code"}
        code = {"app/main.tf": others["code"]} if "code" in others else {}
        tree({"app/terragrunt.hcl": own, **files, **code})
        return api.load().units["app"]

    return load


def lines(parts):
    return [f"{part.location.file}:{part.location.line}" for part in parts]


def test_each_include_merges_inputs_by_its_own_strategy(unit):
    inputs = unit(
        include("../a.hcl", DEEP)
        + include("../b.hcl", name="b")
        + 'inputs = {\nl = [3]\nm = { y = 2, n = null }\nn = null\ns = ""\n}\n',
        a='inputs = {\nl = [1]\nm = { x = 1, n = 1 }\nn = 1\ns = "a"\nonly = 1\n}\n',
        b="inputs = { l = [2] }\n",
    ).inputs
    merged = {"x": 1, "y": 2, "n": None}
    assert inputs.values == {"l": [1, 3], "m": merged, "n": None, "s": "", "only": 1}
    assert lines(inputs.set_by("l")) == ["app/terragrunt.hcl:9", "a.hcl:2"]
    assert lines(inputs.set_by("s")) == ["app/terragrunt.hcl:12"]
    assert lines(inputs.set_by("only")) == ["a.hcl:6"]
    assert inputs.set_by("absent") == []


def test_unknown_inputs_hide_only_what_they_may_override(unit):
    inputs = unit(
        include("../a.hcl") + include("../b.hcl", name="b") + "inputs = { own = 1 }\n",
        a="inputs = { own = 2, weak = 2 }\n",
        b=f"inputs = jsondecode({UNKNOWN})\n",
    ).inputs
    assert inputs.get("own") == 1
    assert isinstance(inputs.get("weak"), Unknown)
    assert isinstance(inputs.get("absent"), Unknown)


def test_an_input_is_placed_in_the_argument_of_merge_that_wins(unit):
    inputs = unit("inputs = merge(\n{ a = 1, b = 1 },\n{ b = 2 },\n)\n").inputs
    assert lines([*inputs.set_by("a"), *inputs.set_by("b")]) == [
        "app/terragrunt.hcl:2",
        "app/terragrunt.hcl:3",
    ]


@pytest.mark.parametrize("form", ["block", "attribute"])
@pytest.mark.parametrize("disable", ["true", "false"])
def test_a_generated_file_is_code_unless_it_is_disabled(unit, form, disable):
    found = unit(generate(f"disable = {disable}", form=form))
    assert found.runnable == (disable == "false")
    assert list(found.module.module.outputs) == ["made"] * found.runnable


@pytest.mark.parametrize("form", ["block", "attribute"])
@pytest.mark.parametrize(("if_exists", "output"), [("skip", "kept"), ("overwrite", "made")])
def test_if_exists_chooses_between_two_files(unit, form, if_exists, output):
    found = unit(generate(if_exists=if_exists, form=form), code='output "kept" { value = 1 }')
    assert list(found.module.module.outputs) == [output]


def test_a_units_generate_replaces_that_of_a_deep_include(unit):
    own = include("../a.hcl", DEEP) + generate("disable = true", form="attribute")
    assert unit(own, a=generate()).generated_files == ()


@pytest.mark.parametrize(("if_exists", "key"), [("skip", "module"), ("overwrite", "unit")])
def test_a_backend_file_that_is_skipped_leaves_the_modules_state(unit, if_exists, key):
    found = unit(
        'remote_state = {\nbackend = "s3"\nconfig = { bucket = "b", key = "unit" }\n'
        f'generate = {{ path = "main.tf", if_exists = "{if_exists}" }}\n}}\n',
        code='terraform {\nbackend "s3" {\nbucket = "b"\nkey = "module"\n}\n}\n',
    )
    assert found.backend.address.parts == ("b", key)


def test_extra_arguments_replace_their_namesake(unit):
    def extra(name):
        block = f'extra_arguments "vars" {{\nrequired_var_files = ["/{name}"]\n}}'
        return f"terraform {{\n{block}\n}}\n"

    found = unit(include("../a.hcl") + extra("own"), a=extra("root"))
    assert [read.path.rpartition("/")[2] for read in found.argument_reads] == ["own"]


@pytest.mark.parametrize("name", ["summary", "ordinary", "inputs", "path"])
def test_nothing_about_a_unit_can_be_set(unit, name):
    with pytest.raises(AttributeError):
        setattr(unit(""), name, None)
