"""Written out, as asking the installed package takes longer than most commands."""

VERSION = "0.2.0"
