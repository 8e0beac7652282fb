"""`tgdag tf`: the graph, state, plans and providers inside one unit."""

from importlib import import_module

import typer

# Each module has `register(app)`.
_MODULES = ("graph", "walk", "moved", "state", "push_check", "saved_plan", "providers")


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        help="Look inside a unit: resources, state, plans and providers.\n\n"
        "These commands read files that OpenTofu or Terraform wrote. They run neither tool, "
        "change no state and print no attribute values.\n\n"
        "Example: tgdag tf state terraform.tfstate",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    for module in _MODULES:
        import_module(f"{__name__}.{module}").register(group)
    app.add_typer(group, name="tf")
