"""The plans of a run, summed up and gated."""

import os
from collections.abc import Iterable

from tgdag.base.diagnostics import InputError, Location, Progress
from tgdag.base.limits import collecting_seldom
from tgdag.base.textio import StrPath, several
from tgdag.base.unit_names import unit_path
from tgdag.invocation.command import Command
from tgdag.plan_review.gates import Gates
from tgdag.plan_review.review import PlanReview, review_plan
from tgdag.terraform.plan import read_plan
from tgdag.workspace.loading import LoadedGraph
from tgdag.workspace.profiles import environments


@collecting_seldom()
def review_plans(
    graph: LoadedGraph | None,
    path: StrPath,
    *,
    out_dir: StrPath | None = None,
    fail_on: Iterable[str] = (),
    allow: Iterable[str] = (),
    command: str | None = None,
    by_profile: bool = False,
    unit: str | None = None,
    progress: Progress = lambda done, total: None,
) -> PlanReview:
    """`path` is the run's `--json-out-dir`, or one plan's JSON, which needs no graph.

    `unit` says whose that one plan is, for the report and for `allow`.
    """
    path, gates = os.fspath(path), Gates.parse(several(fail_on), several(allow))
    if not is_run(path):
        plan = read_plan(path, brief=True)
        if out_dir is not None:
            raise InputError("--out-dir goes with a directory of plans, not with one plan")
        return review_plan(plan.file if unit is None else unit_path(unit), plan, gates)
    if unit is not None:
        raise InputError("--unit goes with one plan, not with a directory of plans")
    if graph is None:
        raise InputError("a directory of plans needs the graph of its tree", Location(path))
    from tgdag.plan_review.directories import PlanDirectories
    from tgdag.plan_review.tree_review import review_tree
    from tgdag.runs.run_queue import build_queue

    directories = PlanDirectories(path, None if out_dir is None else os.fspath(out_dir))
    run = Command.parse(graph.invocation.run_command if command is None else command)
    planning = Command(("plan", "-destroy") if run.destroys else ("plan",))
    graph = graph.reloaded(planning)
    graph.refuse_unmatched()
    graph = environments(graph).graph if by_profile or graph.invocation.turn else graph
    return review_tree(graph, build_queue(graph, planning), directories, gates, progress)


def is_run(path: str) -> bool:
    return path != "-" and os.path.isdir(path)
