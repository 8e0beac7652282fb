"""Which value an option has: a flag's, else a variable's, a profile's, or tgdag.toml's own."""

from __future__ import annotations

import io
import os
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from tgdag.api.options import RUN, SELECTION, TABLE, Options, Row, Scope, Spelling
from tgdag.api.settings import defaults, find_settings
from tgdag.base import limits, paths, textio
from tgdag.base.boundary import refuse_links_out
from tgdag.base.diagnostics import Finding, InputError, Location
from tgdag.config.releases import EXPERIMENTS, Release, choose_release

if TYPE_CHECKING:
    from tgdag.api.pasted import Pasted

_Values = dict[str, Any]


def resolve(
    given: Mapping[str, Any],
    variables: Mapping[str, str],
    scope: Scope = "tgdag",
    names: Collection[str] = TABLE,
) -> Options:
    """`given` holds the flags or keywords, and `names` the options whose variables are read."""
    flags, pasted = dict(given), None
    if line := flags.get("command_line"):
        from tgdag.api.pasted import parse

        pasted = parse(line)
        flags = _joined(flags, pasted)
        variables = {**variables, **pasted.variables}
    found = {name: _variables(TABLE[name], variables, scope) for name in names}
    options = _layered(flags, found, pasted)
    if not (pasted or any(found.values())):
        return options

    # The release is known only now, since the options say where its pin is.
    release = release_of(options)
    notices = [*_unread(found, flags, release), *(pasted.notices if pasted else ())]
    options = _layered(flags, found, pasted) if notices else options
    if pasted:
        notices += _fit(pasted, options, release, variables)
    return options._replace(notices=tuple(notices))


def release_of(options: Options) -> Release:
    experiments = frozenset(EXPERIMENTS if options.experiment_mode else options.experiments)
    root = paths.absolute(options.working_dir)
    return choose_release(
        options.terragrunt_version, experiments, root, options.untrusted, options.default_version
    )


def environment(options: Options) -> tuple[dict[str, str], frozenset[str]]:
    """What `get_env` sees, and the names among it that were given to tgdag."""
    own = {} if options.untrusted else os.environ
    variables = {**options.default_env, **own}
    filed: dict[str, str] = {}
    for file in options.env_files:
        if options.untrusted:
            refuse_links_out(file)
        filed |= _env_file(file)
    variables |= filed
    if "env_files" not in options.given:
        variables |= {**options.env_over_files, **own}
    return variables | dict(options.env), frozenset({*options.default_env, *filed, *options.env})


def _env_file(file: str) -> dict[str, str]:
    from dotenv.parser import parse_stream

    variables = {}
    for entry in parse_stream(io.StringIO(textio.read_text(file, limits.FILE_SIZE))):
        if entry.key and entry.value is not None:
            variables[entry.key] = entry.value
        elif entry.key or entry.error:
            text, line = entry.original
            blank = text[: len(text) - len(text.lstrip())].count("\n")
            raise InputError("expected NAME=VALUE", Location(file, line + blank))
    return variables


_Found = dict[str, tuple[Spelling | None, str]]
"""The variables that set one option: by name, the spelling that each belongs to, and its text."""


def _variables(row: Row, variables: Mapping[str, str], scope: Scope) -> _Found:
    owners: dict[str, Spelling | None] = {row.variable: None}
    owners |= {name: each for each in row.spellings for name in each.variables(scope)}
    return {name: (each, variables[name]) for name, each in owners.items() if variables.get(name)}


def _value(row: Row, found: _Found) -> Any:
    """Lists are comma-separated, and those of several variables unite."""
    if row.kind not in ("list", "pairs"):
        name, (_, text) = next(iter(found.items()))
        return row.value([text], name)
    items = (item.strip() for _, text in found.values() for item in text.split(","))
    return row.value(filter(None, items), " or ".join(found))


