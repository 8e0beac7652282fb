"""`tf graph` and `tf walk`: the graph of one unit's resources, and an apply's way through it."""

import os
from dataclasses import replace
from typing import NamedTuple

from tgdag.api.loading import load_graph, source_notes
from tgdag.api.options import Options
from tgdag.base import paths
from tgdag.base.boundary import Boundary, refuse_links_out
from tgdag.base.diagnostics import CycleError, Finding, InputError, Location, counted
from tgdag.base.logfile import LogFile
from tgdag.config.command import Command
from tgdag.config.settings import GENERATED_DIRECTORY, UNIT_FILE
from tgdag.hcl.files import HclFiles
from tgdag.resources.graph import ResourceGraph, build_graph
from tgdag.resources.prediction import DEFAULT_PARALLELISM, Prediction, predict, replay
from tgdag.resources.sources import wire_directory, wire_file
from tgdag.resources.walk import Walk, observe
from tgdag.resources.wiring import Wiring
from tgdag.runlog.transcript import tool_lines
from tgdag.sources.copies import Copies
from tgdag.terraform.apply_log import Apply, ToolLine, read_applies
from tgdag.terraform.document import check_one_stdin, read_input
from tgdag.terraform.modules import ModuleReader

__all__ = ["DEFAULT_PARALLELISM", "WalkReport", "resource_graph", "walk_of"]


class WalkReport(NamedTuple):
    seen: Walk | None
    prediction: Prediction | None
    findings: list[Finding]


def resource_graph(source: str, options: Options) -> ResourceGraph:
    """It takes options and no graph, as only a `source` that is a unit needs a tree."""
    return _for_run(_built(source, options), options)


def _built(source: str, options: Options) -> ResourceGraph:
    return build_graph(_wiring(source, options), allow_incomplete=options.allow_incomplete)


def _for_run(graph: ResourceGraph, options: Options) -> ResourceGraph:
    return graph.for_destroy() if Command.parse(options.run_command).destroys else graph


def walk_of(
    log: str | None,
    source: str | None,
    options: Options,
    unit: str | None,
    run: int | None,
    parallelism: int | None,
) -> WalkReport:
    if log is None and not source:
        raise InputError("there is nothing to walk", help="give a log, --graph SOURCE, or both")
    if log is None and (unit or run):
        raise InputError("--unit and --run choose from a log", help="give the log too")
    if parallelism and not source:
        raise InputError("--parallelism is for a prediction", help="give --graph SOURCE too")
    check_one_stdin(log, source)
    graph = _built(source, options) if source else None
    if graph and graph.cycles:
        raise CycleError(
            *(replace(f, severity="error") for f in graph.findings if f.rule == "cycle")
        )
    findings = [f for f in graph.findings if f.severity != "note"] if graph else []
    if log is None:
        assert graph is not None
        graph = _for_run(graph, options)
        return WalkReport(None, predict(graph, parallelism or DEFAULT_PARALLELISM), findings)
    apply, remarks = _read_apply(log, unit, run)
    seen = observe(apply, graph)
    prediction = replay(graph, apply, parallelism) if graph and parallelism else None
    return WalkReport(seen, prediction, [*findings, *remarks, *seen.findings])


def _wiring(source: str, options: Options) -> Wiring:
    """A directory is looked for in the working directory first, as units are named from there."""
    if os.path.basename(source) == UNIT_FILE:
        source = os.path.dirname(source) or "."
    places = (os.path.join(options.working_dir, source), source)
    for place in places if options.untrusted else ():
        refuse_links_out(place)
    directory = next(filter(os.path.isdir, places), None)
    if directory is None:
        # A stack's units need not be on the disk.
        generated = GENERATED_DIRECTORY in source and not os.path.exists(source)
        return _unit_wiring(places[0], options) if generated else wire_file(*read_input(source))
    if os.path.exists(os.path.join(directory, UNIT_FILE)):
        return _unit_wiring(directory, options)
    root = paths.absolute(options.working_dir)
    boundary = Boundary(paths.absolute(directory), options.untrusted)
    files = HclFiles(root, boundary=boundary)
    reader = ModuleReader(files, Copies(files, source_notes()).of_call)
    return wire_directory(reader, reader.read(paths.absolute(directory)), paths.slashed(source))


def _unit_wiring(directory: str, options: Options) -> Wiring:
    from tgdag.resources.unit_wiring import wire_unit

    if not paths.is_within(paths.absolute(directory), paths.absolute(options.working_dir)):
        options = options._replace(working_dir=directory)
    tree = load_graph(options._replace(no_filters_file=True), listing=True).tree
    path = tree.files.shown(paths.absolute(directory))
    unit = tree.unit_at(path)
    if unit is None or unit.kind != "unit":
        raise InputError("there is no such unit", Location(path), help="`tgdag list` names them")
    return wire_unit(unit)


def _read_apply(path: str, unit: str | None, run: int | None) -> tuple[Apply, list[Finding]]:
    log = LogFile(path)
    lines = (ToolLine(line.number, line.text, line.time) for line in tool_lines(log, unit))
    applies = read_applies(lines, log.name)
    if not applies:
        help = "give what `apply` or `destroy` printed; a plan starts no operation"
        help += ", and -json events name no unit" if unit else ""
        subject = f"of {unit} " if unit else ""
        raise InputError(f"there is no apply {subject}in this log", Location(log.name), help=help)
    return _choose(applies, run, Location(log.name))


def _choose(applies: list[Apply], run: int | None, place: Location) -> tuple[Apply, list[Finding]]:
    held = counted(len(applies), "apply", "applies")
    if run is not None and run > len(applies):
        raise InputError(f"there is no run {run}: the log holds {held}", place)
    if run is not None or len(applies) == 1:
        return applies[(run or 1) - 1], []
    message = f"the log holds {held}, and this is only the last"
    return applies[-1], [
        Finding("several-runs", "warning", message, place, help="choose with --run")
    ]
