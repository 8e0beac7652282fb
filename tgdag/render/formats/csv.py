"""CSV whose cells stay text in a spreadsheet."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence

from tgdag.render.formats.terminal import printable

Cell = str | float | None

_FORMULA_STARTS = ("=", "+", "-", "@")


def render_csv(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """None is an empty cell. Text that would be taken for a formula gets a leading `'`."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    cell = printable(cell)
    return "'" + cell if cell.lstrip().startswith(_FORMULA_STARTS) else cell
