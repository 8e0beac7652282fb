"""Writes an invocation out: the one source of every command that tgdag prints, and of CI jobs.

A printed command is pasted as it stands, into a shell that tgdag cannot see. So it carries all that
the answer rested on, and names its units itself. What it may not show, it takes from a variable in
a way that fails while that is unset:

    STAGE=dev aws-vault exec dev -- terragrunt run --all --filter '{./db}' --no-filters-file \\
        -- apply -var password="${VAR_password:?}"
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, pairwise
from typing import Any, NamedTuple

from tgdag.base import paths
from tgdag.base.diagnostics import Finding, InputError, some
from tgdag.base.redaction import CREDENTIALS, is_secret_name
from tgdag.base.unit_names import GENERATED_DIRECTORY
from tgdag.invocation.exact_filter import filter_to_run
from tgdag.invocation.flags import flag_name
from tgdag.invocation.options import (
    FIELDS,
    OLD_PREFIX,
    TABLE,
    Invocation,
    Scope,
    with_effect,
)
from tgdag.invocation.reading import ASSIGNMENT, LAST_WITH_OLD_FLAGS, run_flags
from tgdag.invocation.releases import Release
from tgdag.invocation.resolving import source_maps

_SETTING = re.compile(r"(?P<flag>-[\w-]+=)?(?P<name>[A-Za-z_][\w.-]*)=(?P<value>.*)", re.DOTALL)
_PLAIN = re.compile(
    r"|true|false|yes|no|on|off|\d{1,3}|trace|debug|info|warn|error|[a-z]{2}(?:-[a-z]+)+-\d"
    r"|(?: ?-[a-z]+(?:-[a-z]+)*(?:=false|=\d{1,3}[sm]?)?)+",
    re.IGNORECASE,
).fullmatch
"""Values that are no secret under any name: switches, small numbers, log levels, regions, flags."""
chooses_a_place = re.compile(
    r"AWS_(?:DEFAULT_)?(?:PROFILE|REGION)|AWS_ENDPOINT_URL\w*|ARM_(?:SUBSCRIPTION|TENANT)_ID"
    r"|(?:GOOGLE|GOOGLE_CLOUD|CLOUDSDK_CORE)_PROJECT|KUBE_?CONFIG(?:_PATH)?|KUBE_CTX|TF_WORKSPACE"
).fullmatch
"""The tool and its providers read these by themselves. They are no secrets."""
_SHORT = re.compile(r"-[A-Za-z]").fullmatch
_STEERS_THE_TOOL = re.compile(r"TF_VAR_\w+|TF_CLI_ARGS(?:_\w+)?").fullmatch


class Shell(str):
    """A word that is written for the shell already."""


class Ask(NamedTuple):
    """A value that tgdag does not know. The command takes it from this variable."""

    variable: str


Carried = dict[str, str | Ask | None]
"""The variables of a command. One that is None must be unset."""


class UnsafeError(InputError):
    """No command can be written that does what it should, and nothing else."""

    rule = "no-command"


def no_command(purpose: str, error: InputError) -> Finding:
    message = f"there is no safe command {purpose}: {error.message}"
    return Finding(UnsafeError.rule, "warning", message, error.location, help=error.help)


def variables_of(names: Iterable[str]) -> list[str]:
    """The variables by which Terragrunt takes these options."""
    return [x for name in names for each in TABLE[name].spellings for x in each.variables("run")]


EVALUATING_FLAGS = [
    name
    for name in with_effect("evaluation")
    if FIELDS[name].read_by("run") and name != "working_dir"
]
_PASSED_ON = frozenset(variables_of(with_effect("passed on")))
_LOGGING = frozenset(variables_of(with_effect("logging")))
_OF_FIELDS = frozenset(variables_of(FIELDS))
_CHOOSE_UNITS = frozenset(variables_of(["working_dir", *with_effect("selection")]))


def steers_a_run(name: str) -> bool:
    """Whether a variable changes what a run does, though no configuration reads it."""
    return bool(name in _PASSED_ON or chooses_a_place(name) or _STEERS_THE_TOOL(name))


def selecting_variables(invocation: Invocation) -> list[str]:
    """Those that are set, and would add to the units that a written command names."""
    around = {**invocation.process, **invocation.variables}
    return [name for name in sorted(_CHOOSE_UNITS) if around.get(name)]


def evaluation_of(invocation: Invocation) -> dict[str, Any]:
    """The options that make Terragrunt evaluate the units as tgdag did, wherever they were set."""
    values = {
        name: invocation.told.get(name) if FIELDS[name].stand_in else getattr(invocation, name)
        for name in EVALUATING_FLAGS
    }
    return {name: value for name, value in values.items() if value}


def own_flags(
    invocation: Invocation, names: Iterable[str], rebase: Callable[[str], str]
) -> list[str]:
    """The tgdag flags that repeat what was given, by a variable too. tgdag.toml speaks for itself.

    `rebase` turns a path from the current directory into one from where the flags will be used.
    """
    given = {name: invocation.given[name] for name in names if name in invocation.given}
    theirs = source_maps(invocation)[1]  # tgdag's flag would give these another meaning
    if "source_map" in given:
        given["source_map"] = {x: to for x, to in given["source_map"].items() if x not in theirs}
    values = {name: FIELDS[name].with_paths(value, rebase) for name, value in given.items()}
    return [word for name in values for word in _flag(name, values[name], FIELDS[name].flag)]


def listing_words(invocation: Invocation) -> list[str]:
    """The arguments with which `terragrunt find` lists the same units, with their edges."""
    chosen = {name: getattr(invocation, name) for name in with_effect("selection")}
    values = {"working_dir": os.path.abspath(invocation.working_dir), **evaluation_of(invocation)}
    values |= {name: value for name, value in chosen.items() if value}
    return ["find", *_flags({"dag": True, "dependencies": True, "json": True, **values}, "find")]


def selection_of(units: Sequence[str], release: Release) -> dict[str, Any]:
    """The options that select these units and no other, whatever files of filters there are."""
    if not units:
        raise UnsafeError("there is no unit to run")
    if release.has_filters:
        return {"filters": [filter_to_run(unit) for unit in units], "no_filters_file": True}
    for unit in units:
        if re.search(r"[\\*?\[\]{},]|^\s|\s$", unit):
            cause, help = "takes its path for a pattern", "rename its directory"
        elif GENERATED_DIRECTORY in unit.split("/") and not release.names_generated_units:
            cause, help = "cannot select a unit of a stack", "upgrade Terragrunt"
        else:
            continue
        raise UnsafeError(f"Terragrunt {release} cannot run {unit} alone: it {cause}", help=help)
    return {"include_dirs": [as_argument(unit) for unit in units], "strict_include": True}


def as_argument(path: str) -> str:
    """A relative path that no program takes for a flag."""
    return f"./{path}" if path.startswith("-") else path


def _flag(name: str, value: Any, flag: str) -> list[str]:
    if TABLE[name].kind == "switch":
        return [flag if value else f"{flag}=false"]
    texts = [value] if isinstance(value, Shell) else TABLE[name].texts(value)
    return [word for text in texts for word in (flag, text)]


def _flags(values: Mapping[str, Any], scope: Scope, old: bool = False) -> Iterator[str]:
    for name, value in values.items():
        if spelling := TABLE[name].read_by(scope):
            renamed = old and spelling.old and not TABLE[name].unprefixed
            flag = OLD_PREFIX + spelling.old if renamed else spelling.name
            yield from _flag(name, value, f"--{flag}")


def spelled(values: Mapping[str, Any], release: Release) -> list[str]:
    """The flags that give a run of this release these values, by the names of their rows."""
    return [*_flags(values, "run", old=not release.has_run_command)]


def passing_on(values: Mapping[str, Any], release: Release) -> tuple[tuple[str, ...], ...]:
    """The same, as an invocation's `passed_on`."""
    return tuple(tuple(spelled({name: value}, release)) for name, value in values.items())


