"""`check` beside the truth about real runs.

    python -m tests.differential.verdicts 0 600 --keep .tools/timed

makes the runs of the seeds 0 to 599, or takes them from that folder, and prints a table. The truth
is in `calls.tsv`: when each call of the tool or of a hook began and ended, and in whose turn.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import tgdag
from tests.differential import binaries, timed_runs
from tgdag.base.logfile import strip_escapes

RELEASES = ("1.0.6", "1.0.6", "0.85.1", "0.79.3", "0.67.16")
FAULTS = ("false violation", "wrong outcome", "missed")
WITH_ERRORS = ("pretty", "json", "key-value", "custom", "debug")
NAMING = (*WITH_ERRORS, "stdout", "report.json", "report.csv")
"""The formats in which the tool's lines, or the rows, name their units."""
_SLACK = 0.005


class Call(NamedTuple):
    unit: str
    own: bool
    name: str
    began: float
    ended: float
    failed: bool


def made(seed, top):
    folder = top / str(seed)
    if not (folder / "scenario.json").exists():
        plan = timed_runs.scenario(seed, RELEASES)
        timed_runs.make_run(plan, binaries.program(plan["release"]), folder, top / "tapes")
    return folder


class Truth:
    def __init__(self, folder):
        self.plan = plan = json.loads((folder / "scenario.json").read_text())
        rows = (row.split("\t") for row in (folder / "calls.tsv").read_text().splitlines())
        self.calls = [
            Call(u, w == "own", n, float(b), float(e), c != "0") for u, w, n, b, e, c in rows
        ]
        self.log = strip_escapes((folder / "run.log").read_text())
        self.own = {u: own for u in plan["units"] if (own := self._calls(u, own=True))}
        old = plan["release"] < "1"
        self.reverse = plan["command"] == "destroy" or (
            plan["command"] == "plan -destroy" and not old
        )

    def _calls(self, unit, *, own):
        return [call for call in self.calls if call.unit == unit and call.own == own]

    def overlaps(self):
        """The (waiter, blocker) pairs whose calls were out of order."""
        pairs = (edge[::-1] if self.reverse else edge for edge in self.plan["removed"])
        return [
            (waiter, blocker)
            for waiter, blocker in pairs
            if {waiter, blocker} <= self.own.keys()
            and self.own[waiter][0].began < self.own[blocker][-1].ended
        ]

    def left_lines(self, waiter, blocker):
        """Whether a line of the waiter's turn comes before one of the blocker's."""
        if self.plan["format"].startswith("report"):  # it has no true end for a failed unit
            began, ended = self.own[waiter][0].began, self.own[blocker][-1].ended
            apart = self.plan["format"] == "report.json" or int(began) < int(ended)
            return apart and self.outcome(blocker) == "succeeded"
        early, late = self._lines(waiter), self._lines(blocker)
        return bool(early and late) and early[0] < late[-1]

    def _lines(self, unit):
        """The numbers of the lines with its prefix, less those that may be from a fetch."""
        prefix = re.compile(
            rf"""(?:\[|prefix=|"prefix":"|"working-dir":")(?:[^"\] ]*/live/)?{unit}[\]" ]"""
        )
        fetches = self._calls(unit, own=False)
        found = []
        for number, line in enumerate(self.log.splitlines()):
            if prefix.search(line) and not re.search(r"finished with an error|DEBUG", line):
                start, end = self._time_of(line)
                turn = (
                    self.own[unit][0].began - _SLACK < end
                    and start < self.own[unit][-1].ended + _SLACK
                )
                if turn and not any(x.began - 0.1 < end and start < x.ended + 0.1 for x in fetches):
                    found.append(number)
        return found

    def _time_of(self, line):
        clock = re.search(r"(\d\d):(\d\d):(\d\d)(\.\d{3})?", line)
        if clock is None:
            return float("-inf"), float("inf")
        hour, minute, second = map(int, clock.groups()[:3])
        day = datetime.fromtimestamp(self.calls[0].began)
        time = day.replace(hour=hour, minute=minute, second=second, microsecond=0).timestamp()
        return time + float(clock[4] or 0), time + float(clock[4] or 1)

    def outcome(self, unit):
        """`succeeded`, `failed`, or `no call` for a unit that did not get as far as one."""
        if unit not in self.own:
            return "no call"
        last = {call.name: call for call in self.own[unit]}
        if "main" in last:
            last.pop("init", None)  # the retry found that a fetch had done it
        done = "main" in last and not any(call.failed for call in last.values())
        return "succeeded" if done else "failed"

    def may_be(self, unit):
        """The results that are not wrong. `ran` and `not seen` claim no outcome."""
        if (outcome := self.outcome(unit)) != "no call":
            return {outcome, "ran", "not seen"}
        if unit in self.plan["excluded"]:
            return {"excluded", "not seen"}
        if self.plan["ignore_order"]:  # a failure still stops the dependents that have not begun
            return {"early exit", "failed", "not seen"}
        edges = [[u, x] for u, each in self.plan["units"].items() for x in each["needs"]]
        kept = [
            e for e in edges if e not in self.plan["removed"] and e[0] not in self.plan["excluded"]
        ]
        waits = [b for a, b in (e[::-1] if self.reverse else e for e in kept) if a == unit]
        stopped = any(
            self.outcome(x) != "succeeded" and x not in self.plan["excluded"] for x in waits
        )
        if stopped and not self.plan["ignore_errors"]:
            return {"early exit", "not seen"}
        # A report gives the failed dependency as the cause, though the unit was let start.
        reported = stopped and self.plan["format"].startswith("report")
        return {"failed", "not seen", *(["early exit"] if reported else [])}


