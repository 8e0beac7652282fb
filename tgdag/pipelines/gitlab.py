"""A GitLab child pipeline."""

from __future__ import annotations

from collections.abc import Collection

from tgdag.pipelines.commands import DATED_LOG
from tgdag.pipelines.jobs import Job, Lines, Packing
from tgdag.pipelines.settings import JobSettings, Settings, merged, only, overlaid, text_of, without

RESERVED = ("needs", "script", "stage", "trigger", "parallel")


def child_pipeline(
    packing: Packing, lines: Lines, settings: JobSettings, keep: str | None
) -> Settings:
    """Of the `settings`, `include` goes to the pipeline and the rest to each job."""
    layers = [settings.shared, *settings.profiles.values(), *settings.tasks.values()]
    # Without a rule, a child of a merge request pipeline has no jobs.
    document = {**only(overlaid(layers), "include"), "workflow": {"rules": [{"when": "always"}]}}
    tasks = {job.id for job in packing.jobs if job.task}
    for job in packing.jobs:
        own = without(settings.of(job.profile, job.task), "include")
        document[job.id] = _job(job, lines, own, _keeping(job, keep, tasks))
    if not packing.jobs:
        document["nothing-to-run"] = _idle([], "No unit to run.", settings.shared)
    return document


def parsed_size(value: object) -> int:
    """In bytes, and rather too many. GitLab adds up what Ruby holds for each object.

    As measured in Ruby 3.3: a text and its header of 25 bytes take the first slot that they fit,
    so 300 characters take 640 bytes. A mapping of more than 8 keys has a table that doubles.
    """
    if isinstance(value, dict):
        table = 28 << (len(value) - 1).bit_length() if len(value) > 8 else 0
        return 160 + table + sum(map(parsed_size, [*value, *value.values()]))
    if isinstance(value, list | tuple) and not text_of(value):
        return (200 + 12 * len(value) if len(value) > 3 else 40) + sum(map(parsed_size, value))
    length = len((text_of(value) or str(value)).encode(errors="replace"))
    return next((slot for slot in (40, 80, 160, 320, 640) if length + 25 <= slot), length + 48)


def _job(job: Job, lines: Lines, settings: Settings, keeping: Settings) -> Settings:
    if not (job.units or job.task):
        return _idle(list(job.needs), "All of these needs are met.", settings)
    own: dict[str, object] = {"needs": list(job.needs), "script": lines(job)}
    if text_of(settings.get("when")) == "manual":
        own["allow_failure"] = False  # by default it may never be started, and hold nothing up
    return merged({**own, **keeping}, settings)


def _keeping(job: Job, keep: str | None, tasks: Collection[str]) -> Settings:
    """A job takes no other unit's artifact, or it would keep all that too. A plan holds secrets,
    so no person may download it. Jobs still can."""
    if not (keep and job.units):
        return {}
    return {
        "dependencies": [need for need in job.needs if need in tasks],
        "variables": DATED_LOG,
        "artifacts": {
            "when": "always",
            "paths": [keep],
            "access": "none",
            "expire_in": "1 week",
        },
    }


def _idle(needs: list[str], message: str, settings: Settings) -> Settings:
    """A job that does nothing needs a runner, but no checkout, artifacts or credentials."""
    return {
        "needs": needs,
        "dependencies": [],
        "script": [f"echo '{message}'"],
        "variables": {"GIT_STRATEGY": "none"},
        **only(settings, "image", "tags"),
    }
