"""A review as JSON."""

from __future__ import annotations

from tgdag.plan_review.summary import COUNTED
from tgdag.render.affected import affected_data
from tgdag.render.formats.json import findings_data
from tgdag.render.plans import unit_plan_data
from tgdag.render.review import words
from tgdag.render.simulation import simulation_data
from tgdag.reviewing.losses import Loss, Resources
from tgdag.reviewing.verdict import Review, ReviewedUnit


def review_data(review: Review) -> dict[str, object]:
    """With the keys of `affected`, whose `units` and `findings` say more here."""
    totals = review.plans.totals if review.plans else None
    prediction = review.prediction and simulation_data(review.prediction)
    return {
        "verdict": review.verdict,
        "summary": words.headline(review),
        **affected_data(review.affected),
        "units": [_unit(review, unit) for unit in review.units],
        "left_behind": {path: list(map(_loss, lost)) for path, lost in review.removed.items()},
        "may_follow": list(review.may_follow),
        "indirect": {path: _resources(each) for path, each in review.indirect.items()},
        "totals": None if totals is None else {column: totals[column] for column in COUNTED},
        "prediction": prediction,
        "findings": findings_data(review.findings),
    }


def _unit(review: Review, unit: ReviewedUnit) -> dict[str, object]:
    return {
        "path": unit.path,
        "affected": unit.changes is not None,
        "excluded": unit.excluded,
        "reasons": [str(each) for each in review.affected.units.get(unit.path, ())],
        "changes": [{**x._asdict(), "how": x.how, "text": str(x)} for x in unit.changes or ()],
        "resources": _resources(unit.resources),
        "plan": unit_plan_data(unit.plan) if unit.plan else None,
    }


def _resources(resources: Resources) -> dict[str, object]:
    return {
        "added": list(resources.added),
        "removed": resources.removed,
        "forgotten": list(resources.forgotten),
        "losses": list(map(_loss, resources.lost)),
        "moved_blocks": [
            {"from": each.source, "to": each.target, "file": each.file, "keeps": each.keeps}
            for each in resources.moved_blocks
        ],
        "complete": not resources.unread,
    }


def _loss(loss: Loss) -> dict[str, object]:
    place = loss.location
    found = {name: value for name, value in loss._asdict().items() if name != "location"}
    return {**found, "file": place and place.file, "line": (place and place.line) or None}
