"""Regular expressions must work on every Python 3.11.

In Debian 12's 3.11.2, a possessive group whose last round fails halfway stays where it failed: on
"abc", `(?:a|b(?!c))*+` matches more than "a". A last alternative that fails at once, `|(?!)`, makes
it step back. An atomic group around a greedy repeat is right too, but takes memory for every round.
"""

import re

import pytest

from tests.support import PROJECT

# A possessive repeat of a group without that alternative, or of a piece from elsewhere.
UNGUARDED = re.compile(
    r"(?:(?<!\|\(\?!\))(?<!\| \(\?!\) )\)|\{[A-Z_a-z]\w*\})(?:[*+?]|\{+[\d,]+\}+)\+"
)


@pytest.mark.parametrize(
    "pattern", ["(?:a++|b(?!c))*+", "(ab)++", "(?:a)?+", "(?:ab){{1,3}}+", "{_GROUP}*+"]
)
def test_the_check_sees_a_possessive_group(pattern):
    assert UNGUARDED.search(pattern)


def test_every_possessive_group_ends_in_an_alternative_that_fails():
    unguarded = [
        f"{file.relative_to(PROJECT)}:{number}"
        for file in (PROJECT / "tgdag").rglob("*.py")
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1)
        if UNGUARDED.search(line)
    ]
    assert unguarded == [], __doc__
