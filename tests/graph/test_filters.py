import pytest

from tests.support import units
from tests.units.hcl import dependency

CHAIN = units({"net": [], "a/db": ["net"], "a/api": ["a/db"], "1": ["net"]})


@pytest.mark.parametrize(
    ("flags", "selected"),
    [
        (["--queue-include-dir", "a/*"], "a/api a/db"),
        (["--queue-include-dir", "{net,1}"], "1 net"),
        (["--queue-exclude-dir", "a"], "1 a/api a/db net"),
        (
            ["--queue-exclude-dir", "a/d?", "--non-interactive", "--log-level", "debug"],
            "1 a/api net",
        ),
        (["--filter", "name=1..."], "1 net"),
        (["--filter", "{a/db}", "--filter", "./net", "--filter", "!./net/"], "a/db"),
        (["--filter", "api | ./net", "--filter", "../live/net"], ""),
        (["--filter", "!db | !net"], "1 a/api"),
        (["--filter", "./**/*d*b*"], "a/db"),
    ],
)
def test_selection(tree, tgdag, flags, selected):
    tree(CHAIN)
    assert tgdag("find", *flags).stdout.split() == selected.split()


def test_terragrunts_variables_and_flag_order_hold(tree, tgdag, monkeypatch):
    tree(CHAIN)
    monkeypatch.setenv("TG_FILTER", "db,api")
    assert tgdag("--working-dir", "a", "find").stdout == "api\ndb\n"


@pytest.mark.parametrize(
    ("query", "message", "marker"),
    [
        ("db |", "expected a name, a path or an attribute", "    ^"),
        ("a | {./dev", "this { is never closed", "    ^"),
        ("1...", "expected a target after the depth 1", "    ^"),
        (".old/db", "begins with a dot directory", "^^^^^^^"),
        ("nmae=db", "there is no attribute nmae", "^^^^"),
        ("./{a,b}", "unexpected {", "  ^"),
        ("{a[}", "in this pattern a [ is never closed", " ^^"),
        ("[main...]", "expected [REF] or [REF...REF]", " ^^^^^^^"),
    ],
)
def test_a_bad_query_gets_a_caret_under_the_fault(tree, tgdag, query, message, marker):
    tree(CHAIN)
    result = tgdag("find", "--filter", query)
    head, shown, caret = result.stderr.splitlines()[:3]
    assert (result.code, result.stdout) == (2, "")
    assert message in head
    assert (shown, caret) == (f"   | {query}", f"   | {marker}")


def test_a_bad_query_in_a_file_names_its_line(tree, tgdag):
    tree({**CHAIN, ".terragrunt-filters": "# note\r\ndb\r\n|\r\n".encode("utf-8-sig")})
    assert tgdag("find").stderr.startswith(".terragrunt-filters:3:1: error:")


def test_a_source_that_cannot_be_told_leaves_the_selection_in_doubt(tree, tgdag):
    tree({"a/terragrunt.hcl": 'terraform {\n  source = get_env("X_SOURCE")\n}\n'})
    assert tgdag("find", "--filter", "source=**vpc")[:2] == (3, "")


def test_a_depth_limits_the_search_above_the_working_directory(tree, tgdag):
    tree({".git/HEAD": "", "a/b/t/terragrunt.hcl": ""})
    tree(
        {
            "a/x/terragrunt.hcl": dependency("t", '"../b/t"'),
            "y/terragrunt.hcl": dependency("t", '"../a/b/t"'),
        }
    )
    found = [
        tgdag("find", "--working-dir", "a/b", "--filter", f"{n}...^t").stdout for n in (1, 2, 3)
    ]
    assert found == ["", "../x\n", "../x\n../../y\n"]


def test_no_hidden_does_not_hide_dependents_around_the_working_directory(tree, tgdag):
    tree({".git/HEAD": "", **units({"live/db": [], ".ops/backup": ["live/db"]})})
    result = tgdag("find", "--working-dir", "live", "--no-hidden", "--filter", "...^db")
    assert result.stdout == "../.ops/backup\n"


AROUND = units({"out/x": [], "live/a": ["out/x"], "live/b": ["live/a"], "out/y": ["live/b"]})


@pytest.mark.parametrize(
    ("flags", "selected"),
    [
        ("--filter ...a...", "a b ../out/x ../out/y"),
        ("--filter (.)...a...", "a b ../out/x"),
        ("--filter ...a...(.)", "a b ../out/y"),
        ("--filter ...a... --discovery-boundary .", "a b"),
        ("--filter (..)...a... --discovery-boundary .", "a b ../out/y"),
    ],
)
def test_a_traversal_stays_within_its_boundary(tree, tgdag, flags, selected):
    tree({".git/HEAD": "", **AROUND})
    assert tgdag("find", *flags.split(), cwd="live").stdout.split() == selected.split()


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--filter (.)...a --terragrunt-version 1.1.2", "refuses discovery boundaries"),
        ("--filter a...(none)", "not a directory"),
        ("--filter (b)...a", "has to hold the working directory"),
    ],
)
def test_a_boundary_that_terragrunt_refuses(tree, tgdag, flags, said):
    tree({".git/HEAD": "", **AROUND})
    result = tgdag("find", *flags.split(), cwd="live")
    assert (result.code, said in result.stderr) == (2, True)


def test_a_read_that_is_known_in_part_leaves_the_selection_open(tree, tgdag):
    marks = 'locals {\n  read = mark_as_read("src/${run_cmd("ls")}")\n}\n'
    tree({"a/terragrunt.hcl": marks, "a/src/x.txt": "", "other.txt": ""})
    assert tgdag("find", "--filter", "reading=a/src/x.txt").code == 3
    assert tgdag("find", "--filter", "reading=other.txt").code == 0
    told = tgdag("find", "--filter", "reading=a/src/*", "--assume", 'run_cmd("ls")=x.txt')
    assert (told.code, told.stdout) == (0, "a\n")


def test_a_pasted_query_may_follow_edges_after_a_negation(tree, tgdag):
    source = 'terraform { source = "tfr:///a/b/c" }\n'
    tree(CHAIN | {"a/api/terragrunt.hcl": CHAIN["a/api/terragrunt.hcl"] + "\n" + source})
    run = "terragrunt", "run", "--all", "--filter", "!source=** | api...", "--", "plan"
    done = tgdag("simulate", "--terragrunt-version", "1.0.6", "--", *run)
    assert (done.code, "[negated-filter]" in done.stderr) == (0, True)


def test_a_negation_in_one_query_hides_a_unit_from_another(tree, tgdag):
    tree(CHAIN)
    queries = ("--filter", "./a/* | !db", "--filter", "type=unit")
    listed = tgdag("find", *queries)
    assert ("a/db" in listed.stdout, "negated-filter" in listed.stderr) == (True, True)
    run = tgdag(
        "simulate", "--format", "json", "--", "terragrunt", "run", "--all", *queries, "plan"
    )
    assert sorted(unit["path"] for unit in run.json["units"]) == ["1", "a/api", "net"]
