"""Which value an option has: a flag's, else a variable's, a profile's, or tgdag.toml's own."""

from __future__ import annotations

import io
import os
from collections import deque
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from tgdag.base import limits, paths, textio
from tgdag.base.boundary import refuse_links_out
from tgdag.base.diagnostics import Finding, InputError, Location
from tgdag.invocation.flags import Flags, Use
from tgdag.invocation.options import FIELDS, TABLE, Invocation, Row, Scope, Spelling, with_effect
from tgdag.invocation.pins import terragrunt_pin
from tgdag.invocation.releases import EXPERIMENTS, Release, named_release
from tgdag.invocation.settings import defaults, find_settings

if TYPE_CHECKING:
    from tgdag.base.toml_file import TomlFile

_Values = dict[str, Any]
_Found = dict[str, tuple[Spelling | None, str]]
"""The variables that set one option: by name, the spelling that each belongs to, and its text."""


def resolve(
    flags: Mapping[str, Any],
    process: Mapping[str, str],
    scope: Scope = "tgdag",
    heeded: Collection[str] = (),
) -> Invocation:
    """`flags` may be keywords too. The `process`'s variables are read for the `heeded` options."""
    flags, pasted, uses = dict(flags), Invocation(), list[Use]()
    if line := flags.get("command_line"):
        from tgdag.invocation.reading import read_line

        pasted, uses = read_line(line)
        flags = _joined(flags, pasted)
    pasted, both = pasted._replace(process=dict(process)), {**process, **pasted.variables}
    names = [*heeded, *(name for name, row in FIELDS.items() if line and row.read_by("run"))]
    found = {
        name: _variables(FIELDS[name], both if name in heeded else pasted.variables, scope)
        for name in names
    }
    invocation = _layered(_with_variables(pasted, flags, found))
    if not (line or any(found.values())):
        return invocation

    # The release is known only now, since the options say where its pin is.
    release = release_of(invocation)
    if unread := _unread(found, flags, release):
        invocation = _layered(_with_variables(pasted, flags, found))
    notices = (*unread, *pasted.notices, *(_fit(invocation, uses, release) if line else ()))
    return invocation._replace(notices=notices)


def in_profile(invocation: Invocation, name: str | None, settings: TomlFile | None) -> Invocation:
    """The same selection in the same directory, evaluated as that profile of `settings` says."""
    given = {**invocation.given, "profile": name}
    theirs = _layered(invocation._replace(given=given, settings=settings))
    taken = {*with_effect("evaluation"), "settings", "default_env", "top_env", "env_over_files"}
    return invocation._replace(**{key: getattr(theirs, key) for key in taken - {"working_dir"}})


def with_settings(invocation: Invocation, settings: TomlFile | None) -> Invocation:
    """The same flags over another tgdag.toml."""
    return _layered(invocation._replace(settings=settings))


def as_started(invocation: Invocation) -> Invocation:
    """For a run that tgdag started itself: without the flags that only tgdag was told of."""
    if not invocation.started_here:
        return invocation
    names = [name for name, row in FIELDS.items() if row.read_by("run") and name != "working_dir"]
    values = {name: invocation.told.get(name, Invocation._field_defaults[name]) for name in names}
    return invocation._replace(**values, given=invocation.told)


def anchored(invocation: Invocation) -> Invocation:
    """With absolute paths, so that it holds after the current directory has changed."""

    def absolute(name: str, value: object) -> Any:
        # The targets of Terragrunt's own source map start at each unit, or are addresses.
        kept = ("-", *(source_maps(invocation)[1].values() if name == "source_map" else ()))
        return FIELDS[name].with_paths(value, lambda x: x if x in kept else paths.as_typed(x))

    given = {name: absolute(name, value) for name, value in invocation.given.items()}
    values = {name: absolute(name, getattr(invocation, name)) for name in FIELDS}
    return invocation._replace(
        **values, given=given, directory=paths.absolute(invocation.directory)
    )


