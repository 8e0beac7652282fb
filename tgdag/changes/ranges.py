"""Git ranges in `--filter`, answered by the engine of `tgdag affected`."""

from __future__ import annotations

from dataclasses import replace

from tgdag.base.diagnostics import Finding, counted, some
from tgdag.changes.affected import find_affected
from tgdag.changes.comparison import Comparison
from tgdag.units.tree import Tree


def units_in_range(tree: Tree, base: str | None, head: str) -> tuple[list[str], list[Finding]]:
    """The units that the commits affect, or remove. A `base` of None is the default branch."""
    impact = find_affected(tree, Comparison(base, head))
    # A filter only selects; it is `tgdag affected` that fails a change.
    findings = [replace(finding, severity="warning") for finding in impact.findings]
    if absent := [path for path in (*impact.units, *impact.removed) if not tree.unit_at(path)]:
        finding = Finding(
            "absent-unit",
            "warning",
            f"the Git range holds {counted(len(absent), 'unit')} that the working tree lacks",
            details=(f"left out: {some(absent)}",),
            help="to destroy a removed unit, check out a commit that still has it",
        )
        findings.append(finding)
    return [*impact.units, *impact.removed], findings
