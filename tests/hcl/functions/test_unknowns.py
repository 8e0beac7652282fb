"""What functions make of a value that cannot be known."""

import pytest

from tests.hcl.sandbox import Sandbox
from tgdag.hcl.values import Cause, Unknown

HIDDEN = Unknown(Cause("calls run_cmd"))


def evaluate(expression):
    return Sandbox({"a.tpl": "${a}"}, hidden=HIDDEN).evaluate(expression)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("merge({ id = hidden }, { a = 1 })", {"id": HIDDEN, "a": 1}),
        ("merge({ a = hidden }, { a = 1 })", {"a": 1}),
        ("deep_merge({ a = { b = hidden } }, { a = { c = 1 } })", {"a": {"b": HIDDEN, "c": 1}}),
        ("deep_merge({ a = hidden, b = hidden }, { a = [1], b = 2 })", {"a": HIDDEN, "b": 2}),
        ('lookup({ a = 1, b = hidden }, "a", hidden)', 1),
        ('lookup({ b = hidden }, "a", 1)', 1),
        ("keys({ a = hidden })", ["a"]),
        ("values({ b = hidden, a = 1 })", [1, HIDDEN]),
        ('zipmap(["a", "b"], [1, hidden])', {"a": 1, "b": HIDDEN}),
        ('tomap({ a = 1, b = hidden, c = "x" })', {"a": "1", "b": HIDDEN, "c": "x"}),
        ("tolist([1, hidden])", [1, HIDDEN]),
        ("concat([hidden], [1])", [HIDDEN, 1]),
        ("element([hidden, 1], 1)", 1),
        ("slice([hidden, 1], 1, 2)", [1]),
        ("reverse([hidden, 1])", [1, HIDDEN]),
        ("chunklist([hidden, 1], 1)", [[HIDDEN], [1]]),
        ("length([hidden])", 1),
        ("flatten([[{ a = hidden }], 1])", [{"a": HIDDEN}, 1]),
        ('coalesce("", "a", hidden)', "a"),
        ("coalescelist([], [1], hidden)", [1]),
        ("contains([hidden, 1], 1)", True),
        ("index([1, hidden], 1)", 0),
        ("alltrue([hidden, false])", False),
        ("anytrue([hidden, true])", True),
        ('matchkeys([hidden, 1], ["a", "b"], ["b"])', [1]),
        ("setproduct([1], [hidden])", [[1, HIDDEN]]),
        ('formatlist("../%s", ["a", hidden])', ["../a", HIDDEN]),
        ("sensitive([1, hidden])", [1, HIDDEN]),
        ('templatefile("a.tpl", { a = 1, b = hidden })', 1),
    ],
)
def test_what_is_known_stays_known(expression, expected):
    assert evaluate(expression) == expected


@pytest.mark.parametrize(
    "expression",
    [
        "upper(hidden)",
        'join(",", ["a", hidden])',
        "jsonencode({ a = [hidden] })",
        'format("%v", [hidden])',
        "merge({ a = 1 }, hidden)",
        'lookup({}, "a", hidden)',
        "lookup({ a = 1 }, hidden, 2)",
        "zipmap([hidden], [1])",
        "concat([1], hidden)",
        "length(hidden)",
        "flatten([[1], [hidden]])",
        'coalesce(hidden, "a")',
        "coalescelist([], hidden, [1])",
        "contains([hidden, 1], 2)",
        "contains([[hidden]], [2])",
        "index([hidden, 1], 1)",
        "index([1, hidden], 2)",
        "alltrue([true, hidden])",
        "anytrue([false, hidden])",
        'compact(["a", hidden])',
        "distinct([1, hidden])",
        'sort(["a", hidden])',
        "toset([1, hidden])",
        "setproduct(toset([1]), [hidden])",
        "true ? [hidden] : toset([1])",
    ],
)
def test_a_result_that_depends_on_an_unknown_is_unknown_for_the_same_cause(expression):
    assert evaluate(f'try({expression}, "fallback")').cause is HIDDEN.cause


def test_a_template_counts_as_read_even_if_its_variables_are_unknown():
    sandbox = Sandbox({"a.tpl": "${a}"}, hidden=HIDDEN)
    assert sandbox.evaluate('templatefile("a.tpl", hidden)').cause is HIDDEN.cause
    assert sandbox.reads == ["a.tpl"]


@pytest.mark.parametrize(
    ("expression", "message", "help"),
    [
        ("timestamp()", "calls timestamp, which gives another result each time", None),
        ("uuid()", "calls uuid, which gives another result each time", None),
        ('bcrypt("a")', "calls bcrypt, which gives another result each time", None),
        ('rsadecrypt("a", "b")', "calls rsadecrypt, which needs a private key", None),
        ("lenght([])", "calls lenght, a function that tgdag does not know", "did you mean length?"),
    ],
)
def test_some_functions_are_never_known_and_try_cannot_hide_that(expression, message, help):
    cause = evaluate(f"try({expression}, 1)").cause
    assert (cause.message, cause.help, cause.location.column) == (message, help, 9)
