"""The SOURCE of `tf graph` and of `tf walk --graph`."""

import os

from tgdag.base import paths
from tgdag.base.boundary import Boundary
from tgdag.base.diagnostics import InputError, Location
from tgdag.cli.loading import check_files, load_graph
from tgdag.cli.options import TreeOptions
from tgdag.config.context import GENERATED_DIRECTORY, UNIT_FILE
from tgdag.hcl.files import HclFiles
from tgdag.resources.graph import ResourceGraph, build_graph
from tgdag.resources.sources import wire_directory, wire_file
from tgdag.resources.wiring import Wiring
from tgdag.terraform.document import read_input
from tgdag.terraform.modules import ModuleReader


def load_resource_graph(source: str, options: TreeOptions) -> ResourceGraph:
    return build_graph(_wiring(source, options), allow_incomplete=options.allow_incomplete)


def _wiring(source: str, options: TreeOptions) -> Wiring:
    """A directory is looked for in the working directory first, as units are named from there."""
    if os.path.basename(source) == UNIT_FILE:
        source = os.path.dirname(source) or "."
    places = (os.path.join(options.working_dir, source), source)
    check_files(options, places)
    directory = next(filter(os.path.isdir, places), None)
    if directory is None:
        # A stack's units need not be on the disk.
        generated = GENERATED_DIRECTORY in source and not os.path.exists(source)
        return _unit_wiring(places[0], options) if generated else wire_file(*read_input(source))
    if os.path.exists(os.path.join(directory, UNIT_FILE)):
        return _unit_wiring(directory, options)
    root = paths.absolute(options.working_dir)
    boundary = Boundary(paths.absolute(directory), options.untrusted)
    reader = ModuleReader(HclFiles(root, boundary=boundary))
    return wire_directory(reader, reader.read(paths.absolute(directory)), paths.slashed(source))


def _unit_wiring(directory: str, options: TreeOptions) -> Wiring:
    from tgdag.resources.unit_wiring import wire_unit

    if not paths.is_within(paths.absolute(directory), paths.absolute(options.working_dir)):
        options = options._replace(working_dir=directory)
    tree = load_graph(options._replace(no_filters_file=True), listing=True, edges=False).tree
    path = tree.files.shown(paths.absolute(directory))
    unit = tree.unit_at(path)
    if unit is None or unit.kind != "unit":
        raise InputError("there is no such unit", Location(path), help="`tgdag list` names them")
    return wire_unit(unit)
