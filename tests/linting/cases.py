"""For each rule, trees that it must report, with the place, and the nearest that it must not."""

from tests.linting.support import (
    MERGED,
    PLAN_ONLY,
    READ_ID,
    READ_NAME,
    VPC,
    app,
    block,
    dependency,
    generate,
    include,
    remote_state,
    source,
    unit,
)
from tests.support import units

APP = "app/terragrunt.hcl"
NAME_MOCK = 'mock_outputs = { name = "mock" }'
ID_MOCK = 'mock_outputs = { id = "mock" }'
NAME_OUTPUT = 'output "name" { value = "real" }'
REMOTE = source("git::https://example.com/modules.git//vpc")
EXCLUDED = block("exclude", "if = true", 'actions = ["all"]')
UNSET = 'get_env("X_UNSET")'
BOUNDARY = {"tgdag.toml": '[[lint.boundaries]]\nfrom = "prod/**"\nto = "dev/**"\n'}


def inputs(expression):
    return f"inputs = {{ v = {expression} }}\n"


def s3(key, *more, bucket="state"):
    return remote_state("s3", f'bucket = "{bucket}"', f'key = "{key}"', *more)


def s3_in_module(key):
    return block("terraform", block('backend "s3"', 'bucket = "state"', f'key = "{key}"'))


def reads_state(key='"vpc"', *lines):
    config = f'config = {{ bucket = "state", key = {key} }}'
    return block('data "terraform_remote_state" "vpc"', 'backend = "s3"', config, *lines)


def two_sharing(root):
    return {"root.hcl": root} | unit("a", include()) | unit("b", include())


def order(*paths):
    return block("dependencies", "paths = [" + ", ".join(f'"../{path}"' for path in paths) + "]")


OWNER = unit("vpc", s3("vpc"))
BY_VARIABLE = reads_state("var.key") + 'variable "key" { default = "other" }\n'