class Writer:
    """Writes commands for a POSIX shell. `needed` gathers the variables that must be set first.

    `is_public` tells of a value that the repository itself shows it. `quote` writes a plain word.
    """

    def __init__(
        self, is_public: Callable[[str], bool], quote: Callable[[str], str] = shlex.quote
    ) -> None:
        self.needed: dict[str, str] = {}
        """By name, what each stands for."""
        self._is_public, self._quote = is_public, quote
        self._values: dict[str, str | None] = {}
        self._expansions: dict[str, Shell] = {}
        self._process: Mapping[str, str] = {}

    @property
    def guard(self) -> list[str]:
        """A first step, if one is needed, that fails unless all that is `needed` is set."""
        return [" ".join([":", *self._expansions.values()])] if self.needed else []

    @property
    def remarks(self) -> list[Finding]:
        if not self.needed:
            return []
        message = f"the command fails until you set {some(list(self.needed), 8)}"
        details = tuple(f"{name}: {meaning}" for name, meaning in self.needed.items())
        return [Finding("set-first", "note", message, details=details)]

    def required(
        self, name: str, meaning: str, value: str | None = None, check: str = ":?"
    ) -> Shell:
        """An expansion that fails while it is unset. It gets another name than `name` if that
        stands for a different value already, here or in tgdag's own shell."""
        first = re.sub(r"\W", "_", name, flags=re.ASCII)
        names = (first if number == 1 else f"{first}_{number}" for number in count(1))
        name = next(x for x in names if self._values.get(x, self._process.get(x, value)) == value)
        self._values[name], self.needed[name] = value, meaning
        return self._expansions.setdefault(name, Shell(f'"${{{name}{check}}}"'))

    def words_of(self, name: str, meaning: str) -> Shell:
        """Like `required`, for a variable that holds several words."""
        return Shell(self.required(name, f"{meaning}, with spaces between them").strip('"'))

    def arguments(self, command: Iterable[str]) -> str:
        """The tool's command and its arguments alone."""
        return self._joined(self._hidden(command, "VAR_"))

    def write(
        self,
        invocation: Invocation,
        release: Release,
        command: Sequence[str],
        *,
        selection: Mapping[str, Any] | None = None,
        variables: Mapping[str, str | Ask | None] | None = None,
    ) -> str:
        """`command` on the units of `selection`, or else on the unit in the current directory."""
        if invocation.unseen:
            help = "if it changes nothing, give tgdag check the Terragrunt command alone, after --"
            raise UnsafeError(f"tgdag cannot see {invocation.unseen}", help=help)
        self._process = invocation.process
        words = [
            *self._variables(invocation, variables or {}),
            *self._hidden(map(_emptied, invocation.wrapper), ""),
            invocation.program,
            *self._arguments(invocation, release, [*self._hidden(command, "VAR_")], selection),
        ]
        return self._joined(words)

    def _joined(self, words: Iterable[str]) -> str:
        return " ".join(word if isinstance(word, Shell) else self._quote(word) for word in words)

    def _arguments(
        self,
        invocation: Invocation,
        release: Release,
        command: list[str],
        selection: Mapping[str, Any] | None,
    ) -> list[str]:
        typed_old = invocation.last_release == LAST_WITH_OLD_FLAGS and release.version < (0, 85, 0)
        old = typed_old or not release.has_run_command
        values = evaluation_of(invocation)
        if selection:
            values = _place_and_schedule(invocation) | values
        flags = [*_flags(selection or {}, "run", old)]
        flags += (word for typed in invocation.passed_on for word in self._passed_on(typed))
        for before, word in pairwise(["", *_flags(values, "run", old)]):
            feature = before == FIELDS["features"].flag
            flags += self._hidden([word], "FEATURE_") if feature else [self._without_secrets(word)]
        if selection:
            return (
                ["run-all", *command, *flags] if old else ["run", "--all", *flags, "--", *command]
            )
        as_shortcut = old or not flags or command[0] == "stack"
        return [*command, *flags] if as_shortcut else ["run", *flags, "--", *command]

    def _variables(
        self, invocation: Invocation, variables: Mapping[str, str | Ask | None]
    ) -> list[str]:
        """Flags take the place of Terragrunt's own. One that selects units would add to the flags,
        so it is emptied."""
        words = [f"{name}=" for name in selecting_variables(invocation)]
        for name, value in variables.items():
            if value is None or name in _OF_FIELDS or not ASSIGNMENT.fullmatch(f"{name}="):
                continue
            if isinstance(value, Ask):
                meaning = f"the value of {name} that is meant; it chooses the state or the account"
                value = self.required(
                    value.variable, meaning, self._process.get(value.variable), "?"
                )
            known = chooses_a_place(name) or name in _PASSED_ON or name in _LOGGING
            words.append(f"{name}={self._value(name, value, name, public=bool(known))}")
        unset = [x for name, value in variables.items() if value is None for x in ("-u", name)]
        return [*(["env", *unset] if unset else []), *map(Shell, words)]

    def _passed_on(self, typed: tuple[str, ...]) -> Iterator[str]:
        flag, equals, value = typed[0].partition("=")
        if not (equals or typed[1:]) or isinstance(typed[-1], Shell):
            yield from typed
            return
        row = TABLE.get(run_flags().option_of(flag) or "")
        name = f"TG_{flag_name(flag).upper()}"
        public = row is not None and not row.secret
        text = self._value(flag, value if equals else typed[1], name, public=public)
        yield from [Shell(f"{self._quote(flag)}={text}")] if equals else [flag, Shell(text)]

    def _hidden(self, words: Iterable[str], prefix: str) -> Iterator[str]:
        """For the words of a wrapper or of the tool: without the values of `NAME=VALUE`, as after
        `-var`, of flags such as `--token`, and of a wrapper's `-p`, whose name does not tell."""
        for before, word in pairwise(["", *words]):
            flag, equals, value = word.partition("=")
            if isinstance(word, Shell):
                yield word
            elif found := _SETTING.fullmatch(word):
                name = found["name"]
                public = not prefix and bool(chooses_a_place(name))
                text = self._value(name, found["value"], prefix + name, public=public)
                yield Shell(f"{found['flag'] or ''}{name}={text}")
            elif equals and (is_secret_name(flag_name(flag)) or (not prefix and _SHORT(flag[:2]))):
                yield Shell(
                    f"{self._quote(flag)}={self._value(flag, value, flag_name(flag).upper())}"
                )
            elif (
                "=" not in before
                and not flag_name(word)
                and (
                    is_secret_name(flag_name(before))
                    or (not prefix and _SHORT(before) and "/" not in word)
                )
            ):
                yield Shell(self._value(before, word, flag_name(before).upper()))
            else:
                yield self._without_secrets(word)

    def _value(self, owner: str, value: str, variable: str, *, public: bool = False) -> str:
        """The value of a variable or flag called `owner`: itself if it is known to be no secret."""
        if isinstance(value, Shell) or value in ("", "true", "false"):
            return value
        secret = is_secret_name(owner) and not (public and owner.startswith("-"))
        if not secret and (public or _PLAIN(value) or self._is_public(value)):
            shown = self._without_secrets(value)
            return shown if isinstance(shown, Shell) else self._quote(shown)
        return self.required(variable, f"the value of {owner}", value)

    def _without_secrets(self, word: str) -> str:
        if isinstance(word, Shell):
            return word
        if (found := _SETTING.fullmatch(word)) and is_secret_name(name := found["name"]):
            if not _PLAIN(found["value"]):
                hidden = self.required(name.upper(), f"the value of {name}", found["value"])
                return Shell(f"{found['flag'] or ''}{name}={hidden}")
        elif found := CREDENTIALS.search(word):
            hidden = self.required("CREDENTIALS", "the credentials in an address", found[0])
            rest = self._without_secrets(word[found.end() :])
            rest = rest if isinstance(rest, Shell) or not rest else self._quote(rest)
            return Shell(self._quote(word[: found.start()]) + hidden + rest)
        return word


def _emptied(word: str) -> str:
    """As in `docker run -e TG_FILTER=./dev/**`, which would select more than the flags do."""
    name = word.partition("=")[0]
    return f"{name}=" if "=" in word and name in _CHOOSE_UNITS else word


def _place_and_schedule(invocation: Invocation) -> dict[str, Any]:
    """A switch that only tgdag.toml sets is left out: it may have been meant for plans alone."""
    values = {} if invocation.working_dir == "." else {"working_dir": invocation.working_dir}
    for name in ("excludes_file", *with_effect("schedule")):
        value = getattr(invocation, name)
        if name in invocation.given or (value and FIELDS[name].kind == "integer"):
            values[name] = value
    return values


def in_directory(directory: str, command: str) -> str:
    """The shell's own directory stays as it is."""
    if directory == ".":
        return command
    return f"(cd {shlex.quote(as_argument(directory))} && {command})"


def way_to(path: str, start: str = ".") -> str:
    return paths.relative(paths.absolute(path), paths.absolute(start))
