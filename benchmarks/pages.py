"""Times the pages, from writing to using them: python -m benchmarks.pages

The best of three. "Open" runs from asking for the file to the first frame with the picture in it.
"Select" is a search for the last unit, Enter, and the next frame. Needs chromium on PATH.
"""

from __future__ import annotations

import shutil
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.schedule import ROUNDS, timed, write_input

NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def in_browser(browser: Browser, file: Path, unit: str) -> tuple[float, float]:
    """The seconds to open the page, and then to select `unit` in it."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(120_000)
    began = time.perf_counter()
    page.goto(file.as_uri())
    page.evaluate(NEXT_FRAME)
    opened = time.perf_counter()
    page.fill("#search", unit)
    page.press("#search", "Enter")
    page.evaluate(NEXT_FRAME)
    selected = time.perf_counter()
    if page.text_content("#details h2") != unit:
        raise SystemExit(f"{file.name} did not select {unit}")
    page.close()
    return opened - began, selected - opened


def best(rounds: Iterable[tuple[float, float]]) -> list[float]:
    return list(map(min, zip(*rounds, strict=True)))


def measure(browser: Browser, folder: Path, units: int) -> None:
    top, file = folder / str(units), folder / "page.html"
    tree, durations = write_input(top, units)
    last = max(top.rglob("terragrunt.hcl")).parent.relative_to(top).as_posix()
    commands = {
        "graph": ["graph", tree, f"--output={file}"],
        "run report": ["simulate", tree, durations, "--parallelism=16", f"--html={file}"],
    }
    for name, arguments in commands.items():
        wall, cpu = best(timed(arguments) for _ in range(ROUNDS))
        opening, selecting = best(in_browser(browser, file, last) for _ in range(ROUNDS))
        print(
            f"{name:10} {units:6,} units: write {wall:5.2f} s ({cpu:5.2f} s CPU), "
            f"{file.stat().st_size / 1e6:5.2f} MB, "
            f"open {opening:5.2f} s, select {selecting:5.2f} s",
            flush=True,
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for units in (1_000, 10_000):
            measure(browser, Path(folder), units)


if __name__ == "__main__":
    main()
