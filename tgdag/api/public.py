"""The names of the `tgdag` package."""

# ruff: noqa: I001
from tgdag.api.changes import affected as affected
from tgdag.runlog.duration_files import read_durations as read_durations
from tgdag.workspace.fetching import Fetch as Fetch
from tgdag.workspace.fetching import FetchedSource as FetchedSource
from tgdag.api.fetching import fetch as fetch
from tgdag.api.linting import lint as lint
from tgdag.api.loading import load as load
from tgdag.api.pipelines import Pipeline as Pipeline, pipeline as pipeline
from tgdag.api.plans import review_plans as review_plans
from tgdag.api.reviewing import review as review
from tgdag.api.checking import check as check
from tgdag.api.runs import simulate as simulate
from tgdag.api.runs import tune as tune
from tgdag.base.diagnostics import CycleError as CycleError, Finding as Finding
from tgdag.base.diagnostics import InputError as InputError, Location as Location
from tgdag.base.diagnostics import TgdagError as TgdagError
from tgdag.changes.affected import Affected as Affected
from tgdag.changes.differences import Change as Change
from tgdag.changes.reasons import Reason as Reason
from tgdag.changes.states import StateMove as StateMove
from tgdag.config.model import Edge as Edge
from tgdag.hcl.values import Unknown as Unknown
from tgdag.linting.report import LintReport as LintReport
from tgdag.pipelines.jobs import Job as Job
from tgdag.pipelines.work import IncompleteError as IncompleteError
from tgdag.plan_review.review import PlanReview as PlanReview
from tgdag.plan_review.summary import UnitPlan as UnitPlan
from tgdag.reviewing.losses import Loss as Loss
from tgdag.reviewing.verdict import Review as Review, ReviewedUnit as ReviewedUnit
from tgdag.runlog.check import Check as Check
from tgdag.runlog.order import CheckedRun as CheckedRun
from tgdag.runlog.again import Again as Again
from tgdag.runlog.expected import Comparison as Comparison
from tgdag.runlog.outcome import Failure as Failure, Outcome as Outcome
from tgdag.runlog.findings import Violation as Violation
from tgdag.runs.durations import Durations as Durations
from tgdag.runs.run_queue import RefusalError as RefusalError
from tgdag.runs.simulation import Simulation as Simulation
from tgdag.runs.tuning import Tuning as Tuning
from tgdag.schedule.timeline import Schedule as Schedule, Turn as Turn
from tgdag.units.unit import Unit as Unit


from tgdag.workspace import loading as _loading

UnitGraph = _loading.LoadedGraph
