"""The SOURCE of `tf graph` and of `tf walk --graph`."""

import os

from tgdag import paths
from tgdag.cli.options import TreeOptions
from tgdag.files import Files
from tgdag.resources.graph import ResourceGraph, build_graph
from tgdag.resources.sources import wire_directory, wire_file
from tgdag.resources.wiring import Wiring
from tgdag.terraform.document import read_input
from tgdag.terraform.modules import ModuleReader


def load_resource_graph(source: str, options: TreeOptions) -> ResourceGraph:
    return build_graph(_wiring(source, options), allow_incomplete=options.allow_incomplete)


def _wiring(source: str, options: TreeOptions) -> Wiring:
    if not os.path.isdir(source):
        return wire_file(*read_input(source))
    reader = ModuleReader(Files(paths.absolute(options.working_dir)))
    return wire_directory(reader, reader.read(paths.absolute(source)), paths.slashed(source))