HITS = {
    "syntax-error": {
        "in inputs": (app("inputs = { v = 1 + }\n"), f"{APP}:1"),
        "in a nested block": (app(block("terraform", block('before_hook "x"', "?"))), f"{APP}:3"),
        "in an include": (app(include()) | {"root.hcl": "\nlocals {\n"}, "root.hcl:2"),
        "in a file that inputs read": (
            app(inputs('read_terragrunt_config("../env.hcl")')) | {"env.hcl": "inputs = [1 2]\n"},
            "env.hcl:1",
        ),
        "in a variable file": (
            app(inputs('read_tfvars_file("a.tfvars")')) | {"app/a.tfvars": "\na = [1 2]\n"},
            "app/a.tfvars:2",
        ),
        "in a module": (app(code='output "x" { value = 1 + }\n'), "app/main.tf:1"),
        "in a called module": (
            app(code='module "m" { source = "./m" }\n') | {"app/m/main.tofu": "locals {\n"},
            "app/m/main.tofu:1",
        ),
    },
    "missing-include": {
        "by path": (app(include()), f"{APP}:2"),
        "by search": (app(block("include", 'path = find_in_parent_folders("no.hcl")')), f"{APP}:2"),
    },
    "cycle": {
        "of two": (units({"app": ["db"], "db": ["app"]}), f"{APP}:2"),
        "of one": (units({"app": ["app"]}), f"{APP}:2"),
    },
    "missing-dependency": {
        "no directory": (app(dependency(path="../vcp")), f"{APP}:2"),
        "no unit in it": (app(order("docs")) | {"docs/README": ""}, f"{APP}:2"),
    },
    "dependency-on-file": {"file": (app(dependency(path="../vpc/terragrunt.hcl")), f"{APP}:2")},
    "undeclared-dependency": {
        "no block": (app(READ_ID), f"{APP}:1"),
        "in an include": (app(include()) | {"root.hcl": READ_ID}, "root.hcl:1"),
        "block not merged": (
            app(READ_ID, include('merge_strategy = "no_merge"')) | {"root.hcl": dependency()},
            f"{APP}:1",
        ),
        "in an exposed include": (
            app(include("expose = true"), dependency()) | {"root.hcl": READ_ID},
            "root.hcl:1",
        ),
        "in locals": (app(dependency(), "locals { v = dependency.vpc.outputs.id }\n"), f"{APP}:4"),
        "branch taken": (app(inputs("true ? dependency.vpc.outputs.id : 1")), f"{APP}:1"),
    },
    "unknown-output": {
        "plain": (app(READ_NAME, dependency()), f"{APP}:1"),
        "by key": (app(inputs('dependency.vpc.outputs["name"]'), dependency()), f"{APP}:1"),
        "mock not merged": (app(READ_NAME, dependency(NAME_MOCK)), f"{APP}:1"),
        "mock merged only for plan": (
            app(READ_NAME, dependency(NAME_MOCK, MERGED, PLAN_ONLY)),
            f"{APP}:1",
        ),
        "local source": (
            app(READ_NAME, dependency())
            | {"vpc/terragrunt.hcl": source("../code"), "code/main.tf": "locals {}\n"},
            f"{APP}:1",
        ),
        "generate disabled": (
            app(READ_NAME, dependency())
            | {"vpc/terragrunt.hcl": generate(NAME_OUTPUT, "disable = true")},
            f"{APP}:1",
        ),
        "overwritten by generate": (
            app(READ_ID, dependency())
            | {"vpc/terragrunt.hcl": generate(NAME_OUTPUT, path="main.tf")},
            f"{APP}:1",
        ),
        "unknown text inside a generated string": (
            app(READ_NAME, dependency())
            | {"vpc/terragrunt.hcl": generate('locals { a = "${run_cmd("echo", "a")}" }')},
            f"{APP}:1",
        ),
    },
    "duplicate-state-key": {
        "shared include": (two_sharing(s3("fixed")), "root.hcl:5"),
        "gcs without prefix": (two_sharing(remote_state("gcs", 'bucket = "b"')), "root.hcl:1"),
        "generated": (two_sharing(generate(s3_in_module("fixed"))), "root.hcl:1"),
        "block against module": (
            unit("a", s3("k")) | unit("b", code=s3_in_module("k")),
            "b/main.tf:2",
        ),
        "attribute form": (
            two_sharing('remote_state = { backend = "local", config = { path = "/state" } }\n'),
            "root.hcl:1",
        ),
    },
    "forbidden-dependency": {
        "across": (
            BOUNDARY | units({"prod/app": ["dev/db"], "dev/db": []}),
            "prod/app/terragrunt.hcl:2",
        )
    },
    "unresolved-edge": {
        "unset variable": (app(dependency(path=f"../${{{UNSET}}}")), f"{APP}:2"),
        "unknown include": (app(include(path=f"${{{UNSET}}}")), f"{APP}:2"),
    },
    "invalid-config": {
        "block": (app(dependency().replace("dependency", "dependancy")), f"{APP}:1"),
        "argument": (app(dependency('mock_output = { id = "mock" }')), f"{APP}:3"),
        "no config_path": (app(block('dependency "vpc"')), f"{APP}:1"),
        "beside outputs": (app(inputs("dependency.vpc.output.id"), dependency()), f"{APP}:1"),
    },
    "hidden-dependency": {
        "literal": (OWNER | unit("app", code=reads_state()), "app/main.tf:1"),
        "through inputs": (
            OWNER | unit("app", 'inputs = { key = "vpc" }\n', code=BY_VARIABLE),
            "app/main.tf:1",
        ),
        "in a called module": (
            OWNER
            | unit("app", code=block('module "m"', 'source = "../m"', 'key = "vpc"'))
            | {"m/main.tf": BY_VARIABLE},
            "m/main.tf:1",
        ),
        "generated": (OWNER | unit("app", generate(reads_state())), f"{APP}:1"),
        "edge the wrong way": (
            unit("vpc", s3("vpc"), order("app")) | unit("app", code=reads_state()),
            "app/main.tf:1",
        ),
    },
    "shadowed-dependency": {
        "disabled": (
            app(include(), dependency("enabled = false")) | {"root.hcl": dependency()},
            "root.hcl:2",
        ),
        "redirected": (
            app(include(), dependency(path="../db")) | unit("db") | {"root.hcl": dependency()},
            "root.hcl:2",
        ),
    },
    "mock-on-apply": {
        "no list": (app(dependency(ID_MOCK), READ_ID), f"{APP}:3"),
        "empty list": (
            app(dependency(ID_MOCK, PLAN_ONLY.replace('"plan"', "")), READ_ID),
            f"{APP}:4",
        ),
        "listed": (
            app(dependency(ID_MOCK, PLAN_ONLY.replace("plan", "apply")), READ_ID),
            f"{APP}:4",
        ),
    },
    "missing-mock": {
        "other mock": (app(READ_ID, dependency(NAME_MOCK)), f"{APP}:1"),
        "empty mocks": (app(READ_ID, dependency("mock_outputs = {}")), f"{APP}:1"),
        "outputs skipped": (app(READ_ID, dependency("skip_outputs = true")), f"{APP}:1"),
        "disabled": (app(READ_ID, dependency("enabled = false")), f"{APP}:1"),
    },
    "state-in-cache": {
        "own files": (unit("app"), f"{APP}:1"),
        "local source": ({APP: source("../code"), "code/main.tf": "locals {}\n"}, f"{APP}:1"),
        "relative path": (
            unit("app", code=block("terraform", 'backend "local" { path = "own.tfstate" }')),
            "app/main.tf:2",
        ),
    },
    "not-runnable": {
        "no files": ({APP: ""}, f"{APP}:1"),
        "files only below": ({APP: "", "app/below/main.tf": "locals {}\n"}, f"{APP}:1"),
    },
    "unused-dependency": {
        "never read": (app(dependency()), f"{APP}:2"),
        "read in a comment": (app(dependency(), f"# {READ_ID}"), f"{APP}:2"),
    },
    "redundant-edge": {
        "implied": (units({"app": ["db", "vpc"], "db": ["vpc"], "vpc": []}), f"{APP}:2"),
    },
    "nested-include": {
        "nested": (
            app(include()) | {"root.hcl": include(path="../top.hcl"), "top.hcl": ""},
            "root.hcl:1",
        )
    },
}

