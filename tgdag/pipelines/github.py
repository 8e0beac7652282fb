"""GitHub Actions: a matrix for each level of jobs, and the workflow that runs them."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from tgdag.pipelines.commands import Script
from tgdag.pipelines.jobs import Job, Packing
from tgdag.pipelines.settings import Settings, merged, only, without
from tgdag.render.formats.json import json_line
from tgdag.render.formats.yaml import render_yaml

RESERVED = ("needs", "if", "uses", "strategy.matrix")

_CHECKOUT = "actions/checkout@v4"
_RUNNER = "ubuntu-latest"


def render_matrices(packing: Packing, script: Script, levels: int | None = None) -> str:
    """Lines for `$GITHUB_OUTPUT`. `levels` pads the pipeline with empty ones."""
    used = packing.levels
    outputs = [f"levels={len(used)}", f"jobs={len(packing.jobs)}"]
    for index in range(levels or len(used) or 1):
        rows = [_row(job, script) for job in used[index]] if index < len(used) else []
        matrix = json_line({"include": rows})
        outputs += [f"{_level(index)}={matrix}", f"{_level(index)}-count={len(rows)}"]
    return "".join(f"{output}\n" for output in outputs)


def _row(job: Job, script: Script) -> dict[str, object]:
    commands = "\n".join(script.lines(job.units))
    return {"id": job.id, "name": job.title, "units": job.units, "script": commands}


def _level(index: int) -> str:
    return f"level-{index}"


def render_workflow(
    command: str, arguments: Sequence[str], levels: int, action: str, settings: Settings
) -> str:
    """`arguments` are those with which the first job calls `tgdag ci github`."""
    query = {
        "description": "A filter query that selects the units, such as ...[origin/main...HEAD]",
        "type": "string",
        "default": "",
    }
    trigger = {"inputs": {"filter": query}}
    jobs = {"plan": _plan_job(arguments, levels, action, settings)}
    jobs |= {_level(index): _level_job(index, settings) for index in range(levels)}
    document = {
        "name": f"terragrunt {command}",
        "on": {"workflow_call": trigger, "workflow_dispatch": trigger},
        "jobs": jobs,
    }
    return render_yaml(document, "tgdag ci github --workflow")


def _plan_job(arguments: Sequence[str], levels: int, action: str, settings: Settings) -> Settings:
    # GitHub would expand `${{` even inside the shell's quotes.
    call = shlex.join(["tgdag", "ci", "github", *arguments]).replace("${{", "$''{{")
    names = [_level(index) + suffix for index in range(levels) for suffix in ("", "-count")]
    job = {
        "runs-on": _RUNNER,
        "outputs": {name: f"${{{{ steps.tgdag.outputs.{name} }}}}" for name in ["jobs", *names]},
        "steps": [
            {"uses": _CHECKOUT, "with": {"fetch-depth": 0, "submodules": True}},
            {"uses": action},
            {
                "id": "tgdag",
                "shell": "bash",
                "env": {"FILTER": "${{ inputs.filter }}"},
                "run": f'{call} ${{FILTER:+--filter "$FILTER"}} >> "$GITHUB_OUTPUT"',
            },
        ],
    }
    return merged(job, only(settings, "runs-on", "env"))


def _level_job(index: int, settings: Settings) -> Settings:
    level = _level(index)
    # A skipped level must not skip the later ones. It would also hide a failure or a timeout
    # before it, so each level looks at all the earlier ones.
    conditions = (
        "!cancelled()",
        "!contains(needs.*.result, 'failure')",
        "!contains(needs.*.result, 'cancelled')",
        f"needs.plan.outputs.{level}-count > 0",
    )
    job = {
        "name": "${{ matrix.name }}",
        "needs": ["plan", *map(_level, range(index))],
        "if": f"${{{{ {' && '.join(conditions)} }}}}",
        "runs-on": _RUNNER,
        "strategy": {
            "fail-fast": False,
            "matrix": f"${{{{ fromJSON(needs.plan.outputs.{level}) }}}}",
        },
    }
    return {**merged(job, without(settings, "steps")), "steps": _steps(settings.get("steps", []))}


def _steps(own: Sequence[object]) -> list[object]:
    """Users' steps come before the run, but for those that follow an item `tgdag`."""
    run = {
        "name": "Run the units",
        "shell": "bash",
        "env": {"SCRIPT": "${{ matrix.script }}"},
        "run": 'eval "$SCRIPT"',
    }
    marks = (index for index, step in enumerate(own) if getattr(step, "text", None) == "tgdag")
    cut = next(marks, len(own))
    return [{"uses": _CHECKOUT, "with": {"submodules": True}}, *own[:cut], run, *own[cut + 1 :]]
