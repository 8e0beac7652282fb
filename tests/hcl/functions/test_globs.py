from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tgdag.hcl.functions import globs


def _matches_by_trying_everything(segments, names):
    if not segments or not names:
        return not segments and not names
    first, *rest = segments
    if first != "**":
        return fnmatchcase(names[0], first) and _matches_by_trying_everything(rest, names[1:])
    tails = (names[skipped:] for skipped in range(len(names)))
    return not rest or any(_matches_by_trying_everything(rest, tail) for tail in tails)


@settings(max_examples=400)
@given(
    st.lists(st.just("**") | st.text("ab*?", min_size=1, max_size=4), min_size=1, max_size=4),
    st.lists(st.text("ab", min_size=1, max_size=3), min_size=1, max_size=4),
)
def test_never_going_back_loses_no_match(segments, names):
    expected = _matches_by_trying_everything(segments, names)
    assert globs.compile("/".join(segments))("/".join(names)) == expected


@pytest.mark.parametrize(
    ("pattern", "path"), [("*a" * 50 + "*b", "a" * 200), ("**/a/" * 50 + "b", "a/" * 200 + "a")]
)
def test_many_wildcards_do_not_backtrack(pattern, path):
    assert not globs.compile(pattern)(path)
    assert globs.compile(pattern)(f"{path[:-1]}b")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.txt", (".", "*.txt")),
        ("a/b/c*/d", ("a/b", "c*/d")),
        ("../a/b.txt", ("../a", "b.txt")),
        ("/{a,b}/c", ("/", "{a,b}/c")),
    ],
)
def test_only_the_fixed_directory_needs_listing(pattern, expected):
    assert globs.split_fixed(pattern) == expected