def wrong_about_run(truth, check):
    """Its outcome, what is offered to run again, and whether each failure has its error."""
    plan, format = truth.plan, truth.plan["format"]
    queued = set(plan["units"]) - set(plan["excluded"])
    bad = {unit for unit in queued if truth.outcome(unit) != "succeeded"}
    if check.status not in ("unknown", "failed" if bad else "succeeded"):
        return None if bad and format == "stdout" and check.status != "succeeded" else check.status
    doubted = any(each.rule == "outcome-unknown" for each in check.again.findings)
    if bad - set(check.again.units) and not (doubted or format == "stdout"):
        return f"{min(bad - set(check.again.units))} is not to run again"
    if check.again.units and not bad and format != "stderr":  # that may have been cut short
        return f"{check.again.units[0]} is to run again"
    unexplained = [each.path for each in check.failures if not each.error]
    return f"{unexplained[0]} has no error" if unexplained and format in WITH_ERRORS else None


def judged(folder):
    """The kind of run, what `check` made of it, and for a fault the detail.

    A report is judged alone, and the outcomes also beside its log, which is how `watch` has it.
    """
    truth = Truth(folder)
    plan, format = truth.plan, truth.plan["format"]
    graph = tgdag.load(folder / "live", terragrunt_version=plan["release"])
    log = folder / (format if format.startswith("report") else "run.log")
    check = tgdag.check(graph, log)
    overlaps = truth.overlaps()
    kind = "broken" if overlaps else "edge removed, no overlap" if plan["removed"] else "valid"
    if kind == "valid" and check.verdict == "violation":
        return kind, "false violation", f"{check.violations[0].waiter} is said to be early"
    joined = [tgdag.check(graph, [folder / "run.log", log])] if log.name != "run.log" else []
    for unit, seen in (x for each in (check, *joined) for x in each.runs[-1].run.units.items()):
        hidden = format == "stdout" and truth.outcome(unit) == "failed"  # errors go to stderr
        if unit in plan["units"] and seen.result not in truth.may_be(unit) and not hidden:
            return kind, "wrong outcome", f"{unit}: {seen.result}, not {truth.outcome(unit)}"
    if wrong := wrong_about_run(truth, check):
        return kind, "wrong outcome", wrong
    if kind == "valid" and format in NAMING and log.stat().st_size:  # 0.67 writes only to stderr
        kind = "valid, and its lines name their units"
    if kind != "broken" or check.verdict != "ok":
        return kind, check.verdict, ""
    if not all(each.run.has_spans for each in check.runs):
        return kind, "ok, says that overlap could not be seen", ""
    if seen := [pair for pair in overlaps if truth.left_lines(*pair)]:
        return kind, "missed", "{} did not wait for {}".format(*seen[0])
    return kind, "ok, the overlap left no line", ""


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("first", type=int)
    parser.add_argument("end", type=int)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(3) as pool:
        top = (arguments.keep or Path(scratch)).resolve()
        for folder in pool.map(lambda seed: made(seed, top), range(arguments.first, arguments.end)):
            kind, result, why = judged(folder)
            counts[kind, result] += 1
            if result in FAULTS:
                plan = json.loads((folder / "scenario.json").read_text())
                about = ", ".join(str(plan[key]) for key in ("release", "command", "format"))
                print(f"seed {folder.name} ({about}): {result}: {why}", flush=True)
    for (kind, result), count in sorted(counts.items()):
        print(f"{count:5}  {kind}: {result}")
    return 1 if any(result in FAULTS for _, result in counts) else 0


if __name__ == "__main__":
    sys.exit(main())
