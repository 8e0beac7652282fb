"""The result of `tf moved`. The text is HCL, ready to be appended to a `.tf` file."""

from __future__ import annotations

from tgdag.base.diagnostics import counted
from tgdag.render.formats.json import findings_data
from tgdag.render.formats.terminal import lines, printable
from tgdag.resources.moves import Repair


def render_moves(repair: Repair) -> str:
    return "\n".join(
        lines(["moved {", f"  from = {printable(source)}", f"  to   = {printable(target)}", "}"])
        for source, target in repair.moves
    )


def moves_remark(repair: Repair) -> str:
    left = counted(len(repair.destroyed), "object")
    if not repair.moves:
        outcome = left if repair.destroyed else "nothing"
        return f"No moved blocks to add. The plan destroys {outcome}."
    kept = f"Adding {counted(len(repair.moves), 'block')} keeps {counted(repair.saved, 'object')}"
    rest = f"; the plan also destroys {left} with no match" if repair.destroyed else ""
    return f"{kept}{rest}. Plan again to confirm."


def moves_data(repair: Repair) -> dict[str, object]:
    return {
        "moved": [{"from": source, "to": target} for source, target in repair.moves],
        "ambiguous": [{"from": sources, "to": targets} for sources, targets in repair.ambiguous],
        "needs_for_each": [
            {
                "block": shift.block,
                "shifts": [{"from": str(old), "to": str(new)} for old, new in shift.pairs],
            }
            for shift in repair.shifts
        ],
        "destroyed": repair.destroyed,
        "findings": findings_data(repair.findings),
    }