def source_maps(invocation: Invocation) -> tuple[dict[str, str], dict[str, str]]:
    """tgdag's own, which names local copies; and the one that Terragrunt is given too."""
    told, every = invocation.told.get("source_map", {}), invocation.source_map
    theirs = {url: target for url, target in told.items() if every.get(url) == target}
    return {url: to for url, to in every.items() if url not in theirs}, theirs


def release_of(invocation: Invocation, notes: dict[Finding, None] | None = None) -> Release:
    """The one asked for, else the one pinned, else the last with the form of a pasted command.

    `notes` hears of a version that was taken from a workflow or a Makefile.
    """
    experiments = EXPERIMENTS if invocation.experiment_mode else frozenset(invocation.experiments)
    root, version = paths.absolute(invocation.working_dir), invocation.terragrunt_version
    if version is None and (pin := terragrunt_pin(root, invocation.untrusted)):
        version = pin.version
        if pin.in_script and notes is not None:
            message = f"taking Terragrunt to be {version}, as this line says"
            message += f"; others say {', '.join(pin.others)}" if pin.others else ""
            place = Location(paths.relative(pin.file, root), pin.line)
            help = "set terragrunt_version in tgdag.toml, as tgdag init does"
            notes[Finding("release-from-script", "note", message, place, help=help)] = None
    return named_release(invocation.last_release if version is None else version, experiments)


def passed_value(invocation: Invocation, name: str, variables: Mapping[str, str]) -> Any:
    """For an option that is no field: what its flag gives, else one of `variables`, else None."""
    flags = Flags([name])
    for typed in invocation.passed_on:
        flags.take(deque(typed))
    if flags.uses:
        return flags.values()[name]
    found = _variables(TABLE[name], variables, "run")
    return _value(TABLE[name], found) if found else None


def environment(invocation: Invocation) -> tuple[dict[str, str], frozenset[str]]:
    """What `get_env` sees, and the names among it that were given to tgdag."""
    own = {} if invocation.untrusted else invocation.process
    filed: dict[str, str] = {}
    for file in invocation.env_files:
        if invocation.untrusted:
            refuse_links_out(file)
        filed |= _env_file(file)
    variables = {**invocation.default_env, **own, **filed}
    if "env_files" not in invocation.given:
        variables |= {**invocation.env_over_files, **own}
    named = frozenset({*invocation.default_env, *filed, *invocation.env})
    return variables | dict(invocation.env), named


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


def _variables(row: Row, variables: Mapping[str, str], scope: Scope) -> _Found:
    owners: dict[str, Spelling | None] = {} if row.read_by(scope) else {row.variable: None}
    owners |= {name: each for each in row.spellings for name in each.variables(scope)}
    return {name: (each, variables[name]) for name, each in owners.items() if variables.get(name)}


def _value(row: Row, found: _Found) -> Any:
    """Lists are comma-separated, and those of several variables unite."""
    if row.kind not in ("list", "pairs"):
        name, (_, text) = next(iter(found.items()))
        return row.value([text], name)
    items = (item.strip() for _, text in found.values() for item in text.split(","))
    return row.value(filter(None, items), " or ".join(found))


def _with_variables(pasted: Invocation, flags: _Values, found: Mapping[str, _Found]) -> Invocation:
    by_variable = {name: _value(FIELDS[name], each) for name, each in found.items() if each}

    def under(values: Mapping[str, Any]) -> _Values:
        """A flag replaces its variable, but `--experiment` adds to it."""
        both = (*by_variable.get("experiments", ()), *values.get("experiments", ()))
        return by_variable | dict(values) | ({"experiments": both} if both else {})

    given, told = under(flags), under(pasted.told)
    if "source_map" in told:  # Terragrunt never sees tgdag's own flag, so its map still holds
        given["source_map"] = {**told["source_map"], **given["source_map"]}
    return pasted._replace(given=given, told=told, settings=find_settings(given))


