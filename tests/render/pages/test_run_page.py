import json
import re

import pytest

from tests.plan_files import plan, resource
from tests.runlog.logs import SUMMARY, error_of, failed_run, header, line, log_of
from tests.support import SAMPLE, units, write_files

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
    total = "Total time: 1m40s (1m22s to 2m03s) for apply of 5 units at parallelism 2"
    assert total in page.inner_text(".answer")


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
    assert "recommended: parallelism 2, 1m40s" in page.text_content("article")


def lines_missing(page, terminal, start):
    """Those of the terminal, from the one that begins with `start`, that the page does not have."""
    shown = "".join(page.inner_text("article").split())
    rows = terminal[terminal.index(f"\n{start}") :].splitlines()
    return [row for row in rows if "".join(row.split()) not in shown]


def test_the_simulate_page_has_every_line_of_the_terminals_summary(tree, open_page, tgdag):
    reader = (
        'dependency "vpc" {{\n config_path = "../vpc"\n {}\n}}\ninputs = dependency.vpc.outputs'
    )
    tree({**units({**NEEDS, "old": []}), "times.json": json.dumps(SECONDS)})
    tree(
        {
            "cache/terragrunt.hcl": reader.format("mock_outputs = { id = 1 }"),
            "db/terragrunt.hcl": reader.format(""),
            "old/terragrunt.hcl": 'exclude {\n if = true\n actions = ["all"]\n}',
        }
    )
    call = ("simulate", "--durations", "times.json", "--as", "plan", "--fresh", "--runs", "9")
    terminal = tgdag(*call)
    for part in ("1 failed, 1 early exit", "over 9 runs", "Mock outputs: 1 unit", "Excluded: 1"):
        assert part in terminal.stdout
    page = open_page(*call, "--html", code=terminal.code)
    assert lines_missing(page, terminal.stdout, "Early exit") == []
    assert "Failed: 1 unit\n\ndbno-outputs" in page.inner_text(".lists")


def test_the_tune_page_has_the_terminals_advice_and_lights_only_what_saves_time(
    tree, open_page, tgdag
):
    """With two slots, `slow` is the critical path but not the last to end."""
    seconds = {"slow": 30, "a": 20, "b": 20, "c": 1}
    tree({**units({"slow": [], "a": [], "b": [], "c": ["a"]}), "times.json": json.dumps(seconds)})
    call = ("tune", "times.json", "--parallelism", "2")
    savers = [each["path"] for each in tgdag(*call, "--format", "json").json["savings"]["units"]]
    terminal = re.sub(r"(?s)Slack.*?\n\n", "", tgdag(*call).stdout)
    page = open_page(*call, "--html")
    assert lines_missing(page, terminal, "Recommended") == []
    assert "Critical path: 30s" in terminal
    assert sorted(names(page, ".gantt .critical")) == sorted(savers) != ["slow"]
    page.locator(".lists").get_by_role("button", name=savers[0], exact=True).last.click()
    assert "Saves" in page.inner_text("#details")


def test_page_down_scrolls_a_fresh_report_and_after_a_click_in_its_header(simulated):
    page = simulated()
    page.set_viewport_size({"width": 1400, "height": 400})
    scrolled = "least => document.querySelector('article').scrollTop > least"
    page.keyboard.press("PageDown")
    page.wait_for_function(scrolled, arg=250)
    page.click("#theme")
    page.keyboard.press("PageDown")
    page.wait_for_function(scrolled, arg=500)


def test_a_search_and_a_link_that_find_nothing_say_so(simulated, expect):
    page = simulated(fragment="#unit=<b>gone")
    assert (
        page.inner_text("#notice") == "The link names the unit <b>gone, which is not in this page."
    )
    page.evaluate("location.hash = '#unit=db&run=2'")
    expect(page.locator("#notice")).to_contain_text("names run 2,")
    page.fill("#search", "gone")
    assert page.inner_text("#found") == "No unit matches"
    page.fill("#search", "c")
    assert page.inner_text("#found") == "2 units found"
    page.press("#search", "Enter")
    assert page.locator("#notice").is_hidden()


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
    assert page.inner_text(".answer") == "No unit would run."


