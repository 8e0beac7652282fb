"""The `tf` commands that read a plan, a state or a trace."""

from typing import NamedTuple

from tgdag.base.diagnostics import Finding, Progress
from tgdag.base.logfile import LogFile
from tgdag.resources.moves import Repair, find_moves
from tgdag.resources.providers import ProviderReport, follow_plugins
from tgdag.resources.push import PushVerdict, check_push
from tgdag.resources.staleness import SavedPlanSummary, Staleness, check_staleness, summarize
from tgdag.resources.state_diff import Difference, compare_states, state_findings
from tgdag.terraform.document import check_one_stdin
from tgdag.terraform.plan import read_plan
from tgdag.terraform.saved_plan import read_saved_plan
from tgdag.terraform.state import State, read_state, read_stored_state
from tgdag.terraform.trace import read_trace


class StateReport(NamedTuple):
    state: State
    newer: State | None
    differences: list[Difference]
    findings: list[Finding]


class SavedPlanReport(NamedTuple):
    plan: SavedPlanSummary
    staleness: Staleness | None


def moved(plan: str) -> Repair:
    return find_moves(read_plan(plan))


def state(file: str, newer: str | None) -> StateReport:
    check_one_stdin(file, newer)
    first = read_state(file)
    if newer is None:
        return StateReport(first, None, [], state_findings(first))
    second = read_state(newer)
    return StateReport(first, second, compare_states(first, second), state_findings(second))


def push_check(source: str, destination: str, force: bool) -> PushVerdict:
    check_one_stdin(source, destination)
    pushed, current = read_stored_state(source), read_stored_state(destination, may_be_absent=True)
    return check_push(pushed, current, force=force, piped=destination == "-")


def saved_plan(file: str, state: str | None) -> SavedPlanReport:
    plan = summarize(read_saved_plan(file))
    staleness = None if state is None else check_staleness(plan, read_stored_state(state))
    return SavedPlanReport(plan, staleness)


def providers(log: str, progress: Progress) -> ProviderReport:
    trace = LogFile(log, progress)
    return follow_plugins(read_trace(trace), trace.name)