def _layered(invocation: Invocation) -> Invocation:
    """With what is `given` over the profile, and that over the top level of tgdag.toml."""
    given = dict(invocation.given)
    top, profile = defaults(
        invocation.settings, given.get("profile"), given.get("untrusted", False)
    )
    if invocation.words:  # it is exactly that run, and Terragrunt does not read tgdag.toml
        if paths.is_within(paths.absolute("."), paths.absolute(top.get("working_dir", "."))):
            top.pop("working_dir", None)  # typed inside the tree, it runs from there
        top = {name: value for name, value in top.items() if not _is_the_runs_own(name)}
    values = _overlaid(top, profile)
    if "filters_file" in given:
        values.pop("no_filters_file", None)
    env = values.pop("env", {})
    top_env = frozenset(env) - profile.get("env", {}).keys()
    over_files = profile.get("env", {}) if "env_files" in profile else env
    values = {name: Invocation._field_defaults[name] for name in FIELDS} | _overlaid(values, given)
    return invocation._replace(
        **values, default_env=env, top_env=top_env, env_over_files=over_files
    )


def _is_the_runs_own(name: str) -> bool:
    """Whether only a pasted command itself can set this option."""
    row = FIELDS[name]
    return row.effect == "selection" or bool(row.read_by("run") and row.path != "from here")


def _overlaid(under: Mapping[str, Any], over: Mapping[str, Any]) -> _Values:
    """A list replaces a list. Tables are merged by key."""
    shared = (name for name in under.keys() & over.keys() if isinstance(over[name], Mapping))
    return {**under, **over} | {name: {**under[name], **over[name]} for name in shared}


def _joined(flags: _Values, pasted: Invocation) -> _Values:
    told = dict(pasted.told)
    if pasted.directory != ".":
        told["working_dir"] = os.path.join(pasted.directory, told.get("working_dir", ""))
    for name in flags.keys() & told.keys() - {"working_dir"}:
        if flags[name] != told[name] and not isinstance(flags[name], Mapping):
            message = f"{FIELDS[name].flag} differs from the Terragrunt command"
            raise InputError(message, help="say it once, in the Terragrunt command")
    joined = _overlaid(told, flags)
    if "working_dir" in flags and "working_dir" in told:
        # tgdag's own is where the command is typed, unless both name the same place.
        inner = os.path.join(flags["working_dir"], told["working_dir"])
        same = paths.absolute(flags["working_dir"]) == paths.absolute(told["working_dir"])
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
                help = f"to make tgdag heed it, pass {FIELDS[option].flag}"
                notices.append(Finding("unread-variable", "warning", message, help=help))
    return notices


def _fit(invocation: Invocation, uses: list[Use], release: Release) -> list[Finding]:
    """Refuses a command that runs no queue, and warns of one that the release would refuse."""
    many = invocation.all or invocation.filters or invocation.filter_affected
    if invocation.graph and many:
        raise InputError("Terragrunt refuses --graph together with --all or --filter")
    if not (many or invocation.graph):
        raise InputError("this Terragrunt command runs one unit", help="add --all or --graph")
    help = "name the release in use with --terragrunt-version"
    current = (x for x in uses if x.option in FIELDS and "-terragrunt-" not in x.typed[0])
    messages = [
        f"Terragrunt {release} has no --{spelling.name}, so the real run would differ or fail"
        for spelling in dict.fromkeys(
            x.spelling for x in current if not FIELDS[x.option].unprefixed
        )
        if release.version < spelling.since
    ]
    if last := invocation.last_release:
        if str(release) == last and not invocation.terragrunt_version:
            message = f"taking the release to be {last}, the last with this form of the command"
            return [Finding("old-command", "note", message, help=help)]
        if release.version[:2] > tuple(map(int, last.split("."))):
            messages.append(f"this form of the command ended with {last}, before {release}")
    return [Finding("other-release", "warning", message, help=help) for message in messages]
