"""A pipeline's plan, whichever system it is for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from tgdag.base.diagnostics import Finding, counted
from tgdag.pipelines.jobs import Pipeline
from tgdag.pipelines.work import Work
from tgdag.render.formats.json import findings_data
from tgdag.render.formats.terminal import duration


def pipeline_data(
    system: str, pipeline: Pipeline, work: Work, timed: bool, findings: Iterable[Finding]
) -> dict[str, object]:
    return {
        "system": system,
        "command": str(work.queue.command),
        "jobs": [
            {
                "id": job.id,
                "units": job.units,
                "needs": job.needs,
                "level": job.level,
                "seconds": job.seconds if timed else None,
            }
            for job in pipeline.jobs
        ],
        "predicted_seconds": pipeline.seconds if timed else None,
        "excluded": [
            {"path": path, "reason": why.reason, "cause": why.cause}
            for path, why in work.queue.excluded.items()
        ],
        "findings": findings_data(findings),
    }


def pipeline_summary(pipeline: Pipeline, work: Work, timed: bool) -> str:
    sentences = ["Nothing to run."]
    if pipeline.jobs:
        jobs, levels = counted(len(pipeline.jobs), "job"), counted(len(pipeline.levels), "level")
        sentences = [f"{counted(len(work.needs), 'unit')} in {jobs} on {levels}."]
    if reasons := Counter(why.reason for why in work.queue.excluded.values()):
        tally = ", ".join(f"{count:,} by {reason}" for reason, count in sorted(reasons.items()))
        sentences.append(f"Left out: {tally}.")
    if timed and pipeline.jobs:
        sentences.append(
            f"Predicted time: {duration(pipeline.seconds)}, with a free machine for every job."
        )
    return " ".join(sentences)
