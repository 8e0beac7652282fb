"""The filter parser, and the matching of the globs that it compiles."""

from tgdag.graph.filters import Match, parse_query

SEEDS = [
    "app",
    "./prod/**",
    "{./a b}",
    "!name=vpc* | type=unit",
    "2...^./a/{b,c}/[d-f]?...3",
    "reading=**/*.yaml | external=false",
    "source=git::https://example.com/m.git//[!a]\\*",
    "...[main...HEAD]... | ![v1]",
]
WORDS = ["...", "**", "[!", "[^", "name=", "path=", "reading=", "source=", "type=", "external="]


def run(data: bytes) -> None:
    text = data.decode("utf-8", "surrogateescape")  # as a command line arrives
    parts: list[object] = [parse_query(text)]
    for part in parts:
        if isinstance(part, Match):
            for path in ("", "prod/app", "a" * 200, part.pattern):
                part.matches(path)
        elif isinstance(part, tuple | list):
            parts.extend(part)
