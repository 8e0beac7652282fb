"""The commands, as a typer application."""

import os
from importlib import import_module
from typing import Annotated

import typer

from tgdag.base.version import VERSION
from tgdag.cli import console

# Each is a function or a group in a module here, with its line in the overview. Only the one that
# is called is imported.
_COMMANDS = {
    "init": ("init.init", "Look at the repository, and write its tgdag.toml."),
    "list": ("listing_help.list_units", "List the units and stacks, as terragrunt list does."),
    "find": ("listing_help.find_units", "Print units for scripts, as terragrunt find does."),
    "dag": ("listing_help.dag", "Print the graph as DOT, as terragrunt dag graph does."),
    "show": ("relations.show", "Show a unit's source, state and edges, or list them all."),
    "why": ("relations.why", "Show why one unit waits for another."),
    "graph": ("graph.graph", "Draw the graph."),
    "fetch": ("fetch.fetch", "Bring remote catalogs and modules into the cache."),
    "verify": ("verify.verify", "Compare the graph with that of the installed Terragrunt."),
    "lint": ("lint.lint", "Find the defects that would surface halfway through an apply."),
    "review": ("review.review", "Say whether a change is safe, and what it will run."),
    "affected": ("affected.affected", "List the units that a change touches, and why."),
    "ci": ("ci.ci", "Write a CI pipeline that keeps the order across machines."),
    "plans": ("plans.plans", "Sum up and gate the plans of a whole run."),
    "simulate": ("simulate.simulate", "Predict the order and total time of run --all."),
    "tune": ("tune.tune", "Find the best parallelism, and what holds a run back."),
    "watch": ("watch.watch", "See a run while it happens, and know when it will end."),
    "check": ("check.check", "Say what broke in a run, and whether it kept the order."),
    "logs": ("logs.logs", "Print each unit's lines together, in run order."),
    "tf": ("tf.tf", "Look inside a unit: resources, state, plans and providers."),
}
_ALIASES = {"ls": "list", "fd": "find"}


def _print_version(wanted: bool) -> None:
    if wanted:
        console.emit(f"tgdag {VERSION}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """List a Terragrunt tree's dependency graph, predict its run and check its logs.

    tgdag needs no Terragrunt binary and runs nothing from the tree. Only fetch needs a network.
    Every command also takes --no-color, --all-findings, and --debug to show a traceback.

    Exit codes: 0 nothing wrong, 1 an error-level finding, 2 unusable input, 3 cannot tell.
    """


def build_app(command: str | None = None, *, overview: bool = False) -> typer.Typer:
    """The application with every command, or with just `command`. An `overview` only lists them."""
    names = [*_COMMANDS, *_ALIASES]
    wanted = [name for name in names if name == command]
    app = typer.Typer(
        name="tgdag",
        no_args_is_help=True,
        add_completion=not wanted,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={
            "help_option_names": ["-h", "--help"],
            "max_content_width": 100,
            # Left at None, --help would have typer import pydantic in order to convert that.
            "default_map": {"help": False, **{name: {"help": False} for name in wanted}},
        },
    )
    app.callback()(_root)
    for name in wanted or names:
        place, summary = _COMMANDS[_ALIASES.get(name, name)]
        if overview:
            app.command(name, help=summary, hidden=name in _ALIASES)(lambda: None)
            continue
        from tgdag.cli.options import Parser

        file, member = place.split(".")
        module = vars(import_module(f"tgdag.cli.{file}"))
        if isinstance(module[member], typer.Typer):
            app.add_typer(module[member], name=name, no_args_is_help=True)
        else:
            app.command(name, cls=module.get("OwnParser", Parser), hidden=name in _ALIASES)(
                module[member]
            )
    return app


def run_app(words: list[str]) -> None:
    words = [*words[1:], "--help"] if words[:1] == ["help"] else words
    names_one = any(word in _COMMANDS or word in _ALIASES for word in words)
    overview = not names_one and "_TGDAG_COMPLETE" not in os.environ
    build_app(words[0] if words else None, overview=overview)(args=words, prog_name="tgdag")
