"""`tgdag lint`."""

from typing import Annotated, Literal

import typer

from tgdag.api.settings import find_settings
from tgdag.base import paths
from tgdag.base.diagnostics import Exit, InputError, advise, counted
from tgdag.cli import console
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import TreeOptions, takes
from tgdag.linting.baseline import baseline_text, read_baseline
from tgdag.linting.catalog import RULES
from tgdag.linting.report import Report
from tgdag.linting.report import lint as lint_graph
from tgdag.linting.settings import FailOn, Settings
from tgdag.linting.settings_file import lint_settings
from tgdag.render import lint as rendering
from tgdag.render.formats.github import render_annotations
from tgdag.render.formats.json import render_json
from tgdag.render.formats.junit import render_junit
from tgdag.render.formats.sarif import render_sarif
from tgdag.units.tree import Tree

_Format = Literal["text", "json", "sarif", "github", "junit"]
_Rules = list[str] | None


def register(app: typer.Typer) -> None:
    app.command("lint")(lint)


@takes("settings_file")
def lint(
    tree: TreeOptions,
    format: Annotated[_Format, typer.Option(help="What to write on stdout.")] = "text",
    everything: Annotated[
        bool, typer.Option("--all", help="Show every finding, and what could not be judged.")
    ] = False,
    notes: Annotated[bool, typer.Option("--notes", help="Also report notes.")] = False,
    select: Annotated[
        _Rules, typer.Option(metavar="RULE,...", help="Report only these rules. Repeatable.")
    ] = None,
    ignore: Annotated[
        _Rules, typer.Option(metavar="RULE,...", help="Turn these rules off. Repeatable.")
    ] = None,
    fail_on: Annotated[
        FailOn | None, typer.Option(help="The least severity that exits 1. Default: error.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="FILE", help="Leave out the findings recorded here.")
    ] = None,
    write_baseline: Annotated[
        str | None, typer.Option(metavar="FILE", help="Record today's findings, and exit 0.")
    ] = None,
    explain: Annotated[
        str | None, typer.Option(metavar="RULE", help="Say why a rule matters, and the fix.")
    ] = None,
    list_rules: Annotated[bool, typer.Option("--list-rules", help="List the rules.")] = False,
) -> None:
    """Find the defects that would surface halfway through an apply.

    Exits 1 on errors, else 3 if the graph is incomplete. A comment `# tgdag:ignore RULE` on or
    above a line suppresses a finding.

    \b
    Examples:
      tgdag lint --working-dir live
      tgdag lint --write-baseline lint-baseline.json
      tgdag lint --baseline lint-baseline.json --fail-on warning --format github
    """
    if explain is not None:
        return console.emit(rendering.render_explanation(RULES[_known(explain)], console.painter()))
    if list_rules:
        return console.emit(rendering.render_rules(RULES.values()))
    check_files(tree, [None if write_baseline else baseline], write_baseline)
    settings = lint_settings(find_settings(tree))
    settings = settings.with_flags(_names(select), _names(ignore), fail_on, notes)
    accepted = None if baseline is None or write_baseline else read_baseline(baseline)
    # The rules need whole configurations, so edges found in other processes would be found twice.
    graph = load_graph(tree, edges=False)
    with console.progress("Linting") as update:
        report = lint_graph(graph, settings, accepted, update)
    if write_baseline is not None:
        return _record(report, write_baseline)
    if format == "text":
        console.emit(rendering.render_report(report, console.painter(), everything=everything))
    else:
        console.emit(
            _for_machines(report, format, settings, graph.tree), annotations=format == "github"
        )
        if format != "json":
            for row in rendering.summary(report):
                console.say(row)
    raise typer.Exit(report.exit)


def _known(name: str) -> str:
    if name not in RULES:
        raise InputError(f'there is no rule "{name}"', help=advise(name, RULES))
    return name


def _names(given: _Rules) -> frozenset[str]:
    return frozenset(_known(name.strip()) for listed in given or () for name in listed.split(","))


def _record(report: Report, file: str) -> None:
    if report.exit == Exit.BAD_INPUT:
        console.finish(finding for finding in report.findings if finding.exit == Exit.BAD_INPUT)
    console.emit(baseline_text(report.acceptable), file)
    console.say(f"Recorded {counted(len(report.acceptable), 'finding')} in {file}.")


def _for_machines(report: Report, format: _Format, settings: Settings, tree: Tree) -> str:
    if format == "json":
        return render_json(rendering.report_data(report))
    top = tree.checkout
    if format == "junit":
        return render_junit("tgdag lint", rendering.report_suites(report, settings))
    if format == "github":
        return render_annotations(report.findings, paths.relative(tree.root, top))

    def locate(file: str) -> str:
        return paths.relative(tree.files.resolve(paths.join(tree.root, file)), top)

    from importlib.metadata import version

    return render_sarif(report.findings, report.rules, locate, version("tgdag"))
