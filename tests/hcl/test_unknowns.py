"""What is still known of a value that cannot be worked out."""

import pytest

import tgdag
from tests.hcl.sandbox import Sandbox
from tgdag.hcl.unknowns import arms_of, pieces, prefix, same, terms
from tgdag.hcl.values import Cause, Term, Unknown

A, B = (Unknown(Cause("is open"), term=Term(name)) for name in "ab")
FILES = {"one": "1", "two": "2", "first.tpl": "x${v}", "second.tpl": "y${v}"}


def value(expression, files=FILES):
    return Sandbox(files, a=A, b=B).evaluate(expression)


def shape(unknown):
    return "".join(piece if isinstance(piece, str) else "*" for piece in pieces(unknown))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('"pages/${a}.html"', "pages/*.html"),
        ('"top/${"in/${a}"}/${1}"', "top/in/*/1"),
        ('format("%s/x/%s.json", "top", a)', "top/x/*.json"),
        ('format("%5s/x", a)', "*"),
        ('join("/", ["top", a, "z"])', "top/*/z"),
        ('upper("top/${a}")', "*"),
    ],
)
def test_known_text_is_kept(expression, expected):
    assert shape(value(expression)) == expected
    assert prefix(value(expression)) == expected.partition("*")[0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('a ? "x" : "y"', ["x", "y"]),
        ('"m/${a ? "x" : b ? "y" : "z"}"', ["m/x", "m/y", "m/z"]),
        ('upper(a ? "x" : "y")', ["X", "Y"]),
        ('{ p = "x", q = "y" }[a]', ["x", "y"]),
        ('lookup({ p = "x" }, a, "y")', ["x", "y"]),
        ('(a ? { k = "x" } : { k = "y" }).k', ["x", "y"]),
        ('file(a ? "one" : "two")', ["1", "2"]),
        ('try("m/${a}", "y")', ["m/*", "y"]),
        ('coalesce(a, "y")', ["*", "y"]),
    ],
)
def test_a_choice_keeps_its_arms(expression, expected):
    assert [shape(arm) for arm in arms_of(value(expression))] == expected


DIFFERENT = [
    *("a", "b", "a.x", "a.y", "a[b]", "!a", "a + 1", "a + 2", "a == 1", "a != 1", "a && b"),
    *("a || b", '"x${a}"', '"y${a}"', '"x${b}"', "a ? 1 : 2", "a ? 1 : 3", "upper(a)", "lower(a)"),
    *("a[*].x", "a[*].y", "[for x in a : x]", "[for x in a : x.y]", "[for k, x in a : k]"),
    *("[for k, x in a : x]", "{ for x in a : x => x }", "{ for x in a : x => x... }"),
    *("[for x in [1] : x if a]", "[for x in [2] : x if a]", "{ for x in [1] : a => x }"),
    *("{ for x in [2] : a => x }", "{ (a) = 1 }", "{ (a) = 2 }", "try(a, 1)", "try(a, 2)"),
    *("try([a, 1], 0)", "try([a, 2], 0)", "can(a)", "merge(a, { x = 1 })", "merge(a, { x = 2 })"),
    *("max(1, a...)", "max(2, a...)", '"%{ for x in a }1%{ endfor }"', "uuid()", "timestamp()"),
    *('"%{ for x in a }2%{ endfor }"', "1", '"1"', "true"),
]


def test_unknowns_are_the_same_only_if_made_the_same_way():
    first, second = ([value(each) for each in DIFFERENT] for _ in range(2))
    alike = [
        (DIFFERENT[i], DIFFERENT[j])
        for i, x in enumerate(first)
        for j, y in enumerate(second)
        if same(x, y)
    ]
    assert alike == [(each, each) for each in DIFFERENT]


def test_the_spelling_does_not_matter():
    assert same(value('"${"s-${a}"}/k"'), value('"s${"-"}${a}/k"'))
    assert same(value('a["x"]'), value("a.x"))


def test_a_failure_is_like_nothing():
    assert not same(value('"x${missing}"'), value('"x${missing}"'))


@pytest.mark.parametrize(
    "expression",
    ['templatefile("first.tpl", a)', 'templatefile("first.tpl", { v = a })', 'file(a ? "one" : b)'],
)
def test_what_was_read_counts(expression):
    assert same(value(expression), value(expression))
    edited = FILES | {"first.tpl": "z${v}", "one": "3"}
    assert not same(value(expression), value(expression, edited))


def test_a_variable_that_is_not_settled_has_every_arm_in_any_environment(tree):
    source = 'terraform {\n  source = get_env("X_STAGE", "dev") == "ops" ? "../a" : "../b"\n}'
    tree({"u/terragrunt.hcl": source})
    here = tgdag.load(".").tree
    assert here.units["u"].source == "../b"
    anywhere = here.in_any_environment.units["u"].source
    assert arms_of(anywhere) == ["../a", "../b"]
    assert "get_env" in {term.operator for term in terms(anywhere)}
    settled = tgdag.load(".", env={"X_STAGE": "ops"}).tree
    assert settled.in_any_environment.units["u"].source == "../a"


def test_a_command_is_the_same_only_in_one_unit(tree):
    text = (
        'inputs = { id = "s-${get_aws_account_id()}", here = run_cmd("pwd"), v = get_env("X_V") }'
    )
    tree({"a/terragrunt.hcl": text, "b/terragrunt.hcl": text})
    a, b = (unit.inputs for unit in tgdag.load(".").tree.units.values())
    assert [same(a.get(name), b.get(name)) for name in ("id", "v", "here")] == [True, True, False]
