"""Judging captured runs against the graph."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from tgdag.base import dag
from tgdag.base.diagnostics import Finding, InputError, Location, Progress, counted
from tgdag.base.logfile import LogFile
from tgdag.base.textio import StrPath
from tgdag.config.command import Command
from tgdag.graph.unit_graph import UnitGraph
from tgdag.runlog import findings
from tgdag.runlog.again import Again
from tgdag.runlog.expected import Comparison
from tgdag.runlog.findings import Violation
from tgdag.runlog.outcome import Failure, Outcome, Status, outcome_of
from tgdag.runlog.recording import FlakyUnit, SlowUnit
from tgdag.runlog.replay import Replay, replay
from tgdag.runlog.runs import Run, read_runs
from tgdag.schedule import judging
from tgdag.schedule.judging import Judgement, Link, Peak

Verdict = Literal["ok", "violation", "inconclusive"]


@dataclass(frozen=True, slots=True)
class CheckedRun:
    run: Run
    verdict: Verdict
    """Only the order decides it. `ok` means that no violation is visible."""
    edges: Judgement
    violations: tuple[Violation, ...]
    parallelism: int | None
    """As given, or as a debug log states it."""
    peak: Peak | None
    """A lower bound; None if the file shows no overlap at all."""
    replay: Replay | None
    findings: tuple[Finding, ...]
    outcome: Outcome
    slow: tuple[SlowUnit, ...] = ()
    flaky: tuple[FlakyUnit, ...] = ()

    @property
    def failures(self) -> tuple[Failure, ...]:
        return self.outcome.failures

    def ends(self, link: Link) -> tuple[str, str]:
        """The (dependent, dependency) of one of `edges`."""
        return _ends(self.run, link)


@dataclass(frozen=True, slots=True)
class Check:
    runs: tuple[CheckedRun, ...]
    findings: tuple[Finding, ...]
    """Those of the graph, of the files and of every run."""
    again: Again = field(default_factory=Again)
    """What is left to run."""
    comparison: Comparison | None = None
    """With the prediction, if one was given."""
    recorded: tuple[str, ...] = ()
    """The files in which the runs are kept."""

    @property
    def status(self) -> Status:
        """The worst of the runs' outcomes. It has no bearing on the verdict."""
        seen = {run.outcome.status for run in self.runs}
        worst: tuple[Status, ...] = ("failed", "unfinished", "succeeded")
        return next((status for status in worst if status in seen), "unknown")

    @property
    def failures(self) -> list[Failure]:
        return [failure for run in self.runs for failure in run.failures]

    @property
    def verdict(self) -> Verdict:
        verdicts = {run.verdict for run in self.runs}
        if "violation" in verdicts:
            return "violation"
        return "inconclusive" if "inconclusive" in verdicts else "ok"

    @property
    def violations(self) -> list[Violation]:
        return [violation for run in self.runs for violation in run.violations]


def judge_logs(
    graph: UnitGraph,
    logs: StrPath | Iterable[StrPath],
    command: str | None,
    parallelism: int | None,
    one_run: bool,
    run: int | None,
    strict: bool,
    progress: Progress | None,
) -> Check:
    graph.order()
    named: Iterable[StrPath] = [logs] if isinstance(logs, str | os.PathLike) else logs
    files = [LogFile(path, progress) for path in dict.fromkeys(named)]
    if not files:
        raise InputError("there is no log to check")
    given = None if command is None else Command.parse(command)
    runs = read_runs(graph, files, given, one_run=one_run)
    if run is not None and not 1 <= run <= len(runs):
        raise InputError(f"there is no run {run}: the input holds {counted(len(runs), 'run')}")
    judge = _Judge(graph, parallelism, strict)
    checked = [judge.run(each) for each in (runs if run is None else [runs[run - 1]])]
    cut = [judge.weighed(_cut_short(file)) for file in files if file.cut_short]
    own = (finding for each in checked for finding in each.findings)
    return Check(tuple(checked), (*graph.findings, *cut, *own))


def _cut_short(file: LogFile) -> Finding:
    message = "the gzip data ends early; only what came before was judged"
    return Finding("truncated-file", "warning", message, Location(file.name))


