"""From a seed to a tree that reads files in many ways, and to random edits of it."""

import copy
import posixpath
from random import Random

from tests.differential import scenarios, trees
from tests.differential.model import LIVE

TOP = "${get_repo_root()}"
STAGE = 'get_env("X_STAGE", "dev")'
_DATA = (
    *("data/one.txt", "data/two.txt", "data/more/three.txt", "data/four.json", "common.tfvars"),
    *("data/dev.txt", "data/prod.txt", "stages/dev.hcl", "stages/prod.hcl", "owner.txt", "env.hcl"),
)
_SHADOWS = ("flag.txt", "owner.txt", "env.hcl", "extra.hcl", "new.txt", "new.json", "README.md")
_ENV = 'read_terragrunt_config(find_in_parent_folders("env.hcl")).locals'
_VALUES = (
    f'file("{TOP}/data/one.txt")',
    f'filemd5("{TOP}/data/more/three.txt")',
    f'templatefile("{TOP}/page.tpl", {{ top = get_repo_root() }})',
    f'fileset("{TOP}/data", "**/*.txt")',
    f'[for f in fileset(get_repo_root(), "data/*.json") : file("{TOP}/${{f}}")]',
    'fileexists("${get_terragrunt_dir()}/../flag.txt")',
    'try(file("${get_terragrunt_dir()}/../flag.txt"), "none")',
    'file(find_in_parent_folders("owner.txt"))',
    f"{_ENV}.a",
    f"{_ENV}.b",
    f'{STAGE} == "prod" ? {_ENV}.a : {_ENV}.b',
    'read_terragrunt_config("../extra.hcl", { locals = {} }).locals',
    f'read_tfvars_file("{TOP}/common.tfvars")',
    f'file("{TOP}/data/${{{STAGE}}}.txt")',
    f'read_terragrunt_config("{TOP}/stages/${{{STAGE}}}.hcl").locals.note',
    f'run_cmd("--terragrunt-quiet", "cat", "{TOP}/data/two.txt")',
    f'run_cmd("--terragrunt-quiet", "sh", "-c", "cd {TOP} && cat data/more/*.txt")',
    f'run_cmd("--terragrunt-quiet", "echo", {_ENV}.a)',
    f'merge({{ k = run_cmd("--terragrunt-quiet", "echo", "k") }}, {{ b = {_ENV}.b }})',
)
_CALL = 'module "inner" {\n  source = "../inner"\n}\n'


def tree(seed):
    random = Random(f"reads {seed}")
    found = scenarios.plain(seed, scenarios.RELEASES[0]).tree
    found.other |= {name: _content(name, 1, 1) for name in _DATA}
    found.other["page.tpl"] = '${file("${top}/data/two.txt")}'
    found.other["stages/prod.hcl"] = f'locals {{\n  note = file("{TOP}/owner.txt")\n}}\n'
    found.other |= {"modules/n/call.tf": _CALL, "modules/inner/main.tf": trees.MODULE}
    for config in (*found.shared.values(), *found.units.values()):
        for _ in range(random.randint(0, 3) * (config is not found.shared[f"{LIVE}/settings.hcl"])):
            random.choice(_SETTERS[:4])(random, config)
    return found


def edited(found, random):
    """The tree after one edit."""
    found = copy.deepcopy(found)
    random.choice((_edit_file, _edit_file, _add_file, _edit_config, _edit_config, _edit_stack))(
        random, found
    )
    return found


def _content(name, a, b):
    if name.endswith(".hcl"):
        return f'locals {{\n  a = "{name} {a}"\n  b = "{b}"\n  note = "{a}"\n}}\n'
    return f'version = "{name} {a}{b}"\n'


def _edit_file(random, found):
    name = random.choice([*_DATA, *found.other])
    if random.random() < 0.2:
        del found.other[name]
    elif name in _DATA and random.random() < 0.8:
        found.other[name] = _content(name, *random.choice(((1, 2), (2, 1))))
    else:
        found.other[name] += "# edited\n"


def _add_file(random, found):
    folders = ["data", "data/more", "modules/m", "modules/inner"]
    folders += map(posixpath.dirname, found.units)
    name = f"{random.choice(folders)}/{random.choice(_SHADOWS)}"
    found.other[name] = _content(name, 2, 2)


def _edit_config(random, found):
    shared = random.random() < 0.6
    configs = found.shared if shared else found.units
    random.choice(_SETTERS)(random, configs[random.choice(list(configs))])


def _edit_stack(random, found):
    if not found.stacks:
        _edit_config(random, found)
        return
    member = random.choice(random.choice(list(found.stacks.values())))
    member.values["on"] = random.choice(("true", "false"))
    member.values["other"] = random.choice(_VALUES[:3])


def _input(random, config):
    config.inputs[random.choice("uvw")] = random.choice(_VALUES)


def _generate(random, config):
    contents = f"jsonencode({random.choice(_VALUES)})"
    body = f'{{ path = "note.txt", if_exists = "overwrite", contents = {contents} }}'
    config.attributes["generate"] = f"{{ note = {body} }}"


def _source(random, config):
    m, n = (f'"{TOP}/modules//{name}"' for name in random.sample("mn", 2))
    config.source = random.choice((m, f'{STAGE} == "prod" ? {m} : {n}'))


def _backend(random, config):
    name = random.choice(("a", "b", f"${{{STAGE}}}", f"${{{_ENV}.b}}"))
    path = f'"{TOP}/.state/{name}/${{path_relative_to_include()}}"'
    config.attributes["remote_state"] = f'{{ backend = "local", config = {{ path = {path} }} }}'


def _local(random, config):
    config.locals["spare"] = random.choice((*_VALUES, "local.undeclared", 'file("absent")'))


def _switch(random, config):
    config.locals["on"] = random.choice(("true", "false"))
    config.attributes["prevent_destroy"] = random.choice(("true", "false"))


def _mocks(random, config):
    for block in random.sample(config.dependencies, min(1, len(config.dependencies))):
        block.mocks_for = random.choice((None, ["render"], ["plan", "render"]))
        block.skip_outputs = not block.skip_outputs


def _drop(random, config):
    parts = [config.inputs, config.attributes, config.features]
    if part := random.choice(parts):
        del part[random.choice(list(part))]
    elif config.paths:
        config.paths.pop()


def _strategy(random, config):
    for include in random.sample(config.includes, min(1, len(config.includes))):
        include.strategy = random.choice(("shallow", "deep", "no_merge"))


_SETTERS = (_input, _generate, _source, _backend, _input, _local, _switch, _mocks, _drop, _strategy)
