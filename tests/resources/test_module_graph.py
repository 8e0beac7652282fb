"""`tf graph` on .tf files. Each rule here was held against `tofu graph`."""

import json

import pytest

from tests.resources.support import reachable, resource, rules
from tgdag.base import limits

A = resource("a")
PAIR = {
    "pair/main.tf": 'variable "v" {}\nvariable "unused" {}\n'
    + resource("user", "x = var.v")
    + resource("other")
    + 'output "id" { value = t_r.user.id }\n'
}


@pytest.fixture
def graph(tgdag, tree):
    def run(main, files=None, *flags):
        tree({"main.tf": main, **(files or {})})
        return tgdag("tf", "graph", ".", "--format", "json", *flags)

    return run


def awaited_by(result, waiter):
    assert result.code == 0, result.stderr
    pairs = reachable(result.json["edges"])
    return sorted(other.replace("t_r.", "") for node, other in pairs if node == waiter)


def call(name, source, *lines):
    return "\n".join([f'module "{name}" {{', f'source = "{source}"', *lines, "}\n"])


@pytest.mark.parametrize(
    "body",
    [
        "x = t_r.a[0].id",
        "x = t_r.a[*].id",
        "x = resource.t_r.a.id",
        'x = false ? t_r.a.id : "y"',
        'x = lookup(t_r.a, "id", 1)',
        "x = provider::aws::arn_parse(t_r.a.arn)",
        "x = <<EOT\n%{ for y in t_r.a.list }${y}%{ endfor }\nEOT",
        "count = length(t_r.a)",
        'depends_on = ["t_r.a"]',
        "provider = t.by_region[t_r.a.region]",
        "connection {\nhost = t_r.a.id\n}",
        "lifecycle {\nreplace_triggered_by = [t_r.a.id]\n}",
        'dynamic "rule" {\nfor_each = t_r.a.rules\ncontent {\nx = rule.value\n}\n}',
        'dynamic "rule" {\nfor_each = []\ncontent {\nx = t_r.a.id\n}\n}',
        'dynamic "t_r" {\nfor_each = t_r.a.rules\ncontent {}\n}',
    ],
)
def test_a_reference_anywhere_in_a_block_makes_an_edge(graph, body):
    assert awaited_by(graph(A + resource("b", body)), "t_r.b") == ["a"]


@pytest.mark.parametrize(
    "body",
    [
        'x = "t_r.a.id $${t_r.a.id}" # t_r.a.id',
        "x = [for t_r in [] : t_r.a]",
        "x = { t_r = 1 }",
        "x = [each.key, count.index, path.module, terraform.workspace, var.undeclared]",
        "provider = t_r.a",
        "lifecycle {\nignore_changes = [t_r.a]\n}",
        'dynamic "rule" {\nfor_each = []\niterator = t_r\ncontent {\nx = t_r.a\n}\n}',
        'provisioner "local-exec" {\nwhen = destroy\ncommand = "${self.id}${t_r.b[0].id}"\n}',
    ],
)
def test_what_only_looks_like_a_reference_makes_none(graph, body):
    assert awaited_by(graph(A + resource("b", body)), "t_r.b") == []


WHOLE = ["a", "module.m.other", "module.m.user", "spare"]


@pytest.mark.parametrize(
    ("body", "awaited"),
    [
        ("x = module.m.id", ["a", "module.m.user"]),
        ('x = module.m["k"].id', ["a", "module.m.user"]),
        ("depends_on = [module.m.id]", ["a", "module.m.user"]),
        ("x = module.m", WHOLE),
        ("x = module.m[*].id", WHOLE),
        ("x = module.m[count.index].id", WHOLE),
        ('x = module.m["id"]', WHOLE),
        ('x = lookup(module.m, "id")', WHOLE),
        ("x = (module.m).id", WHOLE),
        ("depends_on = [module.m]", WHOLE),
    ],
)
def test_only_a_plainly_named_output_spares_the_rest_of_a_module(graph, body, awaited):
    module = call("m", "./pair", "v = t_r.a.id", "unused = t_r.spare.id")
    result = graph(A + resource("spare") + module + resource("b", body), PAIR)
    assert awaited_by(result, "t_r.b") == awaited
    assert awaited_by(result, "module.m.t_r.other") == []


@pytest.mark.parametrize(
    "line", ["depends_on = [t_r.a]", "for_each = t_r.a.x", "lifecycle {\nenabled = t_r.a.x\n}"]
)
def test_a_calls_meta_arguments_hold_up_everything_below_it(graph, line):
    files = {**PAIR, "outer/main.tf": call("inner", "../pair")}
    result = graph(A + call("m", "./outer", line), files)
    assert awaited_by(result, "module.m.module.inner.t_r.other") == ["a"]


