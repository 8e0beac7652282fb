"""A small call that stands for a huge amount of work is refused, and the limit is named."""

import pytest

from tests.hcl.sandbox import Sandbox
from tgdag.base import limits


def _doubled(value, times):
    for _ in range(times):
        value = [value, value]
    return value


def _laughs():
    lines = [f"l{level + 1}: &l{level + 1} [{f'*l{level}, ' * 9}]" for level in range(9)]
    return "\n".join(["l0: &l0 [ha]", *lines])


def _nested(value, depth):
    for _ in range(depth):
        value = {"a": value}
    return value


VARIABLES = {
    "text": "a" * limits.MIB,
    "lines": "a\n" * limits.MIB,
    "many": ["a"] * 600_000,
    "texts": ["a" * limits.MIB] * 1000,
    "doubled": _doubled("a", 60),
    "deep": _nested(1, 5000),
    "indented": _nested("a\n" * limits.MIB, 90),
    "laughs": _laughs(),
    "brackets": "[" * 100_000,
    "huge": f"[{'1e3999,' * 100_000}1]",
}


@pytest.mark.parametrize(
    ("expression", "limit"),
    [
        ("range(1e9)", limits.COLLECTION_SIZE),
        ("range(0, 1, 1e-9)", limits.COLLECTION_SIZE),
        ("setproduct(range(999), range(999), range(999))", limits.COLLECTION_SIZE),
        ("concat(many, many)", limits.COLLECTION_SIZE),
        ('split("", text)', limits.COLLECTION_SIZE),
        ("csvdecode(lines)", limits.COLLECTION_SIZE),
        ("flatten(doubled)", limits.COLLECTION_SIZE),
        ("jsonencode(doubled)", limits.COLLECTION_SIZE),
        ("toset(doubled)", limits.COLLECTION_SIZE),
        ("tolist(doubled)", limits.COLLECTION_SIZE),
        ("contains(doubled, 1)", limits.COLLECTION_SIZE),
        ("deep_merge({ a = doubled }, { a = doubled })", limits.COLLECTION_SIZE),
        ('format("%999999999999s", "a")', limits.STRING_SIZE),
        ('format("%9999999s%9999999[1]s", "a")', limits.STRING_SIZE),
        ('format(replace(substr(text, 0, 9999), "a", "%[1]s"), text)', limits.STRING_SIZE),
        ('format(replace(substr(text, 0, 9999), "a", "%[1]f"), 1e-3000)', limits.STRING_SIZE),
        ('formatlist("%9999999d", range(999))', limits.STRING_SIZE),
        ('indent(1e12, "a\\nb")', limits.STRING_SIZE),
        ("indent(9999, lines)", limits.STRING_SIZE),
        ('replace(text, "a", text)', limits.STRING_SIZE),
        ('replace(text, "/a/", text)', limits.STRING_SIZE),
        ("join(text, range(999))", limits.STRING_SIZE),
        ('join("", texts)', limits.STRING_SIZE),
        ("jsonencode(texts)", limits.STRING_SIZE),
        ("yamlencode(indented)", limits.STRING_SIZE),
        ("jsondecode(huge)", limits.STRING_SIZE),
        ("yamldecode(huge)", limits.STRING_SIZE),
        ("pow(10, 1e9)", limits.NUMBER_SIZE),
        ("log(0, 2)", limits.NUMBER_SIZE),
        ("1e3000 * 1e3000", limits.NUMBER_SIZE),
        ('tonumber("1e999999999")', limits.NUMBER_SIZE),
        ("parseint(text, 16)", limits.NUMBER_SIZE),
        ('format("%.999999f", 1)', limits.NUMBER_SIZE),
        ("yamldecode(laughs)", limits.YAML_NODES),
        ("yamldecode(brackets)", limits.NESTING),
        ("jsondecode(brackets)", limits.NESTING),
        ("yamlencode(deep)", limits.NESTING),
        ('regex(replace(substr(text, 0, 999), "a", "("), "")', limits.NESTING),
        ('regex(text, "a")', limits.PATTERN_SIZE),
        ('regex("(${substr(text, 0, 999)}){999}", "a")', limits.PATTERN_SIZE),
        ('fileset(".", replace(substr(text, 0, 40), "a", "{a,b}"))', limits.PATTERN_SIZE),
        ('regex("^(a|aa)+$", "${substr(text, 0, 99)}b")', limits.PATTERN_TIME),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_blow_up_is_refused_even_under_try(expression, limit):
    cause = Sandbox(**VARIABLES).evaluate(f"try({expression}, 0)").cause
    assert cause.rule == "limit"
    assert cause.message.endswith(limit.error().message)
