"""The root module as OpenTofu finds it: the source, the unit's own files, then generated ones."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Location
from tgdag.config.config_file import ConfigFile
from tgdag.config.parts import HOLE, as_text, text_with_holes
from tgdag.hcl.outline import Attribute, Block, Source
from tgdag.hcl.values import Unknown, Value
from tgdag.terraform.declarations import EXTENSIONS
from tgdag.terraform.modules import Module, ModuleReader
from tgdag.units.unit import Unit

_EARLY_HOOKS = ("init-from-module", "read-config", '"init"')


class UnitModule(NamedTuple):
    module: Module
    """All that is known to be in it."""
    doubt: str | None
    """Why it may hold more than that."""
    generated: Mapping[str, Location]
    """By the name that its locations carry, the line that generates each file."""

    def placed(self, location: Location) -> Location:
        """The line of the tree behind a place in the module."""
        return self.generated.get(location.file, location)


class _Generated(NamedTuple):
    path: Value
    text: str
    keeps_existing: bool
    disabled: Value
    location: Location


def unit_module(unit: Unit, reader: ModuleReader) -> UnitModule:
    directory = unit.module_directory or unit.directory
    extra: dict[str, Source] = {}
    if directory != unit.directory:
        own = reader.read(unit.directory).files
        extra = {paths.name(file): reader.files.body(file).source for file in own}
    present = {*map(paths.name, reader.read(directory).files), *extra}
    doubt = _doubt_about_source(unit, reader)
    generated = {}
    for file in _generated_files(unit):
        if not isinstance(file.path, str) or isinstance(file.disabled, Unknown):
            doubt = doubt or "a generated file cannot be worked out"
        elif (name := _module_file(file.path)) and not (file.keeps_existing and name in present):
            shown = f"{name}, as generated at {file.location}"
            extra[name] = _source(paths.child(directory, name), shown, file.text)
            generated[shown] = file.location
    module = _module(reader, directory, tuple(extra.values()))
    if module.errors or any(HOLE in name for name in module.outputs):
        doubt = doubt or "part of its module, or of a generated file, cannot be read"
    return UnitModule(module, doubt, generated)


# Units that share a module mostly generate the same text into it, and can share the result.
_source = lru_cache(maxsize=1024)(Source)
_module = lru_cache(maxsize=1024)(ModuleReader.read)


def terraform_settings(unit: Unit) -> list[Attribute]:
    """The attributes of every hook and `extra_arguments` block."""
    return [found for block in _inner_blocks(unit) for found in block.body.attributes.values()]


def _inner_blocks(unit: Unit) -> list[Block]:
    return [inner for _, block in unit.config.blocks("terraform") for inner in block.body.blocks]


def _doubt_about_source(unit: Unit, reader: ModuleReader) -> str | None:
    if unit.config.problems:
        return "part of its configuration cannot be read"
    if unit.module_directory is None:
        unknown = isinstance(unit.source, Unknown)
        return "its source cannot be worked out" if unknown else "its module is remote"
    module = reader.read(unit.module_directory)
    if module.empty and module.files and not module.errors:
        return "its module's files are empty"
    if not module.files and unit.source:
        return "its source holds no Terraform files"
    for hook in _inner_blocks(unit):
        commands = hook.body.attributes.get("commands")
        early = _EARLY_HOOKS if hook.type == "before_hook" else _EARLY_HOOKS[:2]
        if hook.type != "extra_arguments" and commands and any(w in commands.text for w in early):
            return "a hook may add files to its module"
    return None


def _module_file(path: str) -> str | None:
    """The name of the file that `path` puts in the root module, if it is one that is loaded."""
    name = path.removeprefix("./")
    return name if "/" not in name and name.endswith(EXTENSIONS) else None


def _generated_files(unit: Unit) -> list[_Generated]:
    """A later file's `generate` replaces its namesake whole, under a deep merge too."""
    found: dict[str, _Generated] = {}
    for file in unit.config.layers:
        if attribute := file.body.attributes.get("generate"):
            found.update(_from_attribute(file, attribute))
        for block in file.body.blocks_of("generate"):
            found[block.label] = _from_block(file, block)
    return [file for file in found.values() if file.disabled not in (True, "true")]


def _from_block(file: ConfigFile, block: Block) -> _Generated:
    attributes = block.body.attributes
    path, if_exists, disabled = (
        file.value(attributes[name]) if name in attributes else None
        for name in ("path", "if_exists", "disable")
    )
    text = text_with_holes(file, attributes["contents"]) if "contents" in attributes else HOLE
    return _Generated(path, text, if_exists == "skip", disabled, block.location)


def _from_attribute(file: ConfigFile, attribute: Attribute) -> Iterator[tuple[str, _Generated]]:
    value = file.value(attribute)
    entries = value if isinstance(value, dict) else {} if value is None else {"": value}
    for name, entry in entries.items():
        get = (entry if isinstance(entry, dict) else {}).get
        text, keeps = as_text(get("contents")), get("if_exists") == "skip"
        yield name, _Generated(get("path"), text, keeps, get("disable"), attribute.location.bare)
