"""What the table of expressions cannot show: unknowns, and values from other files."""

from tgdag.hcl import conversions
from tgdag.hcl.values import Cause, ListValue, MapValue, SetValue, Unknown

HIDDEN = Unknown(Cause("is hidden"))


def test_nulls_and_unknowns_fit_any_type():
    assert conversions.unify([1, None, HIDDEN, "a"]) == ["1", None, HIDDEN, "a"]
    assert conversions.unify([{"a": HIDDEN, "b": 1}, {"a": [], "b": "x"}]) == [
        {"a": HIDDEN, "b": "1"},
        {"a": [], "b": "x"},
    ]


def test_an_untyped_value_has_only_tuples_and_objects():
    value = MapValue(a=ListValue([SetValue(["x"]), HIDDEN]))
    assert not conversions.equal(value, {"a": [["x"], HIDDEN]})
    assert conversions.equal(conversions.untyped(value), {"a": [["x"], HIDDEN]})


def test_a_long_run_of_combining_marks_is_normalized_in_pieces():
    text = conversions.normalized("e\u0301 " + "\u0301\u0316" * 200_000)
    assert text.startswith("\u00e9 \u0316\u0316")