def _ends(run: Run, link: Link) -> tuple[str, str]:
    return (link.blocker, link.waiter) if run.direction.reverse else (link.waiter, link.blocker)


class _Judge:
    def __init__(self, graph: UnitGraph, parallelism: int | None, strict: bool) -> None:
        self._selected = graph.units
        self._graph = graph.closed
        self._needs = {reverse: self._graph.needs(reverse) for reverse in (False, True)}
        self._parallelism = parallelism
        self._strict = strict

    def weighed(self, finding: Finding) -> Finding:
        raised = self._strict and finding.severity == "warning"
        return replace(finding, severity="error") if raised else finding

    def run(self, run: Run) -> CheckedRun:
        whole = self._needs[run.direction.reverse]
        external = {path for path in run.spans if path.startswith("../")}
        needs = dag.restrict(whole, self._selected.keys() | external)
        edges = judging.judge(needs, run.spans)
        if run.basis == "starts":
            edges = self._beyond_doubt(run, edges)
        parallelism = self._parallelism or run.parallelism
        peak = None if run.basis in ("starts", "nothing") else judging.peak(run.spans)
        checked = CheckedRun(
            run=run,
            verdict=_verdict(run, edges),
            edges=edges,
            violations=tuple(self._violation(run, link) for link in edges.violated),
            parallelism=parallelism,
            peak=peak,
            replay=replay(run, whole, parallelism, len(peak.nodes)) if peak and run.timed else None,
            findings=(),
            outcome=outcome_of(run, whole),
        )
        return replace(checked, findings=tuple(map(self.weighed, self._findings(checked, needs))))

    def _beyond_doubt(self, run: Run, edges: Judgement) -> Judgement:
        """A unit that was silent in its own turn is first mentioned when its outputs are fetched.

        A dependent that fetches nothing from it may well have started by then.
        """

        def fetches(dependent: str, dependency: str) -> bool:
            return not self._graph.edge(dependent, dependency).order_only

        unsure = {link.blocker for link in edges.violated if not run.units[link.blocker].sure_start}
        fetched = {
            path for path in unsure if any(fetches(by, path) for by in self._needs[True][path])
        }
        doubtful = {
            link for link in edges.violated if link.blocker in fetched and not fetches(*link)
        }
        sure = tuple(link for link in edges.violated if link not in doubtful)
        return Judgement(edges.respected, sure, (*edges.unchecked, *sorted(doubtful)))

    def _violation(self, run: Run, link: Link) -> Violation:
        waiter, blocker = run.units[link.waiter], run.units[link.blocker]
        assert waiter.first and blocker.last
        proof, result = blocker.last, blocker.outcome
        # `Apply complete!` says more than the last of the outputs that follow it.
        if result and run.basis == "output" and waiter.first.time < result.time <= proof.time:
            proof = result
        dependent, dependency = _ends(run, link)
        place = self._graph.edge(dependent, dependency).location
        return Violation(dependent, dependency, place, *link, waiter.first, proof)

    def _findings(self, checked: CheckedRun, needs: dag.Needs) -> Iterator[Finding]:
        run, peak, violated = checked.run, checked.peak, bool(checked.violations)
        for violation in checked.violations:
            yield findings.order_violation(run, violation)
        if checked.verdict == "inconclusive":
            yield findings.inconclusive(run)
        if peak and checked.parallelism and len(peak.nodes) > checked.parallelism:
            yield findings.too_many_at_once(run, peak, checked.parallelism)
        passes_reversed = violated and not judging.judge(dag.reverse(needs), run.spans).violated
        yield from findings.about_direction(run, violated=violated, passes_reversed=passes_reversed)
        yield from findings.about_units(run)
        yield from findings.after_failures(run, checked.edges)
        yield from findings.mocks_in_apply(run)
        yield from findings.across_gaps(run, self._needs[run.direction.reverse])


def _verdict(run: Run, edges: Judgement) -> Verdict:
    if edges.violated:
        return "violation"
    return "ok" if edges.respected or (run.spans and not edges.unchecked) else "inconclusive"
