"""From what a user names as the source of a resource graph to its wiring."""

from __future__ import annotations

from tgdag.base import paths, textio
from tgdag.base.diagnostics import InputError, Location
from tgdag.base.logfile import strip_escapes
from tgdag.resources.module_wiring import wire_module
from tgdag.resources.wiring import Wiring, wire_graph_file, wire_state
from tgdag.terraform.declarations import EXTENSIONS
from tgdag.terraform.document import ZIP_MARK, Record, kind_of, parse_document
from tgdag.terraform.dot_syntax import holds_digraph
from tgdag.terraform.graph_file import parse_graph_file
from tgdag.terraform.modules import Module, ModuleReader
from tgdag.terraform.state import parse_state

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


def wire_directory(reader: ModuleReader, module: Module, name: str) -> Wiring:
    if not module.files and not module.errors:
        raise InputError("there is no .tf or .tofu file here", Location(name), help=_SOURCES)
    return wire_module(reader, module, name, _installed(reader, module.directory))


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
