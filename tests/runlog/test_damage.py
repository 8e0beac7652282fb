"""Properties of every real log: cut short, wrapped, coloured or masked. `TGDAG_EVERY_LINE=1` cuts
at every line, and not at a seeded few."""

import os
import random
import re

import pytest

import tgdag as api
from tests.runlog.logs import COLOUR, RUNS, TREES, case, recorded
from tests.runlog.test_recorded import NAMES, ORIGINALS, checked
from tgdag.base.diagnostics import exit_code
from tgdag.render.check import remarks


def answer(result):
    (run,) = result.runs
    units = {path: unit.result for path, unit in run.run.units.items()}
    broken = [(each.dependent, each.dependency) for each in run.violations]
    return result.verdict, result.status, units, broken, run.failures, result.again.units


def last_line(unit):
    """Of its work. A hook that follows its command belongs to it, unless a fetch runs it."""
    end = unit.outcome.line if unit.outcome else 0
    hooks = (x[0] for x in unit.trail.named("hook").values())
    return max([end, *(x.line for x in hooks if unit.last and 0 <= x.time - unit.last.time < 0.1)])


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_log_that_is_cut_never_succeeds_early_nor_leaves_a_unit_out(name, tmp_path):
    lines, log = recorded(name).split("\n"), tmp_path / "run.log"
    (whole,) = checked(name, RUNS / name / "run.log").runs
    summary = next((n for n, text in enumerate(lines, 1) if "Run Summary" in text), 0)
    ends = {x: last_line(unit) for x, unit in whole.run.units.items() if unit.result != "excluded"}
    cuts = range(1, len(lines))
    if not os.environ.get("TGDAG_EVERY_LINE"):
        cuts = random.Random(name).sample(cuts, min(len(cuts), 8))
    for cut in cuts:
        log.write_text("\n".join(lines[:cut]), encoding="utf-8")
        result = checked(name, log)
        left = {path for path, end in ends.items() if cut < end} | {*whole.outcome.left}
        assert result.status != "succeeded" or not (left or cut < summary), cut
        if result.runs[0].run.units.keys() >= ends.keys():  # else it ends inside the header
            undecided = exit_code(x for x in remarks(result, "filters") if x.exit == 3)
            assert left <= set(result.again.units) or undecided, cut


def reset_as_from_1_0_7(text):
    return text.replace("\x1b[0m", "\x1b[m")


def coloured(text):
    return re.sub(r"(?m)^(\d\d:\S+) (\w+)", "\x1b[90m\\1\x1b[m \x1b[32m\\2\x1b[m", text)


HARMLESS = {
    "a time": lambda n, text: f"10:{n // 60 % 60:02}:{n % 60:02} {text}",
    "seconds": lambda n, text: f"[{n / 7:5.1f}s] {text}".rstrip(" " * (not text)),
    "a task runner": lambda n, text: f"infra:apply: {text}",
    "new colours": lambda n, text: coloured(reset_as_from_1_0_7(text)),
    "gh run view": lambda n, text: (
        "job\tstep\t2026-12-25T01:00:00.1234567Z "
        + coloured(reset_as_from_1_0_7(text)).replace("\x1b", "^[")
    ),
    "a paste": lambda n, text: coloured(reset_as_from_1_0_7(text)).replace("\x1b", ""),
}


@pytest.mark.parametrize("name", [name for name in ORIGINALS if "custom" not in name])
def test_prefixes_and_colours_change_no_answer(name, tmp_path):
    lines, log = recorded(name).split("\n"), tmp_path / "run.log"
    expected = answer(checked(name, RUNS / name / "run.log"))
    for damage, change in HARMLESS.items():
        log.write_text("\n".join(map(change, range(len(lines)), lines)), encoding="utf-8")
        assert (damage, answer(checked(name, log))) == (damage, expected)


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_mask_changes_no_answer_or_gives_exit_3(name, tmp_path):
    text, log = COLOUR.sub("", recorded(name)), tmp_path / "run.log"
    whole = checked(name, RUNS / name / "run.log")
    words = sorted({x for path in whole.runs[0].run.units for x in re.findall(r"\w\w+", path)})
    if not os.environ.get("TGDAG_EVERY_LINE"):
        words = random.Random(name).sample(words, min(len(words), 2))
    for word, mask in zip(words, ["***", "[MASKED]"] * len(words), strict=False):
        log.write_text(re.sub(rf"\b{word}\b", mask, text), encoding="utf-8")
        result = checked(name, log)
        undecided = any(each.exit == 3 for each in result.findings)
        assert undecided or answer(result)[:4] == answer(whole)[:4], word


@pytest.mark.parametrize("name", [x for x in NAMES if "report" not in case(x)["file"]])
def test_check_watch_and_logs_agree_on_every_unit(tgdag, name):
    log, top = RUNS / name / case(name)["file"], TREES / case(name)["tree"]
    top /= "dev" if "subdir" in name else ""
    runs = api.check(api.load(top), log).runs
    results = {(n, x): y.result for n, z in enumerate(runs, 1) for x, y in z.run.units.items()}
    chapters = tgdag("logs", log, "--format=json").json["units"]
    for chapter in (each for each in chapters if each["result"]):
        same = [
            y
            for (n, x), y in results.items()
            if n == chapter["run"] and f"/{chapter['path']}".endswith(f"/{x}")
        ]
        assert chapter["result"] in same
    shown = tgdag("watch", log, "--working-dir", top, "--no-record", "--replay=1e9").stdout
    for word, path in re.findall(r"(?m)^(done|failed) +(.+?)  \d", shown):
        assert {"done": "succeeded", "failed": "failed"}[word] in [
            "succeeded" if y == "ran" else y for (_, x), y in results.items() if x == path
        ]
