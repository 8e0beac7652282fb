"""`verify`: hold tgdag's graph against the installed Terragrunt's."""

import json
import os
import re
import shutil
import subprocess
from typing import Annotated

import typer

from tgdag.base.diagnostics import Exit, InputError, exit_code
from tgdag.base.logfile import strip_escapes
from tgdag.cli import console
from tgdag.cli.loading import environment, load_graph
from tgdag.cli.options import Format, TextOrJson, TreeOptions, reads_tree
from tgdag.graph.comparison import compare
from tgdag.render.comparison import comparison_data, render_comparison
from tgdag.render.formats.json import findings_data, render_json


@reads_tree
def verify(
    tree: TreeOptions,
    terragrunt: Annotated[
        str, typer.Option(metavar="PROGRAM", help="The Terragrunt binary to ask.")
    ] = "terragrunt",
    format: Format = TextOrJson.TEXT,
) -> None:
    """Compare tgdag's graph with that of the installed Terragrunt.

    This runs terragrunt find, and Terragrunt executes the tree's run_cmd, sops and cloud calls.
    Use it only on a tree that you trust. Exits 1 if the two differ.

    Example: tgdag verify --working-dir live
    """
    if tree.untrusted:
        raise InputError("verify has Terragrunt run the tree's commands, which --untrusted forbids")
    program = shutil.which(terragrunt)
    if program is None:
        help = "install Terragrunt, or pass --terragrunt PROGRAM"
        raise InputError(f"cannot find the program {terragrunt}", help=help)
    version = _version(program)
    tree = tree._replace(terragrunt_version=tree.terragrunt_version or version)
    graph = load_graph(tree, "find", expand_stacks=False, listing=True)
    differences = compare(graph, _their_listing(program, tree))
    findings = graph.findings + graph.cycle_findings()
    if format is TextOrJson.JSON:
        data = comparison_data(version, differences)
        console.emit(render_json({**data, "findings": findings_data(findings)}))
    else:
        console.emit(render_comparison(graph, version, differences, console.painter()))
    console.report(findings)
    code = exit_code(findings)
    raise typer.Exit(Exit.FINDING if differences and code != Exit.BAD_INPUT else code)


def _run(program: str, *arguments: str, variables: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        [program, *arguments],
        env={**os.environ, **(variables or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        check=False,
    )
    if done.returncode:
        said = next(filter(None, strip_escapes(done.stderr).splitlines()), "nothing")
        raise InputError(f"terragrunt {arguments[0]} exited {done.returncode} and said: {said}")
    return done.stdout


def _version(program: str) -> str | None:
    """Some builds, conda-forge's among them, do not say which release they are."""
    match = re.search(r"\d+\.\d+\.\d+", _run(program, "--version"))
    try:
        able = "--dependencies" in _run(program, "find", "--help")
    except InputError:
        able = False
    if not able:
        message = "this Terragrunt is too old: it has no find --dag --dependencies"
        raise InputError(message, help="pass --terragrunt with release 0.79 or later")
    return match[0] if match else None


def _their_listing(program: str, tree: TreeOptions) -> dict[str, list[str]]:
    repeated = {
        "--filter": [
            *(tree.filters or ()),
            *(f"{{{pattern}}}" for pattern in tree.include_dirs or ()),
            *(f"!{{{pattern}}}" for pattern in tree.exclude_dirs or ()),
            *(f"reading={file}" for file in tree.units_reading or ()),
        ],
        "--feature": tree.features,
        "--experiment": tree.experiments,
        "--filters-file": tree.filters_file and [tree.filters_file],
        "--working-dir": [os.path.abspath(tree.working_dir)],
    }
    switches = {
        "--filter-affected": tree.filter_affected,
        "--no-filters-file": tree.no_filters_file,
        "--external": tree.external,
        "--no-hidden": tree.no_hidden,
    }
    flags = [f"{flag}={value}" for flag, values in repeated.items() for value in values or ()]
    flags += [flag for flag, given in switches.items() if given]
    command = ("find", "--dag", "--dependencies", "--json", *flags)
    output = _run(program, *command, variables=environment(tree))
    try:
        # What run_cmd prints comes first.
        entries = json.loads(output[output.rfind("\n[") + 1 :])
        return {entry["path"]: entry.get("dependencies", []) for entry in entries}
    except (ValueError, LookupError, TypeError):
        raise InputError("terragrunt find did not print a JSON listing") from None


def register(app: typer.Typer) -> None:
    app.command("verify")(verify)
