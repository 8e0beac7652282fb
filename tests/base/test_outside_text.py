"""Keeping what variables have handed out from messages."""

from tgdag.base.outside_text import OutsideText


def test_a_home_of_root_does_not_garble_the_name_of_the_root_file():
    outside = OutsideText()
    outside.add("/root", "HOME")
    assert outside.hidden("live/root.hcl:3 reads /root/a") == "live/root.hcl:3 reads ${HOME}/a"