def test_a_variables_validation_holds_up_its_users(graph):
    variable = (
        'variable "v" {\ntype = object({ t_r = any })\nvalidation {\ncondition = t_r.a.x\n}\n}\n'
    )
    assert awaited_by(graph(A + variable + resource("b", "x = var.v")), "t_r.b") == ["a"]


def test_a_provider_holds_up_the_resources_that_use_it(graph):
    def requires(name):
        return f'terraform {{\nrequired_providers {{\n{name} = {{ source = "Acme/t" }}\n}}\n}}\n'

    inner = 'resource "t_x" "x" {}\n'
    main = [
        requires("t"),
        'resource "u_r" "a" {}\nresource "u_r" "w" {}\n',
        'provider "t" {\nauth {\ntoken = u_r.a.id\n}\n}\n',
        'provider "t" {\nalias = "west"\nregion = u_r.w.id\n}\n',
        resource("default"),
        resource("aliased", "provider = t.west"),
        call("inherits", "./plain"),
        call("passed", "./plain", "providers = { t = t.west }"),
        call("renamed", "./renamed"),
        call("own", "./empty_block"),
        call("proxied", "./empty_block", "providers = { t = t.west }"),
    ]
    files = {
        "plain/main.tf": requires("t") + inner,
        "renamed/main.tf": requires("tee") + 'resource "t_x" "x" {\nprovider = tee\n}\n',
        "empty_block/main.tf": requires("t") + 'provider "t" {}\n' + inner,
    }
    assert dict(graph("".join(main), files).json["edges"]) == {
        "t_r.default": "u_r.a",
        "t_r.aliased": "u_r.w",
        "module.inherits.t_x.x": "u_r.a",
        "module.passed.t_x.x": "u_r.w",
        "module.renamed.t_x.x": "u_r.a",
        "module.proxied.t_x.x": "u_r.w",
    }


def test_json_files_and_overrides_make_the_same_edges(graph):
    blocks = {
        "b": {"x": "${local.a}", "rule": [{"y": "t_r.c"}]},
        "c": {"depends_on": ["t_r.b"], "provider": "t.west"},
        "d": {"lifecycle": {"replace_triggered_by": ["t_r.c.id"], "ignore_changes": ["x"]}},
        "e": {"rule": {"dynamic": {"port": {"for_each": "${t_r.d.x}", "y": "${port.value}"}}}},
        "f": {"x": "${t_r.a.id}"},
    }
    files = {
        "more.tf.json": json.dumps({"resource": {"t_r": blocks}, "locals": {"a": "${t_r.a.id}"}}),
        "override.tf": resource("f", "x = t_r.e.id"),
    }
    result = graph(A, files)
    assert result.json["edges"] == [
        [f"t_r.{b}", f"t_r.{a}"] for a, b in zip("abcde", "bcdef", strict=True)
    ]
    assert rules(result) == []


def test_an_edge_is_explicit_when_depends_on_alone_makes_it(graph):
    main = [
        A,
        resource("both", "depends_on = [t_r.a]", "x = t_r.a.id"),
        resource("only", "depends_on = [t_r.a]"),
        call("m", "./pair", "v = t_r.a.id", "depends_on = [t_r.a]"),
    ]
    details = graph("".join(main), PAIR).json["edge_details"]
    assert {edge["waiter"]: edge["kind"] for edge in details} == {
        "t_r.both": "implicit",
        "t_r.only": "explicit",
        "module.m.t_r.user": "implicit",
        "module.m.t_r.other": "explicit",
    }


@pytest.mark.parametrize(
    ("block", "needless"),
    [
        (resource("c", "depends_on = [t_r.a]", "x = t_r.a.id"), ["t_r.a"]),
        (resource("c", "depends_on = [t_r.a]", "x = t_r.b.id"), ["t_r.a"]),
        (resource("c", "depends_on = [t_r.a, t_r.b]"), ["t_r.a"]),
        (resource("c", "depends_on = [t_r.b, t_r.a, t_r.b]"), ["t_r.a", "t_r.b"]),
        (resource("c", "depends_on = [t_r.b]", "x = t_r.a.id"), []),
        (resource("c", "depends_on = [t_r.a]", "x = t_r.a[0].id"), []),
        (resource("c", "depends_on = [module.m]", "x = module.m.id"), []),
        (resource("c", "depends_on = [module.m.id]", "x = module.m"), ["module.m.output.id"]),
        ('data "t_d" "c" {\ndepends_on = [t_r.a]\nx = t_r.a.id\n}\n', []),
    ],
)
def test_redundant_depends_on(graph, block, needless):
    result = graph(A + resource("b", "x = t_r.a.id") + call("m", "./pair") + block, PAIR)
    assert result.code == 0
    assert [finding["message"] for finding in result.json["findings"]] == [
        f"depends_on {entry} adds no order to t_r.c" for entry in needless
    ]


