from hypothesis import given
from hypothesis import strategies as st

from tgdag.terraform.address import Address, Step, module_text, parse_module


@given(
    st.lists(st.none() | st.integers(0, 999) | st.text('a."]\\${%\n\x1bé\U000e0001'), max_size=3)
)
def test_a_module_address_is_read_back_as_it_was_written(keys):
    module = tuple(Step("m", key) for key in keys)
    assert parse_module(module_text(module)) == module


def test_a_key_is_quoted_so_that_it_is_no_template():
    address = Address((Step("m", 0),), "data", "x", "y", '${a} "b"\x1b')
    assert str(address) == r'module.m[0].data.x.y["$${a} \"b\"\u001b"]'
    assert address.block == "module.m.data.x.y"


def test_other_text_is_no_module_address():
    assert parse_module("aws_vpc.main") is None
