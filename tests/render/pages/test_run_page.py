import json
import re

import pytest

from tests.runlog.logs import failed_run, header, line, log_of
from tests.support import SAMPLE, units

pytestmark = pytest.mark.tools("chromium")

HOSTILE = "</script><img src=x onerror=alert(1)>"
NEEDS = {"vpc": [], "cache": ["vpc"], "db": ["vpc"], "queue": ["vpc"], "app": ["cache", "db"]}
SECONDS = {"vpc": 10, "cache": 5, "db": 70, "queue": 9, "app": 20}


@pytest.fixture
def simulated(tree, open_page):
    tree({**units(NEEDS), "times.json": json.dumps(SECONDS)})
    flags = ("--durations", "times.json", "--parallelism", "2")
    return lambda *more, **options: open_page("simulate", *flags, *more, "--html", **options)


def names(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(each => each.dataset.unit)")


def bar(page, unit):
    return page.locator(f'.gantt .unit[data-unit="{unit}"] .bar')


def test_bars_are_to_scale_with_the_critical_path_marked(simulated):
    page = simulated()
    assert names(page, ".gantt .critical") == ["vpc", "db", "app"]
    cache, queue = (bar(page, unit).bounding_box() for unit in ("cache", "queue"))
    assert queue["width"] / cache["width"] == pytest.approx(9 / 5, rel=0.01)
    assert queue["x"] == pytest.approx(cache["x"] + cache["width"], abs=0.5)
    assert "Total time\n1m40s" in page.locator(".figures").inner_text()


def test_a_click_on_a_bar_shows_what_it_waited_for(simulated):
    page = simulated()
    bar(page, "app").click()
    assert "It waited for db, which ended at 1m20s." in page.inner_text("#details")
    assert page.locator("#details li").all_inner_texts() == [
        "db ended at 1m20s",
        "cache ended at 15s",
    ]
    assert page.locator(".connector").count() == 2
    bar(page, "queue").click()
    assert "Ready at 10s, it waited 5s for the slot of cache." in page.inner_text("#details")
    assert page.url.endswith("#unit=queue")
    page.reload()
    assert names(page, ".gantt .selected") == ["queue"]


def test_the_table_sorts_by_value_and_turns_round(simulated):
    page = simulated()
    page.get_by_role("button", name="Duration").click()
    assert names(page, "tbody tr") == ["db", "app", "vpc", "queue", "cache"]
    page.get_by_role("button", name="Duration").click()
    assert names(page, "tbody tr") == ["cache", "queue", "vpc", "app", "db"]
    page.get_by_role("button", name="Unit", exact=True).press("Enter")
    assert names(page, "tbody tr") == sorted(NEEDS)


def test_search_and_keys(simulated):
    page = simulated()
    page.keyboard.press("j")
    page.keyboard.press("j")
    assert names(page, "tr.selected") == ["cache"]
    page.keyboard.press("/")
    page.keyboard.type("que")
    assert names(page, "tbody tr:visible") == ["queue"]
    page.keyboard.press("Enter")
    assert page.inner_text("#details h2") == "queue"
    page.keyboard.press("Escape")
    assert len(names(page, "tbody tr:visible")) == 5
    assert page.locator("#details").is_hidden()


def test_a_unit_that_exits_early_has_a_row_but_no_bar(simulated):
    page = simulated("--fail", "db", fragment="#unit=app")
    assert names(page, ".gantt .failed") == ["db"]
    assert "app" not in names(page, ".gantt .unit")
    assert "db fails" in page.inner_text("#details")
    page.get_by_role("button", name="Start").click()
    assert names(page, "tbody tr")[-1] == "app"


def test_tune_shows_the_total_at_each_parallelism(tree, open_page):
    tree({**units(NEEDS), "times.json": json.dumps(SECONDS)})
    page = open_page("tune", "times.json", "--html")
    assert page.locator(".point title").all_text_contents() == [
        "1m54s at parallelism 1",
        "1m40s at parallelism 2",
        "1m40s at parallelism 3",
    ]
    assert "parallelism 2: 1m40s, within 5% of the best" in page.text_content("article")


def test_a_long_run_gets_an_overview_whose_bars_select_too(tree, open_page, expect):
    tree(units({f"u{number:02}": [] for number in range(60)}))
    page = open_page("simulate", "--parallelism", "4", "--html")
    page.click('.overview [data-unit="u59"]')
    expect(bar(page, "u59")).to_be_in_viewport()


def test_a_name_stays_text(tree, open_page):
    tree(units({HOSTILE: [], "app": [HOSTILE]}))
    page = open_page("simulate", "--html")
    bar(page, "app").click()
    page.click("#details li button")
    assert page.text_content("#details h2") == HOSTILE
    assert page.locator("img").count() == 0


def test_a_run_of_no_units_opens(open_page):
    page = open_page("simulate", "--working-dir", SAMPLE, "--filter", "nothing", "--html")
    page.keyboard.press("j")
    assert page.inner_text(".figures") == "Units\n0"


def check_sample(open_page, *names, **options):
    logs = [SAMPLE / "captures" / name for name in names]
    return open_page("check", "--working-dir", SAMPLE, *logs, "--html", **options)


def test_check_sets_each_observed_bar_against_its_replay(open_page):
    page = check_sample(open_page, "apply.log")
    assert "Verdict\nok" in page.inner_text(".figures")
    assert len(names(page, ".gantt .unit")) == page.locator(".gantt .predicted").count() == 12
    assert page.locator(".gantt .violation").count() == 0


def test_a_violation_joins_its_two_bars_and_shows_its_log_lines(open_page):
    page = check_sample(open_page, "broken-order.log", code=1)
    ends = page.locator('.gantt .violation[data-unit="dev/db"] circle').all()
    late, early = (end.evaluate("end => end.cx.baseVal.value") for end in ends)
    vpc, db = (
        bar(page, unit).evaluate("bar => [bar.x.baseVal.value, bar.width.baseVal.value]")
        for unit in ("dev/vpc", "dev/db")
    )
    assert (late, early) == pytest.approx((sum(vpc), db[0]), abs=0.2)
    ends[1].click()
    assert "dev/db started before dev/vpc ended" in page.inner_text("#details")
    log = (SAMPLE / "captures" / "broken-order.log").read_text("utf-8").split("\n")
    cited = re.findall(r"broken-order\.log:(\d+): (\S+)", page.inner_text("#details"))
    assert len(cited) == 2
    assert all(time in log[int(line) - 1] for line, time in cited)


def test_each_run_has_its_own_section_and_selection(open_page):
    page = check_sample(open_page, "apply.log", "destroy.log")
    bar(page, "prod/vpc").nth(1).click()
    assert page.url.endswith("#unit=prod/vpc&run=2")
    assert "Runs after 2 units" in page.inner_text("#details")
    assert names(page, ".gantt .selected") == ["prod/vpc"]


def test_a_log_that_shows_nothing_still_gets_a_page(tree, open_page):
    tree({**units(NEEDS), "run.log": "nothing to see\n"})
    page = open_page("check", "run.log", "--html", code=3)
    assert "Verdict\ninconclusive" in page.inner_text(".figures")
    assert "no edge could be checked" in page.inner_text("#findings")


def test_the_page_opens_on_the_run_that_broke_and_says_what_the_terminal_says(
    tree, open_page, expect
):
    good = header(*NEEDS) + log_of({unit: (at, at + 1) for at, unit in enumerate(NEEDS)})
    bad = header(*NEEDS) + log_of({"vpc": (0, 1), "cache": (1, 2)})
    bad += line(2, "queue", "a.b: Creating...") + line(2, "db", "a.b: Creating...")
    tree(
        {**units(NEEDS), "1.log": good, "2.log": bad + line(3, "db", f"Error: {HOSTILE}", "STDERR")}
    )
    page = open_page("check", "1.log", "2.log", "--html")
    second = page.locator(".account").nth(1)
    for text in (
        "Order: ok.",
        "Failed: db",
        HOSTILE,
        "Blocked: app",
        "Unfinished: queue",
        "app -> db",
    ):
        expect(second.get_by_text(text).first).to_be_in_viewport()
    second.get_by_role("button", name="db").click()
    assert HOSTILE in page.inner_text("#details")
    page.click('#overview [data-run="1"]')
    expect(page.locator(".account").first).to_be_in_viewport()


def test_a_link_leads_to_a_unit_of_the_second_run(tree, open_page, expect):
    log = failed_run(NEEDS, {"vpc": (0, 1)}, {"db": "no"})
    tree({**units(NEEDS), "1.log": log, "2.log": log})
    page = open_page("check", "1.log", "2.log", "--html", fragment="#unit=db&run=2")
    expect(bar(page, "db").nth(1)).to_be_in_viewport()
    page.evaluate("location.hash = '#unit=app&run=2'")
    expect(page.locator('tr[data-unit="app"]').nth(1)).to_be_in_viewport()
    assert "Blocked by db." in page.inner_text("#details")
