"""`tgdag tf walk`."""

from dataclasses import replace
from typing import Annotated, NoReturn

import typer

from tgdag.base.diagnostics import CycleError, Finding, InputError
from tgdag.cli import console
from tgdag.cli.loading import check_files
from tgdag.cli.options import As, Format, TextOrJson, TreeOptions, reads_unit
from tgdag.cli.tf.apply_source import load_apply
from tgdag.cli.tf.graph_source import load_resource_graph
from tgdag.config.command import Command
from tgdag.render.formats.json import findings_data, render_json
from tgdag.render.resource_walk import prediction_data, render_prediction, render_walk, walk_data
from tgdag.resources.graph import ResourceGraph
from tgdag.resources.prediction import DEFAULT_PARALLELISM, predict, replay
from tgdag.resources.walk import observe
from tgdag.terraform.document import check_one_stdin


def register(app: typer.Typer) -> None:
    app.command("walk")(walk)


@reads_unit
def walk(
    tree: TreeOptions,
    log: Annotated[
        str | None,
        typer.Argument(metavar="LOG", help="What apply printed, as text or -json; - for stdin."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--graph", metavar="SOURCE", help="A source that `tf graph` reads."),
    ] = None,
    unit: Annotated[
        str | None, typer.Option("--unit", metavar="UNIT", help="The unit, in a Terragrunt log.")
    ] = None,
    run: Annotated[
        int | None,
        typer.Option("--run", metavar="N", min=1, help="Which of several applies. Default: last."),
    ] = None,
    parallelism: Annotated[
        int | None,
        typer.Option(
            "--parallelism",
            metavar="N",
            min=1,
            help=f"Predict the walk at this -parallelism. Without a log: {DEFAULT_PARALLELISM}.",
        ),
    ] = None,
    command: As = "apply",
    format: Format = TextOrJson.TEXT,
) -> None:
    """Time an apply and check its order, or predict one.

    With a log: each operation's time, the peak concurrency and the slowest chain. With --graph
    too: whether the order kept to the graph. With only --graph: a prediction.

    \b
    Example:
      tgdag tf walk apply.log --graph modules/vpc
    """
    _check_call(log, source, log_options=bool(unit or run), predicts=bool(parallelism))
    check_files(tree, [log])
    graph = _ordered_graph(source, tree) if source else None
    findings = [f for f in graph.findings if f.severity != "note"] if graph else []
    paint = console.painter()
    if log is None:
        assert graph is not None
        graph = graph.for_destroy() if Command.parse(command).destroys else graph
        prediction = predict(graph, parallelism or DEFAULT_PARALLELISM)
        _finish(prediction_data(prediction), render_prediction(prediction, paint), findings, format)
    apply, remarks = load_apply(log, unit, run)
    seen = observe(apply, graph)
    data, text = walk_data(seen), render_walk(seen, paint)
    if graph and parallelism:
        prediction = replay(graph, apply, parallelism)
        data["prediction"] = prediction_data(prediction)
        text += "\n" + render_prediction(prediction, paint)
    _finish(data, text, [*findings, *remarks, *seen.findings], format)


def _check_call(log: str | None, source: str | None, *, log_options: bool, predicts: bool) -> None:
    if log is None and not source:
        raise InputError("there is nothing to walk", help="give a log, --graph SOURCE, or both")
    if log is None and log_options:
        raise InputError("--unit and --run choose from a log", help="give the log too")
    if predicts and not source:
        raise InputError("--parallelism is for a prediction", help="give --graph SOURCE too")
    check_one_stdin(log, source)


def _ordered_graph(source: str, tree: TreeOptions) -> ResourceGraph:
    graph = load_resource_graph(source, tree)
    if graph.cycles:
        raise CycleError(
            *(replace(f, severity="error") for f in graph.findings if f.rule == "cycle")
        )
    return graph


def _finish(data: dict[str, object], text: str, findings: list[Finding], format: str) -> NoReturn:
    data["findings"] = findings_data(findings)
    console.emit(render_json(data) if format == "json" else text)
    console.finish(findings)
