"""A function with an unknown argument is not called, but in a real run it would read."""

from __future__ import annotations

from contextlib import suppress

from tgdag.base import paths
from tgdag.config.file_access import Caller
from tgdag.config.settings import UNIT_FILE
from tgdag.hcl.functions import NAMES
from tgdag.hcl.partial_paths import ANY, NAME, existing, paths_read, place_of, places_of, spellings
from tgdag.hcl.unknowns import TEMPLATE, derived
from tgdag.hcl.values import EvalError, Lazy, Unknown, Value

_GIVE_CONTENT = ("file", "read_terragrunt_config", "read_tfvars_file", "templatefile")


def note_blocked_read(
    caller: Caller, arguments: list[Value], result: Unknown
) -> tuple[Value | Lazy, ...]:
    """Notes where it might read, and returns what it could give, if anything is known of that."""
    name = caller.function
    if name == "find_in_parent_folders":
        return _search(caller, arguments)
    base = caller.from_file(".") if name in NAMES else caller.from_unit(".")
    found: list[Value | Lazy] = []
    for text in (each for path in paths_read(name, arguments) for each in _completed(name, path)):
        place = place_of(text, base)
        caller.touch("blocked", place.path, (place, result.cause))
        if name in _GIVE_CONTENT and caller.context.settings.any_environment:
            # Each file that a variable may choose is read, as it may lead to others.
            for path in existing(place, caller.context.files):
                with suppress(EvalError):
                    found.append(caller.file.call(name, [path, *arguments[1:]], caller.site))
    return (*found, Unknown(result.cause, term=result.term)) if found else ()


def _completed(function: str, path: str) -> list[str]:
    """Whatever the name is, that of a configuration ends as such."""
    if function != "read_terragrunt_config" or not path.endswith((ANY, NAME)):
        return [path]
    return [f"{path}.hcl", f"{path}.json", f"{path}/{UNIT_FILE}"]


def _search(caller: Caller, arguments: list[Value]) -> tuple[Value, ...]:
    """What it finds is in one of the parents, under the name that it was given."""
    start, name = paths.parent(caller.config.directory), arguments[0]
    if isinstance(name, str):
        caller.touch("search", start, (name,))
        return (caller.context.search_upwards(start, (name,)) or arguments[-1],)
    if not isinstance(name, Unknown) or name.arms:
        return ()  # it is called again with each arm
    if [*spellings(name)] == [NAME]:
        return ()  # a variable that is the whole name is taken at its present value
    top = caller.context.repository_root(start) or "/"
    folders = [paths.child(x, "") for x in paths.ancestors(start) if paths.is_within(x, top)]
    found = [derived(name, TEMPLATE, (folder, name)) for folder in folders]
    for _, directory, shape in (place for path in found for place in places_of(path, start)):
        caller.touch("listing", directory, shape)
    return (*found, *arguments[1:])
