"""Messages, robustness and start-up cost, for all functions alike."""

import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.hcl.sandbox import Sandbox
from tests.support import PROJECT, run_tool
from tgdag.base.diagnostics import LimitError, Location
from tgdag.hcl import conversions, functions, numbers
from tgdag.hcl.scope import CallSite
from tgdag.hcl.values import Cause, EvalError, ListValue, MapValue, SetValue, Unknown

SECRET = "hunter2"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("upper()", "calls upper with 0 arguments, but it takes 1"),
        ("lookup({})", "calls lookup with 1 argument, but it takes 2 to 3"),
        ('join(",")', "calls join with 1 argument, but it takes at least 2"),
        ('split(",", [])', "calls split, whose argument 2 needs a string, but has a list"),
        ('lookup({}, "a")', "calls lookup with a key that the map lacks"),
        ('format("%d", "a")', "calls format with a string that %d cannot show"),
        ('regex("(a", "")', "calls regex with a pattern that has a ( with no )"),
        ('jsondecode("{\\n,")', "calls jsondecode with text that is not valid JSON (line 2)"),
        ('yamldecode("a:\\n\\tb")', "calls yamldecode with text that is not valid YAML (line 2)"),
        ('list("a")', "calls list, which always fails in Terragrunt"),
    ],
)
def test_a_message_names_the_function_and_the_fault(expression, message):
    assert Sandbox().evaluate(expression).cause.message == message


TEXTS = st.sampled_from(
    [
        *("", "a", "1", "-1.5", "1e3999", "true", "\0", "\r\n", "é", "\udcff", "\ud800", "~", "/"),
        *("%s", "%5.2f%v", "%[2]d", "(a)|(?P<b>.)", "/(.*)/", "$1", "**/{a,[b-c]}", "a.txt"),
        *("10.0.0.0/8", "::/0", "2020-01-31T00:00:00Z", "1h", "YYYY", ">= 1.2", "1.2.3", "dns"),
        *("YQ==", "UTF-16", "a,b\n1,2", '{"a": [1.5]}', "a: &x [1]\nb: *x", SECRET, f"[{SECRET}"),
    ]
) | st.text(max_size=6)
NUMBERS = st.integers(-3, 40) | st.sampled_from(
    [2**31, 2**63 - 1, -(2**63), 2**64, Fraction(1, 2), *map(numbers.parse, ("-1e999", "1e-999"))]
)
SCALARS = TEXTS | NUMBERS | st.sampled_from([None, True, False, Unknown(Cause("is hidden"))])


def _collections(items):
    lists, objects = st.lists(items, max_size=3), st.dictionaries(TEXTS, items, max_size=3)
    sets = st.lists(TEXTS, max_size=3).map(conversions.to_set)
    return lists | objects | sets | lists.map(ListValue) | objects.map(MapValue)


VALUES = st.recursive(SCALARS, _collections, max_leaves=6)
ARGUMENTS = st.lists(VALUES, max_size=4) | st.lists(TEXTS | NUMBERS, min_size=1, max_size=3)


def _is_value(value):
    if type(value) in (list, ListValue, SetValue):
        return all(map(_is_value, value))
    if type(value) in (dict, MapValue):
        return all(type(key) is str and _is_value(item) for key, item in value.items())
    if type(value) is Fraction:
        return value.denominator > 1
    return value is None or type(value) in (bool, int, str, Unknown)


@settings(max_examples=300)
@given(ARGUMENTS)
def test_any_call_gives_a_value_or_an_error_of_ours_that_quotes_no_argument(arguments):
    site = CallSite(lambda: Location("test.hcl"), lambda name, text, variables: text)
    before = repr(arguments)
    for name in sorted(functions.NAMES):
        try:
            result = functions.call(name, arguments, site, Sandbox({"a.txt": "a", "1": b"\xff"}))
        except (EvalError, LimitError) as error:
            assert SECRET not in f"{error.message} {error.help}", name
        else:
            assert _is_value(result), name
        assert repr(arguments) == before, f"{name} changed its arguments"


def test_common_functions_import_nothing_heavy():
    program = """
import sys
from tests.hcl.sandbox import Sandbox
print(Sandbox().evaluate('lookup(merge({ a = basename(dirname(lower("A/B/C"))) }), "a")'))
print(*{"decimal", "fractions", "hashlib", "regex", "yaml"} & set(sys.modules))
"""
    assert run_tool(sys.executable, "-c", program, cwd=PROJECT).stdout == "b\n\n"
