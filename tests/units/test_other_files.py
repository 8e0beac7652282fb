"""What a unit sees of the files that it includes or reads. The answers are Terragrunt 1.0.6's."""

import pytest

from tests.units.hcl import FIND, dependency, edges, include, local

OLD = ("--terragrunt-version", "1.0.6")
FILES = {
    "root.hcl": local(names='toset(["y", "x"])', split='split(",", "x,y")')
    + 'inputs = { names = toset(["y", "x"]) }\n',
    "empty.hcl": "locals {\n}\n",
    "edges.hcl": dependency("x", '"../x"') + dependency("y", '"../y"', "enabled = false"),
    "stack/terragrunt.stack.hcl": local(name='"x"'),
    "x/terragrunt.hcl": "",
}


@pytest.mark.parametrize(
    "name",
    [
        "include.root.locals.names[0]",
        "include.root.inputs.names[0]",
        'read_terragrunt_config("../root.hcl").locals.split == ["x", "y"] ? "x" : "y"',
        'read_terragrunt_config("../empty.hcl").locals == null ? "x" : "y"',
        'read_terragrunt_config("../stack/terragrunt.stack.hcl").local.name',
        "basename(one(include.edges.dependencies.paths))",
    ],
)
def test_values_of_another_file(tree, tgdag, name):
    app = include("../root.hcl", "expose = true")
    app += include("../edges.hcl", "expose = true", 'merge_strategy = "no_merge"', name="edges")
    app += local(name=name) + dependency("it", '"../${local.name}"')
    tree({**FILES, "app/terragrunt.hcl": app})
    result = tgdag(*FIND)
    assert (result.code, edges(result)["app"]) == (0, ["x"])


@pytest.mark.parametrize(("version", "listed"), [("1.0.6", "app\n"), ("1.1.2", "")])
def test_an_included_exclude_once_saw_only_its_own_flags(tree, tgdag, version, listed):
    flag = 'feature "off" {{\n  default = {}\n}}\n'.format
    exclude = 'exclude {\n  if = feature.off.value\n  actions = ["all"]\n}\n'
    app = include("../root.hcl") + flag("true")
    tree({"root.hcl": flag("false") + exclude, "app/terragrunt.hcl": app})
    assert tgdag("find", "--as", "plan", "--terragrunt-version", version).stdout == listed


@pytest.mark.parametrize(("action", "listed"), [("PLAN", ""), ("all", ""), ("ALL", "app\n")])
def test_case_is_ignored_only_in_the_name_of_a_command(tree, tgdag, action, listed):
    tree({"app/terragrunt.hcl": f'exclude {{\n  if = true\n  actions = ["{action}"]\n}}\n'})
    assert tgdag("find", "--as", "plan").stdout == listed


def test_a_missing_tfvars_file_is_not_reported_as_read(tree, tgdag):
    tree({"app/terragrunt.hcl": local(given='try(read_tfvars_file("none.tfvars"), "{}")')})
    assert tgdag("find", "--json", "--reading", *OLD).json == [{"type": "unit", "path": "app"}]