def check_sample(open_page, *names, **options):
    logs = [SAMPLE / "captures" / name for name in names]
    return open_page("check", "--working-dir", SAMPLE, *logs, "--html", **options)


def test_check_sets_each_observed_bar_against_its_replay(open_page):
    page = check_sample(open_page, "apply.log")
    assert page.inner_text(".headline").startswith("Run succeeded: 12 units in 24.6s;")
    assert "Peak concurrency\n3 replay 3" in page.inner_text(".figures")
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
    assert "Order: inconclusive." in page.inner_text(".headline")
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


def test_a_link_or_a_search_that_names_no_run_finds_the_one_with_the_unit(open_page, expect):
    page = check_sample(
        open_page, "broken-order.log", "apply.log", code=1, fragment="#unit=prod/db"
    )
    expect(page.locator(".run:nth-child(2) .gantt .selected")).to_be_in_viewport()
    page.click('#overview [data-run="1"]')
    page.fill("#search", "cdn")
    page.press("#search", "Enter")
    expect(bar(page, "prod/cdn")).to_be_in_viewport()


def test_an_error_that_is_no_violation_is_on_the_first_screen(open_page, expect):
    log = SAMPLE / "captures" / "apply.log"
    page = open_page("check", log, "--working-dir", SAMPLE, "--parallelism", "2", "--html", code=1)
    expect(page.locator("#alerts .error")).to_be_in_viewport()
    page.click("#alerts button")
    expect(page.get_by_text("[parallelism-exceeded]")).to_be_in_viewport()


STEPS = [f"step {number}" for number in range(150)]


def broken_log():
    """`db` fails four times over, and `cache` in a hook that takes three seconds."""
    log = (
        header(*NEEDS) + log_of({"vpc": (1, 3)}) + line(4, "cache", "Executing hook: lint", "INFO")
    )
    log += line(4, "db", "a.b: Creating...") + line(4.5, "db", "a.b: Creation complete after 0s")
    log += line(5, "db", f'a.c["{HOSTILE}"]: Creating...') + log_of({"queue": (4, 5)})
    for number in range(4):
        log += error_of(6, "db", f"Error: number {number}", *STEPS, "the cause")
    hook = 'Hook "lint" (command: ./lint.sh) exited with non-zero exit code 3'
    return log + line(7, "cache", hook, "ERROR") + SUMMARY


@pytest.fixture(scope="module")
def broken_tree(tmp_path_factory):
    retry = log_of({"cache": (100, 105), "db": (100, 130), "app": (130, 150)})
    logs = {"1.log": broken_log(), "2.log": header("cache", "db", "app", at=100) + retry + SUMMARY}
    root = tmp_path_factory.mktemp("broken")
    write_files(root, {**units(NEEDS), **logs})
    return root


@pytest.fixture(scope="module")
def broken_page(open_shared_page, broken_tree):
    return open_shared_page("check", "--working-dir", broken_tree, broken_tree / "1.log", "--html")


@pytest.fixture
def broken(broken_page, afresh):
    return afresh(broken_page)


def test_a_failed_run_has_no_curve_of_only_the_units_that_ran(broken):
    assert broken.locator(".curve").count() == 0
    assert "there is no time for 3 of 5 units, which did not finish" in broken.inner_text("article")


def test_the_critical_path_says_that_it_is_replayed_and_gives_the_observed_times(broken):
    passage = broken.locator(".lists .passage")
    assert "Critical path in the replay among the 3 units that ran: 6s" in passage.inner_text()
    rows = passage.locator(".item").all_inner_texts()
    assert rows == ["3s\nvpcobserved 2s", "3s\ndbobserved 2s"]


