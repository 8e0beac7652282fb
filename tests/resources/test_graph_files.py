"""`tf graph` on what the real tools wrote, and its formats."""

import json

import pytest

from tests.resources.support import TERRAFORM, reachable, resource
from tests.support import run_tool

CASES = [TERRAFORM / "graph-edges-terraform", TERRAFORM / "graph-edges-tofu"]
SMALL = {
    "main.tf": resource("vpc")
    + resource("subnet", "x = t_r.vpc.id")
    + resource("host", "x = t_r.subnet.id", "depends_on = [t_r.vpc]")
    + 'data "t_d" "alone" {}\n'
}


def expected_pairs(case):
    return reachable(json.loads((case / "case.json").read_text())["expect"]["resource_edges"])


@pytest.fixture
def graph(tgdag):
    return lambda *arguments, **options: tgdag(
        "tf", "graph", *arguments, "--format=json", **options
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
@pytest.mark.parametrize("source", ["config", "default.dot"])
def test_files_and_both_dialects_give_the_real_graph(graph, case, source):
    result = graph(case / source)
    assert result.code == 0
    assert reachable(result.json["edges"]) == expected_pairs(case)
    assert result.json["isolated"] == ["terraform_data.alone"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
@pytest.mark.parametrize("source", ["terraform.tfstate", "plan-destroy.dot"])
def test_a_state_or_its_destroy_graph_lacks_only_what_data_sources_wait_for(graph, case, source):
    missing = ("data.local_file.note", "local_file.src_data")
    assert reachable(graph(case / source).json["edges"]) == expected_pairs(case) - {missing}


def test_as_destroy_reverses_the_edges_and_the_levels(graph, tree):
    tree(SMALL)
    found = graph(".", "--as", "plan -destroy").json
    assert found["edges"] == [
        ["t_r.subnet", "t_r.host"],
        ["t_r.vpc", "t_r.host"],
        ["t_r.vpc", "t_r.subnet"],
    ]
    assert found["longest_chain"] == ["t_r.host", "t_r.subnet", "t_r.vpc"]


def test_the_graph_of_a_saved_plan_has_instances_and_destroys(graph):
    assert ["terraform_data.via_index", "terraform_data.via_count[0]"] in graph(
        CASES[0] / "apply.dot"
    ).json["edges"]
    replacing = TERRAFORM / "apply-create-before-destroy-terraform" / "apply.dot"
    chain = [
        name.removeprefix("terraform_data.") for name in graph(replacing).json["longest_chain"]
    ]
    assert chain == ["base", "mid", "top", "mid (destroy)", "base (destroy)"]
    assert "cannot be reversed" in graph(replacing, "--as", "destroy").stderr


def test_a_cycle_is_told_with_its_lines(tgdag):
    result = tgdag("tf", "graph", ".", cwd=TERRAFORM / "graph-cycle-terraform" / "config")
    assert result.code == 1
    assert result.stderr.splitlines() == [
        "main.tf:6:11: error: terraform_data.left waits for itself [cycle]",
        "  terraform_data.left waits for local.peer (main.tf:6)",
        "  local.peer waits for terraform_data.right (main.tf:2)",
        "  terraform_data.right waits for terraform_data.left (main.tf:10)",
        "  help: remove one of these edges",
    ]


def test_the_red_arrow_of_draw_cycles_is_no_edge(graph):
    result = graph(TERRAFORM / "graph-cycle-terraform" / "draw-cycles.txt")
    assert result.json["cycles"] == [["terraform_data.left", "local.peer", "terraform_data.right"]]


def test_text(tgdag, tree):
    tree(SMALL)
    result = tgdag("tf", "graph", ".")
    assert result.stdout.splitlines() == [
        ".: 3 resources, 1 data source, 3 edges (2 implicit, 1 explicit), 3 levels",
        "",
        "Level 1",
        "  data.t_d.alone",
        "  t_r.vpc",
        "",
        "Level 2",
        "  t_r.subnet",
        "    waits for t_r.vpc  (main.tf:4)",
        "",
        "Level 3",
        "  t_r.host",
        "    waits for t_r.subnet  (main.tf:7)",
        "    waits for t_r.vpc  (depends_on, main.tf:8)",
        "",
        "Isolated",
        "  data.t_d.alone",
        "",
        "Longest chain",
        "  t_r.vpc",
        "  t_r.subnet",
        "  t_r.host",
    ]
    assert result.stderr.splitlines() == [
        "main.tf:8:15: note: depends_on t_r.vpc adds no order to t_r.host [redundant-depends-on]",
        "  it already waits through t_r.subnet (main.tf:7)",
    ]


def test_dot_output_reads_back_as_the_same_graph(tgdag, graph):
    source = CASES[0] / "apply.dot"
    written = tgdag("tf", "graph", source, "--format", "dot").stdout
    assert graph("-", stdin=written.encode()).json["edges"] == graph(source).json["edges"]


@pytest.mark.tools("dot")
def test_graphviz_reads_the_dot_output(tgdag, tmp_path):
    (tmp_path / "g.dot").write_text(
        tgdag("tf", "graph", CASES[0] / "config", "--format=dot").stdout
    )
    plain = run_tool("dot", "-Tplain", "g.dot", cwd=tmp_path).stdout
    assert plain.count("\nnode ") == 29


def test_mermaid_marks_a_cycle_and_says_when_it_is_too_large(tgdag, tree):
    looped = tgdag("tf", "graph", TERRAFORM / "graph-cycle-terraform/config", "--format=mermaid")
    assert "  n1 ==> n2\n  n2 ==> n1\n" in looped.stdout
    waiters = "".join(resource(f"r{n}", "x = t_r.a.id") for n in range(501))
    result = tgdag("tf", "graph", tree({"main.tf": resource("a") + waiters}), "--format=mermaid")
    assert result.code == 0
    assert "501 edges, and Mermaid draws at most 500" in result.stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: f"12:00:00.000 INFO   Downloading modules\n{text}Done.\n".encode(),
        lambda text: text.replace("\n", "\x1b[0m\n").encode(),
    ],
    ids=["PowerShell", "BOM", "between log lines", "colour"],
)
def test_a_dot_file_as_people_save_it(graph, save):
    result = graph("-", stdin=save((CASES[1] / "default.dot").read_text()))
    assert reachable(result.json["edges"]) == expected_pairs(CASES[1])


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("plan-zip-tofu/tfplan", "this is a saved plan (a zip), not a graph"),
        ("graph-edges-tofu/plan.json", "a plan's JSON leaves out local values"),
        ("graph-edges-tofu/config/main.tf", "this is one file of a module"),
        ("graph-cycle-terraform/default.txt", "the tool found a cycle and printed no graph"),
        ("plan-taint-tofu/plan.txt", "this is neither a DOT graph nor a state"),
        ("graph-edges-tofu", "there is no .tf or .tofu file here"),
        ("nothing", "cannot read it: no such file or directory"),
        (b"", "the file is empty"),
        (b'digraph G {\n "a.b" -> "c.', "<stdin>:2: error: not valid DOT: it ends too early"),
        (b'digraph G {\n "a.b";\n', "<stdin>:3: error: not valid DOT: it ends too early"),
        (b'digraph G {\n "a.b" -> ;\n}', "<stdin>:2: error: not valid DOT: expected a name"),
        (b'digraph {\n "prod/app" -> "prod/vpc";\n}', '"prod/app" is no resource address'),
        (b"digraph {\n}\ndigraph {\n}\n", "<stdin>:3: error: a second graph begins here"),
        (b'{"version": 3, "serial": 1}', "state format 3 is older"),
    ],
)
def test_bad_input_is_named(graph, source, complaint):
    result = graph("-", stdin=source) if isinstance(source, bytes) else graph(TERRAFORM / source)
    assert (result.code, result.stdout) == (2, "")
    assert complaint in result.stderr
