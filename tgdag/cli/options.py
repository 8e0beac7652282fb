"""Gives tgdag's own commands the options of the table. typer only shows and completes them."""

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand

from tgdag.api.loading import Workspace as Workspace
from tgdag.cli.loading import opened
from tgdag.cli.words import EVERYWHERE, heed_colour
from tgdag.invocation.flags import Flags
from tgdag.invocation.options import FIELDS, Effect, Invocation, Scope, for_any_command, with_effect
from tgdag.invocation.resolving import resolve

_Command = Callable[..., None]
_Resolver = Callable[..., Invocation]
_PREFIX = "table_"
"""Of the name of a parameter that stands for a row."""

TextOrJson = Literal["text", "json"]
Format = Annotated[TextOrJson, typer.Option(help="The output format.")]
Output = Annotated[
    str | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to stdout.")
]
Base = Annotated[
    str | None,
    typer.Option(
        metavar="REF", help="Compare from the merge base with REF. Default: the default branch."
    ),
]
Head = Annotated[
    str | None, typer.Option(metavar="REF", help="Compare up to REF, not the working tree.")
]
ByProfile = Annotated[
    bool, typer.Option("--by-profile", help="Evaluate each unit as its profile says, as ci does.")
]
Plans = Annotated[
    str | None,
    typer.Option("--plans", metavar="DIR", help="The plans to apply: Terragrunt's --json-out-dir."),
]
Seed = Annotated[int, typer.Option(metavar="N", help="The seed of all that is random.")]


class Parser(TyperCommand):
    """Has the table's reader take its flags out, and leaves the command's own to typer."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # the shell is completing a word
            return super().parse_args(ctx, args)
        rows = {
            x: x.name.removeprefix(_PREFIX)
            for x in self.params
            if (x.name or "").startswith(_PREFIX)
        }
        own = (x for x in self.params if x not in rows and not getattr(x, "is_flag", True))
        names = list(rows.values())
        flags = Flags([*EVERYWHERE, *names])
        left = flags.take_all(args, [flag for each in own for flag in each.opts])
        heed_colour(flags)
        given = flags.values(names)
        if "command_line" in names and "--" in left:
            from tgdag.invocation.reading import as_command_line

            end = left.index("--")
            line = as_command_line(left[end + 1 :])
            given |= {"command_line": line} if line else {}
            left = [*left[:end], *self.after_dashes(left[end + 1 :], starts_terragrunt=bool(line))]
        ctx.meta[_PREFIX] = given
        declared = inspect.signature(self.callback).parameters if self.callback else {}
        for each in self.params:
            if each.name in declared:
                _spare_conversion(each, declared[each.name].annotation)
        return super().parse_args(ctx, self.spelled_out(left))

    def after_dashes(self, words: Sequence[str], *, starts_terragrunt: bool) -> list[str]:
        """Words that do not start Terragrunt are the command's arguments, as in `-- -odd.log`."""
        return [] if starts_terragrunt else ["--", *words]

    def spelled_out(self, words: list[str]) -> list[str]:
        """For a command with a form that typer cannot read."""
        return words


def _spare_conversion(parameter: Any, annotation: object) -> None:
    """Let a value pass that already has the declared type, or is one of the declared choices.

    To convert even None, typer imports pydantic, which takes longer than linting a small tree.
    """
    if get_origin(annotation) is not Annotated:
        return
    declared, convert = get_args(annotation)[0], parameter.process_value
    allowed = (declared,) if declared == list[str] else get_args(declared) or (declared,)

    def process_value(ctx: Any, value: Any) -> Any:
        if value and isinstance(value, list | tuple) and list[str] in allowed:
            value = list(value)
        elif value not in allowed and type(value) not in allowed:
            return convert(ctx, value)
        return parameter.callback(ctx, parameter, value) if parameter.callback else value

    parameter.process_value = process_value


def takes(
    *extra: str,
    effects: Sequence[Effect] = ("evaluation", "selection"),
    scope: Scope = "tgdag",
    resolver: _Resolver = resolve,
    formats: Sequence[str] = (),
    **helps: str,
) -> Callable[[_Command], _Command]:
    """Give a command a `Workspace` as its first parameter, from the options with those `effects`
    and the `extra` ones.

    `helps` are further options, each with the command's own words for it; none hides it.
    """
    names = list(dict.fromkeys([*for_any_command(*effects), *extra, *helps]))
    # An option that the command words for itself means something else than its variable does.
    heeded = [name for name in names if not (name == "command" and name in helps)]

    def with_options(command: _Command) -> _Command:
        @functools.wraps(command)
        def wrapper(context: typer.Context, **arguments: Any) -> None:
            own = {key: value for key, value in arguments.items() if not key.startswith(_PREFIX)}
            with opened(resolver(context.meta[_PREFIX], os.environ, scope, heeded)) as workspace:
                command(workspace, **own)

        _, *declared = inspect.signature(command, eval_str=True).parameters.values()
        first = inspect.Parameter(
            "context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context
        )
        shared = [
            _parameter(name, helps.get(name, FIELDS[name].help), names, formats) for name in names
        ]
        parameters = [first, *declared, *shared]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return with_options


def takes_run(
    *extra: str, resolver: _Resolver = resolve, **helps: str
) -> Callable[[_Command], _Command]:
    """For a command that can be given the run's own command line."""
    of_a_run = with_effect("evaluation", "selection", "command", "schedule")
    return takes(*of_a_run, *extra, effects=(), scope="run", resolver=resolver, formats=(), **helps)


def _parameter(
    name: str, help: str, names: Sequence[str], formats: Sequence[str]
) -> inspect.Parameter:
    row = FIELDS[name]
    flags = [f"--{spelling.name}" for spelling in row.spellings] + [f"-{row.short}"] * bool(
        row.short
    )
    if name == "config" and "settings_file" in names:  # there --config is tgdag.toml
        flags = ["--terragrunt-config"]
    option = typer.Option(
        *flags,
        metavar=row.metavar,
        help=help,
        hidden=not help,
        autocompletion=(lambda: list(formats)) if name == "format" else None,
    )
    switch = row.kind == "switch"
    return inspect.Parameter(
        _PREFIX + name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if switch else None,
        annotation=Annotated[bool if switch else str | None, option],
    )