@pytest.mark.parametrize("place", [".account", "#details"])
def test_a_long_error_folds_in_the_middle_and_every_part_of_it_opens(broken, place):
    bar(broken, "db").click()
    error = broken.locator(f"{place} .error-text", has_text="number 0")
    start, end = ["Error: number 0", *STEPS[:4]], [*STEPS[-3:], "the cause"]
    assert error.inner_text().split("\n") == [*start, "104 more lines", *end, "and 3 more errors"]
    error.get_by_text("104 more lines").first.click()
    assert "step 98\n... the log has 40 more lines here\nstep 139" in error.inner_text()
    error.get_by_text("and 3 more errors").click()
    assert "Error: number 3" in error.inner_text()


def test_the_command_to_run_again_is_copied_as_the_terminal_prints_it(broken, broken_tree, tgdag):
    check = ("check", "--working-dir", broken_tree, broken_tree / "1.log", "--format", "json")
    broken.get_by_role("button", name="Copy").click()
    assert broken.inner_text(".copy") == "Copied"
    broken.press("#search", "ControlOrMeta+v")
    assert broken.input_value("#search") == tgdag(*check).json["again"]["command_line"]


def test_a_failed_units_panel_lists_what_it_blocked(broken, simulated):
    for page in (broken, simulated("--fail", "db")):
        bar(page, "db").click()
        assert "Blocked 1 unit\napp" in page.inner_text("#details")
        page.locator("#details").get_by_role("button", name="app").click()
        assert "Blocked by\n" in page.inner_text("#details")


def test_a_unit_that_failed_in_a_hook_is_on_the_timeline(broken):
    assert sorted(names(broken, ".gantt .failed")) == ["cache", "db"]
    cache, db = (bar(broken, unit).evaluate("x => x.getBBox().width") for unit in ("cache", "db"))
    assert cache / db == pytest.approx(3 / 2, rel=0.01)
    bar(broken, "cache").click()
    assert "the hook lint failed with exit code 3" in broken.inner_text("#details")


def test_after_a_retry_the_page_opens_on_it_and_the_failed_runs_curve_has_every_unit(
    open_page, broken_tree, expect
):
    logs = sorted(broken_tree.glob("*.log"))
    page = open_page("check", "--working-dir", broken_tree, *logs, "--html")
    expect(page.locator(".account").nth(1)).to_be_in_viewport()
    assert "Nothing is left to run" in page.inner_text("#overview")
    totals = page.locator(".run").first.locator(".point title").all_text_contents()
    assert totals[:2] == ["1m00s at parallelism 1", "53s at parallelism 2"]


def operations(page):
    """Each one's text, with its start and length as percentages of the bar."""
    return page.locator("#details .operation").evaluate_all(
        """all => all.map(each => {
          const parts = [...each.querySelectorAll("div")];
          const [track, bar] = parts.map(part => part.getBoundingClientRect());
          const share = length => Math.round(100 * length / track.width);
          return [each.innerText, share(bar.left - track.left), share(bar.width)];
        })"""
    )


def test_an_observed_bar_opens_into_its_operations(broken):
    bar(broken, "db").click()
    assert operations(broken) == [
        ["a.b\ncreate 0.5s", 0, 25],
        [f'a.c["{HOSTILE}"]\ncreate 1s, never completed', 50, 50],
    ]


def test_a_predicted_bar_opens_into_its_operations(tree, open_page):
    module = 'resource "kiln" "a" {}\nresource "pot" "b" { in = kiln.a.id }\nresource "lid" "c" {}'
    changes = [resource(address, "create") for address in ("kiln.a", "pot.b", "lid.c")]
    times = "version = 1\n[resource_times]\nkiln = 6\npot = 3\n"
    tree({"db/terragrunt.hcl": "", "db/main.tf": module, "tgdag.toml": times})
    tree({"plans/db/tfplan.json": plan(*changes)})
    page = open_page("simulate", "--plans", "plans", "--html", fragment="#unit=db")
    assert sorted(operations(page)) == [
        ["kiln.a\ncreate 6s, typical", 10, 60],
        ["lid.c\ncreate 0s, no time is known", 10, 1],
        ["pot.b\ncreate 3s, typical", 70, 30],
    ]
