import json

import pytest

from tgdag.base import paths
from tgdag.hcl.files import HclFiles
from tgdag.hcl.outline import Source
from tgdag.terraform.module_reads import ModuleReads
from tgdag.terraform.modules import ModuleReader


@pytest.fixture
def read(tree):
    def run(files, directory="m", extra=()):
        top = paths.absolute(tree(files))
        reader = ModuleReader(HclFiles(top))
        sources = [Source(f"{top}/{directory}/{name}", name, text) for name, text in extra]
        return reader, reader.read(f"{top}/{directory}", sources)

    return run


def output(name):
    return f'output "{name}" {{\n  value = 1\n}}\n'


def test_every_kind_of_file_counts_and_tofu_files_shadow_their_namesakes(read):
    _, module = read(
        {
            "m/a.tf": output("a"),
            "m/b.tf": output("shadowed"),
            "m/b.tofu": output("b"),
            "m/b.tf.json": json.dumps({"output": {"c": {"value": 1}}}),
            "m/d.tf.json": json.dumps({"output": {"shadowed": {"value": 1}}}),
            "m/d.tofu.json": json.dumps({"output": {"d": {"value": 1}}}),
            "m/.hidden.tf": output("hidden"),
            "m/a.tf~": output("backup"),
            "m/sub.tf/e.tf": output("nested"),
        }
    )
    assert sorted(module.outputs) == ["a", "b", "c", "d"]
    assert module.errors == []


def test_an_override_replaces_attributes_and_blocks_but_merges_lifecycle(read):
    _, module = read(
        {
            "m/a_override.tf": """
                locals { x = 2 }
                terraform {
                  backend "local" {}
                }
                resource "t_r" "r" {
                  b = 2
                  rule { port = 2 }
                  lifecycle { prevent_destroy = true }
                }""",
            "m/main.tf": """
                locals { x = 1 }
                terraform {
                  backend "s3" {}
                }
                resource "t_r" "r" {
                  a = 1
                  b = 1
                  dynamic "rule" { for_each = [] }
                  lifecycle { create_before_destroy = false }
                }""",
        }
    )
    resource = module.resources["t_r.r"]
    blocks = (resource, *resource.blocks)
    merged = {name: found.text for block in blocks for name, found in block.attributes.items()}
    assert merged == {
        "a": "1",
        "b": "2",
        "port": "2",
        "prevent_destroy": "true",
        "create_before_destroy": "false",
    }
    assert (module.locals["x"].text, module.backend.labels) == ("2", ("local",))


def test_extra_sources_add_files_and_replace_their_namesakes(read):
    extra = [("a.tf", output("new")), ("backend.tf", 'terraform {\n  backend "s3" {}\n}\n')]
    _, module = read({"m/a.tf": output("old")}, extra=[*extra, ("notes.txt", "{")])
    assert (list(module.outputs), module.backend.labels, module.errors) == (["new"], ("s3",), [])


@pytest.mark.parametrize(("text", "empty"), [("", True), ("# later\n", True), (output("a"), False)])
def test_a_module_whose_files_hold_nothing_is_empty(read, text, empty):
    assert read({"m/main.tf": text})[1].empty is empty


def test_remote_states_are_found_by_name(read):
    _, module = read({"m/main.tf": 'data "terraform_remote_state" "vpc" {\n  backend = "s3"\n}\n'})
    assert module.remote_states["vpc"].attributes["backend"].text == '"s3"'


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (output("a") * 2, "m/main.tf:4: output a is already declared at m/main.tf:1"),
        ('resource "only_type" {}\n', "m/main.tf:1: a resource block takes 2 labels"),
        (
            'resource "a" "b" {\n  inner {\n    x =\n  }\n}\n',
            "m/main.tf:3: expected a value after =",
        ),
    ],
)
def test_faults_are_kept_with_their_lines(read, text, complaint):
    assert list(map(str, read({"m/main.tf": text})[1].errors)) == [complaint]


def test_nested_local_modules_are_reached_once_with_the_lines_that_lead_there(read):
    reader, root = read(
        {
            "m/main.tf": 'module "a" {\n  source = "../a"\n}\nmodule "r" {\n  source = "x/y"\n}\n',
            "a/main.tf": 'locals { b = "./b" }\nmodule "b" {\n  source = local.b\n}\n',
            "a/b/main.tf": 'module "back" {\n  source = "../../m"\n}\n',
        }
    )
    assert [
        (reader.files.shown(module.directory), list(map(str, chain)))
        for module, chain in reader.reachable(root)
    ] == [("m", []), ("a", ["m/main.tf:2"]), ("a/b", ["a/main.tf:3", "m/main.tf:2"])]
    assert (root.calls["r"].source, root.calls["r"].directory) == ("x/y", None)


def test_the_files_that_a_module_reads(read):
    reader, module = read(
        {
            "m/main.tf": """locals { shared = "${path.module}/../shared" }
                resource "t_r" "r" {
                  a = file("${local.shared}/missing.json")
                  b = templatefile("${path.module}/t.tpl", var.values)
                  c = [for f in fileset(local.shared, "*.txt") : filemd5("${local.shared}/${f}")]
                  d = file("${path.module}/${var.name}")
                  e = fileexists("beside-the-root")
                  nested { source_dir = "${path.module}/../src" }
                }""",
            "shared/one.txt": "1",
            "shared/other.md": "2",
        }
    )
    (use,) = ModuleReads(reader, reader.files.root).of(module, lambda name: [None])
    reads = sorted(use.reads, key=lambda read: (read.location, read.path))
    assert [(r.kind, r.path and reader.files.shown(r.path), r.location.line) for r in reads] == [
        ("content", "shared/missing.json", 3),
        ("content", "m/t.tpl", 4),
        ("listing", "shared", 5),
        ("content", "shared/one.txt", 5),
        ("pattern", "m", 6),
        ("presence", "m/beside-the-root", 7),
        ("content", "src", 8),
    ]
    assert reads[2].matches("new.txt") and not reads[2].matches("new.md")
