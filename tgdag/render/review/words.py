"""What the text and the comment both say."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Exit, Finding, Location, counted, some
from tgdag.changes.differences import Change
from tgdag.render.plans import plans_headline
from tgdag.render.simulation import total_text
from tgdag.reviewing.dangers import UNREAD, block_of
from tgdag.reviewing.losses import Loss
from tgdag.reviewing.verdict import Review, ReviewedUnit

_VERDICTS = {"safe": "Safe", "needs-a-look": "Needs a look", "broken": "Broken"}
STATE_MOVES = "State moves, so an apply would create everything again"
REMOVED = "Removed, but what it made lives on"
UNCOMPARED = "Cannot tell what would be destroyed"
MAY_FOLLOW = "May follow, if an output changes"
_FEW = 3
_NO_PLAN = {"errored": "its plan failed", "missing": "no plan", "unreadable": "unreadable plan"}
_Name = Callable[[str], str]


class LossRow(NamedTuple):
    """One block's losses for one reason, in all the units that have just these."""

    loss: Loss
    others: int
    """How many more like it each unit has."""
    units: list[str]

    def what(self, name: _Name) -> str:
        return name(self.loss.address) + f" and {self.others:,} more" * bool(self.others)

    def why(self, name: _Name, plain: _Name) -> str:
        loss = self.loss
        why = plain(f"replaced: {loss.reason}" if loss.replaced else loss.reason)
        if loss.becomes and loss.appears_in:
            return f"{why}; {name(loss.appears_in)} now declares {name(loss.becomes)}"
        return f"{why}; is it now {name(loss.becomes)}?" if loss.becomes else why


def headline(review: Review) -> str:
    return " ".join(headline_parts(review))


def headline_parts(review: Review) -> tuple[str, str]:
    """The verdict with its reasons, and what will run."""
    reasons = ", ".join(_reasons(review))
    return f"{_VERDICTS[review.verdict]}{reasons and ': ' + reasons}.", f"{_run(review)}."


def _reasons(review: Review) -> Iterator[str]:
    kinds = Counter(
        "doubt" if x.exit == Exit.UNDECIDED else "gate" if x.rule[:8] == "fail-on-" else x.severity
        for x in review.problems
        if x.severity != "note"
    )
    if kinds["error"]:
        yield counted(kinds["error"], "error")
    lost = [loss for _, resources in review.at_stake for loss in resources.lost]
    for replaced in (False, True):
        if sure := [each for each in lost if each.certain and each.replaced == replaced]:
            data = sum(each.holds_data for each in sure)
            holding = f" ({data:,} {'holds' if data == 1 else 'hold'} data)" if data else ""
            verb = "replaced" if replaced else "destroyed"
            yield f"{counted(len(sure), 'resource')} would be {verb}{holding}"
    if unsure := sum(not each.certain for each in lost):
        yield f"{counted(unsure, 'resource')} may be destroyed"
    if moves := review.affected.states_moved:
        verb = "would" if any(each.certain for each in moves) else "may"
        yield f"{counted(len(moves), 'state')} {verb} move"
    if gone := len(review.affected.removed) - len(_moved_away(review)):
        yield f"{counted(gone, 'unit is', 'units are')} removed"
    if left := sum(map(_is_abandoned, review.dangers)):
        yield f"{counted(left, 'profile leaves', 'profiles leave')} units behind"
    if unread := len({path for path, resources in review.at_stake if resources.unread}):
        yield f"the resources of {counted(unread, 'unit')} cannot be compared"
    if kinds["gate"]:
        yield f"{counted(kinds['gate'], 'plan is', 'plans are')} stopped by a gate"
    if kinds["doubt"]:
        yield f"{counted(kinds['doubt'], 'thing')} cannot be worked out"
    if kinds["warning"]:
        yield counted(kinds["warning"], "warning")


def _moved_away(review: Review) -> list[str]:
    return [path for path in review.affected.removed if path in review.affected.moved]


def _run(review: Review) -> str:
    running, prediction = sum(not unit.excluded for unit in review.units), review.prediction
    if not running:
        return "No unit will run"
    share = f"{running:,} of {counted(review.affected.selected, 'unit')}"
    if prediction is None:
        return f"{share} would run, but the run would not start"
    if not prediction.timing.is_known:
        return f"{share} will run; no past run says for how long"
    return f"{share} will run, for {'about ' * (not prediction.at_least)}{total_text(prediction)}"


def loss_parts(review: Review) -> Iterator[tuple[str, list[LossRow]]]:
    """Each with its title. The types that hold data come first."""
    rows: dict[object, LossRow] = {}
    for path, resources in review.at_stake:
        groups: dict[object, list[Loss]] = {}
        for each in resources.lost:
            # One unknown can put a whole module in doubt, and that takes one row.
            block = block_of(each.address) if each.certain else None
            key = block, each.reason, each.appears_in, bool(each.becomes)
            groups.setdefault(key, []).append(each)
        for losses in groups.values():
            distinct = dict.fromkeys(losses)  # masked keys may look alike
            many = len(losses) > min(_FEW, len(distinct))
            for loss in losses[:1] if many else losses:
                row = LossRow(loss, len(losses) - 1 if many else 0, [])
                rows.setdefault((loss, row.others), row).units.append(path)
    ranked = sorted(rows.values(), key=lambda row: not row.loss.holds_data)
    replaces = " or replaced" * any(row.loss.replaced for row in ranked)
    for title, certain in ((f"Would be destroyed{replaces}", True), ("May be destroyed", False)):
        if chosen := [row for row in ranked if row.loss.certain == certain]:
            yield title, chosen


