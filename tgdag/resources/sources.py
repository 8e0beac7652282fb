"""From what a user names as the source of a resource graph to its wiring."""

from __future__ import annotations

import os
from dataclasses import replace

from tgdag.base import paths, textio
from tgdag.base.boundary import Boundary, refuse_links_out
from tgdag.base.diagnostics import (
    Exit,
    Finding,
    InputError,
    Location,
    TgdagError,
)
from tgdag.base.logfile import strip_escapes
from tgdag.base.unit_names import GENERATED_DIRECTORY
from tgdag.config.explain import unknown_finding
from tgdag.config.settings import UNIT_FILE
from tgdag.hcl.files import HclFiles
from tgdag.hcl.values import Unknown
from tgdag.resources.module_wiring import wire_module
from tgdag.resources.wiring import Wiring, wire_graph_file, wire_state
from tgdag.sources.copies import Copies, how_to_get
from tgdag.terraform.declarations import EXTENSIONS
from tgdag.terraform.document import ZIP_MARK, Record, kind_of, parse_document, read_input
from tgdag.terraform.dot_syntax import holds_digraph
from tgdag.terraform.graph_file import parse_graph_file
from tgdag.terraform.module_instance import ModuleInstance, all_unknown
from tgdag.terraform.modules import Module, ModuleReader
from tgdag.terraform.state import parse_state
from tgdag.units.unit import Unit
from tgdag.workspace.loading import Workspace


def wiring_of(source: str, workspace: Workspace) -> Wiring:
    """A directory is looked for in the working directory first, as units are named from there."""
    options = workspace.invocation
    if os.path.basename(source) == UNIT_FILE:
        source = os.path.dirname(source) or "."
    places = (os.path.join(options.working_dir, source), source)
    for place in places if options.untrusted else ():
        refuse_links_out(place)
    directory = next(filter(os.path.isdir, places), None)
    if directory is None:
        # A stack's units need not be on the disk.
        generated = GENERATED_DIRECTORY in source and not os.path.exists(source)
        return _unit_wiring(places[0], workspace) if generated else wire_file(*read_input(source))
    if os.path.exists(os.path.join(directory, UNIT_FILE)):
        return _unit_wiring(directory, workspace)
    root = paths.absolute(options.working_dir)
    boundary = Boundary(paths.absolute(directory), options.untrusted)
    files = HclFiles(root, boundary=boundary)
    reader = ModuleReader(files, Copies(files, workspace.notes).of_call)
    return wire_directory(reader, reader.read(paths.absolute(directory)), paths.slashed(source))


def _unit_wiring(directory: str, workspace: Workspace) -> Wiring:
    options = workspace.invocation._replace(no_filters_file=True)
    if not paths.is_within(paths.absolute(directory), paths.absolute(options.working_dir)):
        options = options._replace(working_dir=directory)
    tree = workspace.under(options, listing=True).graph("apply").tree
    path = tree.files.shown(paths.absolute(directory))
    unit = tree.unit_at(path)
    if unit is None or unit.kind != "unit":
        raise InputError("there is no such unit", Location(path), help="`tgdag list` names them")
    return wire_unit(unit)


def wire_unit(unit: Unit) -> Wiring:
    if unit.source_directory is None:
        raise _without_files(unit)
    found = unit.module
    # A generated file may fail to parse only because part of its text is unknown. That is a doubt.
    errors = [
        error
        for error in found.module.errors
        if error.location is None or error.location.file not in found.generated
    ]
    findings = list(map(unit.tree.context.secrets.in_finding, unit.config.problems))
    if findings and not found.module.files:
        raise TgdagError(*findings)
    wiring = wire_directory(
        unit.modules, replace(found.module, errors=errors), unit.path, unit.instance
    )
    if found.doubt:
        message = f"{unit.path} may have more resources than these: {found.doubt}"
        findings.append(
            Finding("incomplete-module", "error", message, unit.location, exit=Exit.UNDECIDED)
        )
    return wiring._replace(findings=(*findings, *wiring.findings))


def _without_files(unit: Unit) -> TgdagError:
    written = unit.written_source
    place = written.location if written else unit.location
    if isinstance(unit.source, Unknown):
        message = f"cannot tell the source of {unit.path}"
        return TgdagError(unknown_finding("unknown-source", message, place, unit.source))
    otherwise = "name a local copy with --source-map URL=DIR, or give the output of `tofu graph`"
    return InputError(
        f"the source of {unit.path} is not on this disk",
        place.bare,  # an address may hold a token
        help=how_to_get(unit.remote, otherwise) if unit.remote else otherwise,
    )


_MANIFEST = ".terraform/modules/modules.json"
_SOURCES = "give a module's directory, a unit, the output of `tofu graph`, or a state"


def wire_file(data: bytes, name: str) -> Wiring:
    """A DOT graph or a state, told apart by content."""
    place = Location(name)
    if name.endswith(EXTENSIONS):
        raise InputError("this is one file of a module", place, help="give its directory")
    if data.startswith(ZIP_MARK):
        help = "`tofu graph -plan=FILE` prints its graph"
        raise InputError("this is a saved plan (a zip), not a graph", place, help=help)
    text = strip_escapes(textio.decode(data, name))
    if text.lstrip().startswith("{"):
        return _wire_json(data, name)
    if holds_digraph(text):
        return wire_graph_file(parse_graph_file(text, name), name)
    if "Error: Cycle: " in text:
        help = "give the module's directory to see the cycle with its lines"
        raise InputError("the tool found a cycle and printed no graph", place, help=help)
    cause = "this is neither a DOT graph nor a state" if text.strip() else "the file is empty"
    raise InputError(cause, place, help=_SOURCES)


def _wire_json(data: bytes, name: str) -> Wiring:
    if kind_of(parse_document(data, name)) == "plan":
        message = "a plan's JSON leaves out local values, so it cannot give the graph"
        raise InputError(message, Location(name), help=_SOURCES)
    return wire_state(parse_state(data, name))


def wire_directory(
    reader: ModuleReader, module: Module, name: str, instance: ModuleInstance | None = None
) -> Wiring:
    if not module.files and not module.errors:
        raise InputError("there is no .tf or .tofu file here", Location(name), help=_SOURCES)
    instance = instance or ModuleInstance(reader, module, all_unknown)
    return wire_module(reader, module, name, _installed(reader, module.directory), instance)


def _installed(reader: ModuleReader, directory: str) -> dict[str, str]:
    """Where `init` or `get` has put the remote modules, if either was run."""
    files, manifest = reader.files, paths.join(directory, _MANIFEST)
    if files.kind(manifest) != "file":
        return {}
    name = files.shown(manifest)
    listed = Record(textio.parse_json(textio.decode(files.read(manifest), name), name), name)
    places = {
        entry.optional("Key", str) or "": paths.join(directory, entry.required("Dir", str))
        for entry in listed.items("Modules")
    }
    return {key: place for key, place in places.items() if files.kind(place) == "dir"}