INNOCENT = {
    "invalid-config": {
        "a name like no other": app("telemetry {}\n"),
    },
    "syntax-error": {
        "in a file that no unit uses": app() | {"spare.hcl": "locals {\n"},
        "plain text in JSON": app(inputs('read_tfvars_file("a.tfvars.json")'))
        | {
            "app/a.tfvars.json": '{"policy": "${aws:username}"}',
            "app/b.tf.json": '{"variable": {"policy": {"default": "${aws:username}"}}}',
        },
        "in a shadowed file": app(code="locals {\n") | {"app/main.tofu": "locals {}\n"},
        "the language of modules": app(
            code=block(
                'variable "v"',
                "type = map(object({ a = optional(list(string), []), b = optional(any) }))",
            )
            + block('output "o"', 'value = provider::aws::arn_parse(a.b.*.c[0]).d.0["e"]')
            + block('resource "a" "b"', "provider = aws.x", "lifecycle { ignore_changes = all }")
        ),
    },
    "missing-include": {
        "present": app(include()) | {"root.hcl": ""},
        "unknown path": app(include(path=f"${{{UNSET}}}")),
    },
    "cycle": {"diamond": units({"a": ["b", "c"], "b": ["d"], "c": ["d"], "d": []})},
    "missing-dependency": {
        "present": app(dependency()),
        "disabled": app(dependency("enabled = false", path="../vcp")),
    },
    "dependency-on-file": {"directory": app(dependency())},
    "undeclared-dependency": {
        "declared": app(READ_ID, dependency()),
        "declared in an include": app(READ_ID, include()) | {"root.hcl": dependency()},
        "used in an include": app(include(), dependency()) | {"root.hcl": READ_ID},
        "across includes": app(include(), include(path="../more.hcl", name="more"))
        | {"root.hcl": READ_ID, "more.hcl": dependency()},
        "under try": app(inputs("try(dependency.vpc.outputs.id, 1)")),
        "branch not taken": app(inputs("false ? dependency.vpc.outputs.id : 1")),
        "empty loop": app(inputs("[for x in [] : dependency.vpc.outputs.id]")),
        "loop variable": app(inputs("[for dependency in [{ vpc = 1 }] : dependency.vpc]")),
        "plain text": app(inputs('"dependency.vpc.outputs.id"')),
    },
    "unknown-output": {
        "declared": app(READ_ID, dependency()),
        "in .tofu": app(READ_NAME, dependency()) | {"vpc/more.tofu": NAME_OUTPUT},
        "in .tf.json": app(READ_NAME, dependency())
        | {"vpc/more.tf.json": '{"output": {"name": {"value": 1}}}'},
        "generated": app(READ_NAME, dependency()) | {"vpc/terragrunt.hcl": generate(NAME_OUTPUT)},
        "kept by generate": app(READ_ID, dependency())
        | {"vpc/terragrunt.hcl": generate(NAME_OUTPUT, path="main.tf", if_exists="skip")},
        "beside a source": app(READ_ID, dependency())
        | {"vpc/terragrunt.hcl": source("../code"), "code/code.tf": "locals {}\n"},
        "merged mock": app(READ_NAME, dependency(NAME_MOCK, MERGED)),
        "outputs skipped": app(READ_NAME, dependency(NAME_MOCK, "skip_outputs = true")),
        "disabled": app(READ_NAME, dependency(NAME_MOCK, "enabled = false")),
        "mock of a module with no outputs": app(READ_NAME, dependency(NAME_MOCK)) | unit("vpc"),
        "under try": app(inputs("try(dependency.vpc.outputs.name, 1)"), dependency()),
        "under can": app(
            inputs("can(dependency.vpc.outputs.name) ? dependency.vpc.outputs.name : 1"),
            dependency(),
        ),
        "lookup": app(inputs('lookup(dependency.vpc.outputs, "name", 1)'), dependency()),
        "passed on whole": app("inputs = dependency.vpc.outputs\n", dependency()),
    },
    "duplicate-state-key": {
        "key from the path": two_sharing(s3("${path_relative_to_include()}")),
        "other bucket": unit("a", s3("k")) | unit("b", s3("k", bucket="other")),
        "other server": unit("a", s3("k")) | unit("b", s3("k", 'endpoint = "https://b.test"')),
        "overridden": two_sharing(s3("k")) | unit("b", include(), s3("own")),
        "relative local path": two_sharing(remote_state("local", 'path = "x.tfstate"')),
        "one excluded": unit("a", s3("k")) | unit("b", s3("k"), EXCLUDED),
    },
    "forbidden-dependency": {
        "the other way": BOUNDARY | units({"dev/app": ["prod/db"], "prod/db": []}),
        "a longer name": BOUNDARY | units({"prod/app": ["devops/db"], "devops/db": []}),
        "excepted": {"tgdag.toml": BOUNDARY["tgdag.toml"] + 'except = ["dev/db"]\n'}
        | units({"prod/app": ["dev/db"], "dev/db": []}),
    },
    "unresolved-edge": {"default": app(dependency(path='../${get_env("X_UNSET", "vpc")}'))},
    "hidden-dependency": {
        "direct edge": OWNER | unit("app", order("vpc"), code=reads_state()),
        "through another": OWNER
        | unit("db", order("vpc"))
        | unit("app", order("db"), code=reads_state()),
        "nobody's state": OWNER | unit("app", code=BY_VARIABLE),
        "a variable file wins": OWNER
        | unit("app", 'inputs = { key = "vpc" }\n', code=BY_VARIABLE)
        | {"app/terraform.tfvars": 'key = "other"\n'},
        "its own state": unit("vpc", s3("vpc"), code=reads_state()),
        "count of none": OWNER | unit("app", code=reads_state('"vpc"', "count = 0")),
    },
    "shadowed-dependency": {
        "deep merge": app(include('merge_strategy = "deep"'), dependency("enabled = false"))
        | {"root.hcl": dependency()},
        "same path": app(include(), dependency()) | {"root.hcl": dependency()},
    },
    "mock-on-apply": {
        "plan only": app(dependency(ID_MOCK, PLAN_ONLY)),
        "no mocks": app(dependency()),
        "disabled": app(dependency(ID_MOCK, "enabled = false")),
    },
    "missing-mock": {
        "mocked": app(READ_ID, dependency(ID_MOCK)),
        "no mocks": app(READ_ID, dependency()),
        "under try": app(inputs("try(dependency.vpc.outputs.id, 1)"), dependency(NAME_MOCK)),
        "from a deep merge": app(READ_ID, include('merge_strategy = "deep"'), dependency(NAME_MOCK))
        | {"root.hcl": dependency(ID_MOCK)},
    },
    "state-in-cache": {
        "remote_state": unit("app", s3("k")),
        "in the module": unit("app", code=s3_in_module("k")),
        "cloud": unit("app", code=block("terraform", "cloud {}")),
        "generated with an unknown": unit("app", generate(s3_in_module(f"${{{UNSET}}}"))),
        "run in place by an old release": unit("app") | {".terragrunt-version": "0.85.1"},
    },
    "not-runnable": {
        "source": {APP: REMOTE},
        "empty file": {APP: "", "app/main.tofu": ""},
        "generated": {APP: generate("locals {}")},
        "excluded": {APP: EXCLUDED},
        "included by others": {"terragrunt.hcl": ""} | unit("a", include(path="../terragrunt.hcl")),
    },
    "unused-dependency": {
        "read": app(dependency(), READ_ID),
        "passed on whole": app(dependency(), "inputs = dependency.vpc.outputs\n"),
        "picked by a key": app(dependency(), inputs('dependency[lower("VPC")].outputs.id')),
        "not fetched": app(dependency("skip_outputs = true")),
        "read by one user of an include": VPC
        | two_sharing(dependency())
        | unit("b", include(), READ_ID),
    },
    "redundant-edge": {
        "needed": units({"app": ["db"], "db": ["vpc"], "vpc": []}),
        "implied only through an excluded unit": units({"app": ["db", "vpc"], "vpc": []})
        | unit("db", order("vpc"), 'exclude {\n  if = true\n  actions = ["all"]\n}\n'),
        "repeats a block": app(order("vpc"), dependency()),
        "fetches outputs": app(dependency(), order("db")) | unit("db", order("vpc")),
        "needed by one user of an include": VPC
        | two_sharing(order("vpc"))
        | unit("b", include(), dependency(name="a", path="../a")),
    },
}

