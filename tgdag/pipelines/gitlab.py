"""A GitLab child pipeline."""

from __future__ import annotations

from tgdag.pipelines.commands import Script
from tgdag.pipelines.jobs import Job, Packing
from tgdag.pipelines.settings import Settings, merged, only, without
from tgdag.render.formats.yaml import render_yaml

RESERVED = ("needs", "script", "stage", "trigger", "parallel")


def render_gitlab(packing: Packing, script: Script, settings: Settings) -> str:
    """Of the `settings`, `include` goes to the pipeline and the rest to each job."""
    # Without a rule, a child of a merge request pipeline has no jobs.
    document = {**only(settings, "include"), "workflow": {"rules": [{"when": "always"}]}}
    for job in packing.jobs:
        document[job.id] = _job(job, script, without(settings, "include"))
    if not packing.jobs:
        document["nothing-to-run"] = _idle([], "No unit to run.", settings)
    return render_yaml(document, "tgdag ci gitlab")


def _job(job: Job, script: Script, settings: Settings) -> Settings:
    if not job.units:
        return _idle(list(job.needs), "All of these needs are met.", settings)
    return merged({"needs": list(job.needs), "script": script.lines(job.units)}, settings)


def _idle(needs: list[str], message: str, settings: Settings) -> Settings:
    """A job that does nothing needs a runner, but no checkout, artifacts or credentials."""
    return {
        "needs": needs,
        "dependencies": [],
        "script": [f"echo '{message}'"],
        "variables": {"GIT_STRATEGY": "none"},
        **only(settings, "image", "tags"),
    }