def test_a_cycle_of_local_values_alone_is_found(graph):
    result = graph("locals {\na = local.b\nb = local.a\n}\n" + resource("r", "x = local.a"))
    assert (result.code, result.json["cycles"]) == (1, [["local.a", "local.b"]])


def test_a_remote_module_is_one_node_and_leaves_the_graph_incomplete(graph):
    remote = call("vpc", "git::https://me:hunter2@example.com/vpc", "x = t_r.a.id")
    main = A + remote + resource("b", "x = module.vpc.id")
    result = graph(main)
    assert (result.code, rules(result)) == (3, ["unread-module"])
    assert result.json["edges"] == [["module.vpc", "t_r.a"], ["t_r.b", "module.vpc"]]
    assert "hunter2" not in result.stdout + result.stderr
    assert graph(main, {}, "--allow-incomplete").code == 0


def test_an_output_of_an_unread_module_makes_no_depends_on_redundant(graph):
    waiter = resource("b", "x = module.m.id", "depends_on = [module.m, t_r.a]")
    assert rules(graph(A + call("m", "a/b/c", "x = t_r.a.id") + waiter)) == ["unread-module"]


def test_a_loop_through_an_unread_module_is_not_called_a_cycle_for_certain(graph):
    result = graph(resource("a", "x = module.m.id") + call("m", "a/b/c", "x = t_r.a.id"))
    assert result.code == 3
    assert "module.m may wait for itself" in result.stderr


def test_a_remote_module_that_is_installed_is_read(graph):
    manifest = {"Modules": [{"Key": "", "Dir": "."}, {"Key": "m", "Dir": ".terraform/modules/m"}]}
    files = {
        ".terraform/modules/modules.json": json.dumps(manifest),
        ".terraform/modules/m/main.tf": PAIR["pair/main.tf"],
    }
    result = graph(A + call("m", "a/b/c", "v = t_r.a.id"), files)
    assert (result.code, result.json["edges"]) == (0, [["module.m.t_r.user", "t_r.a"]])


@pytest.mark.parametrize(
    ("line", "rule"),
    [("x = local.gone", "undeclared-reference"), ("x = t_r.a.id +* 1", "syntax-error")],
)
def test_an_edge_that_may_be_hidden_is_never_dropped_in_silence(graph, line, rule):
    result = graph(A + resource("b", line, "y = t_r.a.id"))
    assert (result.code, rules(result)) == (3, [rule])
    assert result.json["edges"] == [["t_r.b", "t_r.a"]]
    assert result.stderr.startswith("main.tf:4:")


@pytest.mark.parametrize(
    ("main", "complaint"),
    [
        (call("m", "./gone"), "main.tf:2:10: error: the source of module.m is no directory: gone"),
        (call("m", "./"), "main.tf:2:10: error: module.m calls a module that it is part of"),
        (A + A, "main.tf:3:1: error: resource t_r.a is already declared at main.tf:1"),
        (resource("a", 'password = "hunter2"')[:-2], "main.tf:1:"),
    ],
)
def test_a_module_that_cannot_be_loaded_is_refused(graph, main, complaint):
    result = graph(main)
    assert (result.code, result.stdout) == (2, "")
    assert result.stderr.startswith(complaint)
    assert "hunter2" not in result.stderr


def test_calls_that_multiply_stop_at_the_limit(graph, monkeypatch):
    monkeypatch.setattr(limits, "RESOURCE_GRAPH", limits.RESOURCE_GRAPH._replace(maximum=1000))
    twice = [call("a", f"../m{n + 1}") + call("b", f"../m{n + 1}") for n in range(40)]
    files = {f"m{n}/main.tf": text for n, text in enumerate([*twice, A])}
    result = graph(call("m", "./m0"), files)
    assert result.code == 2
    assert "past the limit on size of a unit's graph" in result.stderr


def test_depth_is_no_limit(graph):
    values = "".join(f"v{n + 1} = local.v{n}\n" for n in range(3000))
    chain = (resource(f"r{n + 1}", f"depends_on = [t_r.r{n}]") for n in range(3000))
    first = resource("r0", "count = local.v3000")
    result = graph(f"locals {{\nv0 = t_r.a.id\n{values}}}\n{A}{first}{''.join(chain)}")
    assert len(result.json["longest_chain"]) == 3002