UNJUDGED = {
    "undeclared-dependency": {
        "include missing": app(READ_ID, include()),
        "unknown branch": app(inputs(f'{UNSET} == "" ? dependency.vpc.outputs.id : 1')),
    },
    "unknown-output": {
        "remote module": app(READ_NAME, dependency()) | {"vpc/terragrunt.hcl": REMOTE},
        "empty files": app(READ_NAME, dependency()) | {"vpc/main.tf": ""},
        "broken module": app(READ_NAME, dependency()) | {"vpc/more.tf": "output {"},
        "unknown generated code": app(READ_NAME, dependency())
        | {"vpc/terragrunt.hcl": generate(f"${{{UNSET}}}")},
        "unknown generated name": app(READ_NAME, dependency())
        | {"vpc/terragrunt.hcl": generate(f'output "${{{UNSET}}}" {{ value = 1 }}')},
        "unknown mocks": app(READ_NAME, dependency(f"mock_outputs = jsondecode({UNSET})", MERGED)),
    },
    "duplicate-state-key": {
        "workspaces": two_sharing(
            s3("k")
            + block("terraform", block('extra_arguments "w"', "env_vars = { TF_WORKSPACE = 1 }"))
        ),
        "partial backend": unit("a", code=block("terraform", 'backend "s3" {}'))
        | unit("b", code=block("terraform", 'backend "s3" {}')),
    },
    "hidden-dependency": {
        "unknown key": OWNER | unit("app", f"inputs = {{ key = {UNSET} }}\n", code=BY_VARIABLE),
        "unknown edge": OWNER | unit("app", dependency(path=f"${{{UNSET}}}"), code=reads_state()),
    },
    "mock-on-apply": {"unknown list": app(dependency(ID_MOCK, PLAN_ONLY.replace('"plan"', UNSET)))},
    "missing-mock": {"unknown": app(READ_ID, dependency(f"mock_outputs = jsondecode({UNSET})"))},
    "state-in-cache": {"remote module": {APP: REMOTE}, "empty files": unit("app", code="")},
}
