from hypothesis import given
from hypothesis import strategies as st

from tgdag.hcl import numbers

WHOLE = st.integers(-(10**200), 10**200)


@given(WHOLE, WHOLE.filter(bool), st.integers(-3000, 3000))
def test_a_number_reads_back_from_its_text(top, bottom, exponent):
    ratio = numbers.arithmetic("/", top, bottom)
    number = numbers.arithmetic("*", ratio, numbers.parse(f"1e{exponent}"))
    assert numbers.parse(numbers.to_text(number)) == number


@given(st.decimals(-(10**20), 10**20, places=8).filter(bool))
def test_a_short_decimal_prints_as_it_was_written(decimal):
    text = f"{decimal:f}".rstrip("0").removesuffix(".")
    assert numbers.to_text(numbers.parse(text)) == text


def test_a_whole_result_is_an_int():
    half = numbers.parse("0.5")
    results = [numbers.arithmetic("+", half, half), numbers.parse("1.0"), numbers.parse("10e-1")]
    assert [(type(result), result) for result in results] == [(int, 1)] * 3


def test_a_bool_is_not_a_number():
    values = [1, numbers.parse("0.5"), True, "1", None]
    assert [numbers.is_number(value) for value in values] == [True, True, False, False, False]