def moved_blocks(review: Review) -> Iterator[tuple[str, list[str]]]:
    """For each file, the lines to add."""
    files: dict[str, dict[tuple[str, str], None]] = {}
    for block in (x for unit in review.units for x in unit.resources.moved_blocks):
        files.setdefault(block.file, {})[block.source, block.target] = None
    for file, blocks in files.items():
        texts = (("moved {", f"  from = {old}", f"  to   = {new}", "}") for old, new in blocks)
        yield file, [line for text in texts for line in text]


def state_moves(review: Review, name: _Name) -> list[tuple[str, str]]:
    return [
        (name(x.unit), f"{name(x.old)} -> {name(x.new)}{'' if x.certain else ' (perhaps)'}")
        for x in review.affected.states_moved
    ]


def removed_units(review: Review, name: _Name) -> list[tuple[str, str]]:
    rows = []
    for path, objects in review.removed.items():
        blocks = [name(each) for each in dict.fromkeys(block_of(x.address) for x in objects)]
        homes = Counter(each.appears_in for each in objects if each.appears_in).most_common(_FEW)
        moved = "".join(f"; {name(unit)} now declares {count:,} of them" for unit, count in homes)
        rows.append((name(path), some(blocks, 2) + moved))
    return rows


def unread_rows(review: Review) -> tuple[list[tuple[list[str], str, Location | None]], list[str]]:
    """The units, the cause and its place; and then what would help, each said once."""
    found = [each for each in review.dangers if each.rule == UNREAD]
    rows = [
        ([x.unit or "", *x.other_units], x.message.partition(": ")[2], x.location) for x in found
    ]
    helps = dict.fromkeys(f"To compare them, {each.help}" for each in found if each.help)
    return rows, list(helps)[:_FEW]


def findings(review: Review) -> list[Finding]:
    """Those that have no table of their own."""
    placed = (each for each in review.problems if not _is_remark(each))
    return [*placed, *(x for x in review.dangers if x.rule == "shared-state" or _is_abandoned(x))]


def _is_abandoned(finding: Finding) -> bool:
    """The finding for the units that are really gone names no unit of today's."""
    return finding.rule == "removed" and finding.unit is not None


def _is_remark(finding: Finding) -> bool:
    """A note about the whole tree, which would be the same in every review."""
    return finding.severity == "note" and finding.location is None


def edges(review: Review) -> list[tuple[str, Sequence[tuple[str, str]]]]:
    """Not those that come and go with their unit."""
    affected = review.affected
    new = {x.path for x in review.units if any(y.kind == "added" for y in x.changes or ())}
    moved = affected.moved
    renamed = {(moved.get(a, a), moved.get(b, b)) for a, b in affected.edges_removed}
    added = [x for x in affected.edges_added if x not in renamed and x[0] not in new]
    now = set(affected.edges_added)
    removed = [
        (a, b)
        for a, b in affected.edges_removed
        if (moved.get(a, a), moved.get(b, b)) not in now and a not in review.removed
    ]
    return [x for x in (("Edges added", added), ("Edges removed", removed)) if x[1]]


def what_changed(unit: ReviewedUnit, name: _Name, most: int = _FEW) -> str:
    if unit.changes is None:
        return "not touched by this change"
    groups: dict[object, list[Change]] = {}
    for each in unit.changes:
        groups.setdefault((each.kind, each.how), []).append(each)
    parts = []
    for group in groups.values():
        names = (paths.name(x.name) if x.kind == "module" else x.name for x in group)
        listed = [name(each) for each in dict.fromkeys(names)]
        parts.append(group[0].worded(some(listed, most), several=len(listed) > 1))
    return ("; ".join(parts) or "no effective change") + "; excluded from the run" * unit.excluded


def counts(unit: ReviewedUnit) -> str:
    """From its plan, or else from its code."""
    if plan := unit.plan:
        if plan.counts is None or plan.status == "errored":
            return _NO_PLAN[plan.status]
        names = ("add", "change", "destroy", "import", "move", "forget")
        found = [f"{plan.counts[x]:,} to {x}" for x in names if plan.counts[x]]
        return ", ".join(found) or ("outputs only" if plan.status == "changes" else "no changes")
    resources = unit.resources
    numbers = (len(resources.added), len(resources.removed), len(resources.forgotten))
    words = zip(numbers, ("new", "gone", "forgotten"), strict=True)
    return ", ".join(f"{number:,} {word}" for number, word in words if number)


def basis(review: Review) -> Iterator[str]:
    """What the answer rests on, and what it does not cover."""
    affected = review.affected
    since = f" since {affected.base} ({affected.merge_base[:7]})" if affected.merge_base else ""
    yield f"{counted(affected.changed_files, 'file')} changed{since}."
    if review.plans:
        yield plans_headline(review.plans)
    elif review.units:
        yield "This is from the code alone: only a plan (--plans) shows all that is replaced."
    yield from (f"Note: {each.message}." for each in review.problems if _is_remark(each))
    if review.old_errors:
        yield f"These units had {counted(review.old_errors, 'error')} before; tgdag lint shows all."