def _layered(flags: _Values, found: Mapping[str, _Found], pasted: Pasted | None) -> Options:
    given = {name: _value(TABLE[name], each) for name, each in found.items() if each}
    if "experiments" in given and "experiments" in flags:  # the one list that a flag adds to
        flags = {**flags, "experiments": (*given["experiments"], *flags["experiments"])}
    given |= flags
    given |= {name: False for name, row in TABLE.items() if row.flag[2:] in flags.get("off", ())}
    options = Options(**given, given=frozenset(given))
    top, profile = defaults(find_settings(options), options.profile, options.untrusted)
    if pasted:  # it is exactly that run, and Terragrunt does not read tgdag.toml
        own = (*SELECTION, *RUN, "features", "experiments", "experiment_mode", "config", "source")
        top = {name: value for name, value in top.items() if name not in own}
        if paths.is_within(paths.absolute("."), paths.absolute(top.get("working_dir", "."))):
            top.pop("working_dir", None)  # typed inside the tree, it runs from there
    values = _overlaid(top, profile)
    if "filters_file" in given:
        values.pop("no_filters_file", None)
    derived = {"default_env": values.pop("env", {}), "given": options.given}
    derived["env_over_files"] = (
        profile.get("env", {}) if "env_files" in profile else derived["default_env"]
    )
    derived["default_version"] = pasted.last_release if pasted else None
    return Options(**_overlaid(values, given), **derived)


def _overlaid(under: _Values, over: _Values) -> _Values:
    """A list replaces a list. Tables are merged by key."""
    shared = (name for name in under.keys() & over.keys() if isinstance(over[name], Mapping))
    return under | over | {name: {**under[name], **over[name]} for name in shared}


def _joined(flags: _Values, pasted: Pasted) -> _Values:
    for name in flags.keys() & pasted.values.keys() - {"working_dir"}:
        if flags[name] != pasted.values[name] and not isinstance(flags[name], Mapping):
            message = f"{TABLE[name].flag} differs from the Terragrunt command"
            raise InputError(message, help="say it once, in the Terragrunt command")
    joined = _overlaid(pasted.values, flags)
    if "working_dir" in flags and "working_dir" in pasted.values:
        # tgdag's own is where the command is typed, unless both name the same place.
        inner = os.path.join(flags["working_dir"], pasted.values["working_dir"])
        same = paths.absolute(flags["working_dir"]) == paths.absolute(pasted.values["working_dir"])
        joined["working_dir"] = flags["working_dir"] if same else inner
    return _overlaid({"env": pasted.variables}, joined) if pasted.variables else joined


def _unread(found: Mapping[str, _Found], flags: _Values, release: Release) -> list[Finding]:
    """Takes out of `found` the variables that this release does not know."""
    notices = []
    for option in (name for name in found if name != "working_dir" and name not in flags):
        for name, (spelling, _) in list(found[option].items()):
            if spelling and name.startswith("TG_") and release.version < spelling.since:
                del found[option][name]
                message = f"Terragrunt {release} does not read {name}, so it is ignored here too"
                help = f"to make tgdag heed it, pass {TABLE[option].flag}"
                notices.append(Finding("unread-variable", "warning", message, help=help))
    return notices


def _fit(
    pasted: Pasted, options: Options, release: Release, variables: Mapping[str, str]
) -> list[Finding]:
    """Refuses a command that runs no queue, and warns of one that the release would refuse."""
    every = pasted.every_unit or TABLE["graph"].value([variables.get("TG_ALL") or "0"], "TG_ALL")
    filtered = options.filters or options.filter_affected
    if options.graph and (every or filtered):
        raise InputError("Terragrunt refuses --graph together with --all or --filter")
    if not (every or filtered or options.graph):
        raise InputError("this Terragrunt command runs one unit", help="add --all or --graph")
    help = "name the release in use with --terragrunt-version"
    messages = [
        f"Terragrunt {release} has no --{spelling.name}, so the real run would differ or fail"
        for spelling in dict.fromkeys(pasted.spellings)
        if release.version < spelling.since
    ]
    if last := pasted.last_release:
        if str(release) == last and not options.terragrunt_version:
            message = f"taking the release to be {last}, the last with this form of the command"
            return [Finding("old-command", "note", message, help=help)]
        if release.version[:2] > tuple(map(int, last.split("."))):
            messages.append(f"this form of the command ended with {last}, before {release}")
    return [Finding("other-release", "warning", message, help=help) for message in messages]
