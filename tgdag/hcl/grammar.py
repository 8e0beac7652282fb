"""python-hcl2's parse tree for a shape, and a place for its compiled grammar."""

from __future__ import annotations

import os
import sys
import tempfile
from functools import cache, lru_cache
from pathlib import Path

import hcl2
import hcl2.parser
from lark import Token as LarkToken
from lark import Tree, UnexpectedInput

from tgdag.base.directories import cache_directory
from tgdag.hcl.scanning import Fault
from tgdag.hcl.tokens import Token

# Each symbol takes the same width, so a position in the shape tells which token it is.
_WIDTH = 4
_PREFIX = "x = ("


def shape_tree(tokens: list[Token]) -> Tree[LarkToken]:
    shape = "".join([token.symbol.rjust(_WIDTH) for token in tokens])
    try:
        return _parse(shape)
    except UnexpectedInput as error:
        index = _index(error.pos_in_stream or 0)
        if not 0 <= index < len(tokens):
            raise Fault("the expression ends too early", tokens[-1].start, tokens[-1].end) from None
        raise unexpected(tokens[index]) from None


def token_index(token: LarkToken) -> int:
    return _index(token.start_pos or 0)


def _index(position: int) -> int:
    return (position - len(_PREFIX)) // _WIDTH


def unexpected(token: Token) -> Fault:
    if token.text == "\n":
        return Fault("unexpected line break; wrap the value in ( ) to continue it", token.start)
    what = "string" if token.text in ('"', "<<") else token.text
    return Fault(f"unexpected {what}", token.start, token.end)


@lru_cache(maxsize=8192)
def _parse(shape: str) -> Tree[LarkToken]:
    _place_cache()
    # The parentheses keep `1 y = 2` from passing as two attributes.
    tree: Tree[LarkToken] = hcl2.parses_to_tree(f"{_PREFIX}{shape} )")
    parenthesised = tree.children[0].children[0].children[2]  # type: ignore[union-attr]
    return parenthesised.children[1]  # type: ignore[union-attr, return-value]


@cache
def _place_cache() -> None:
    """python-hcl2 keeps its compiled grammar in its own package, and where it cannot write there
    it silently spends two seconds on every run. Give it a directory of the user's instead."""
    own = hcl2.parser.PARSER_FILE
    if os.access(own if own.exists() else own.parent, os.W_OK):
        return
    user = os.getuid() if hasattr(os, "getuid") else ""
    for directory in (Path(cache_directory()), Path(tempfile.gettempdir(), f"tgdag-{user}")):
        if _is_private(directory):
            hcl2.parser.PARSER_FILE = directory / f"grammar-{sys.implementation.cache_tag}.bin"
            return


def _is_private(directory: Path) -> bool:
    """The cache is a pickle, so it must be where nobody else can have put one."""
    if not directory.is_absolute():
        return False
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = directory.lstat()
    except OSError:
        return False
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        return False
    return os.access(directory, os.W_OK)
