from tests.support import units
from tests.units.hcl import dependency, include, local

DIAMOND = units({"net": [], "db": ["net"], "cache": ["net"], "app": ["db", "cache"], "x": []})


def test_show_gives_edges_mocks_and_files(tree, tgdag):
    db = include("../root.hcl") + dependency("net", '"../net"', 'mock_outputs = { id = "m" }')
    tree({**DIAMOND, "db/terragrunt.hcl": db, "root.hcl": local(a='file("a.txt")'), "a.txt": ""})
    assert tgdag("show", "db/").stdout == (
        "db\n"
        "  config  db/terragrunt.hcl\n\n"
        "Depends on (1)\n"
        '  net  dependency "net" at db/terragrunt.hcl:5\n'
        '    mock outputs: {"id": "m"}\n'
        "    used for every command, apply too: while net has no outputs\n\n"
        "Needed by (1)\n"
        "  app  dependencies.paths (order only) at app/terragrunt.hcl:2\n\n"
        "Includes (1)\n"
        "  root.hcl  shallow  db/terragrunt.hcl:2\n\n"
        "Reads (1)\n"
        "  a.txt  file  root.hcl:2\n"
    )


def test_show_gives_transitive_relations_nearest_first(tree, tgdag):
    tree(DIAMOND)
    assert tgdag("show", "net", "--format", "json").json["all_dependents"] == ["cache", "db", "app"]


def test_a_mistyped_or_ambiguous_unit_is_explained(tree, tgdag):
    tree(units({"dev/vpc": [], "prod/vpc": []}))
    assert tgdag("show", "prod/vcp").stderr.endswith("help: did you mean prod/vpc?\n")
    assert tgdag("show", "vpc").stderr.startswith("error: vpc could be 2 units")


def test_why_gives_every_shortest_chain_in_either_direction(tree, tgdag):
    tree(DIAMOND)
    for pair, relation in ((("app", "net"), "dependent"), (("net", "app"), "dependency")):
        answer = tgdag("why", *pair, "--format", "json").json
        assert answer["relation"] == relation
        assert [[hop["dependency"] for hop in chain] for chain in answer["chains"]] == [
            ["cache", "net"],
            ["db", "net"],
        ]


def test_why_is_undecided_only_if_an_unknown_edge_could_matter(tree, tgdag):
    tree({**DIAMOND, "cache/terragrunt.hcl": dependency("y", "local.nope")})
    assert tgdag("why", "db", "x") == (
        0,
        "db and x are independent: neither waits for the other.\n",
        "",
    )
    assert tgdag("why", "app", "x").code == 3


def test_verify_without_a_usable_terragrunt(tree, tgdag):
    top = tree({**DIAMOND, "old": "#!/bin/sh\necho terragrunt version v0.50.0\n"})
    (top / "old").chmod(0o755)
    missing, old = (
        tgdag("verify", "--terragrunt", "./none"),
        tgdag("verify", "--terragrunt", "./old"),
    )
    assert (missing.code, old.code) == (2, 2)
    assert "cannot find the program" in missing.stderr
    assert "too old" in old.stderr
