"""The resource graph of a unit: its source, with the files that Terragrunt adds to it."""

from __future__ import annotations

from dataclasses import replace

from tgdag.base.diagnostics import Exit, Finding, InputError, TgdagError
from tgdag.config.explain import unknown_finding
from tgdag.hcl.values import Unknown
from tgdag.resources.sources import wire_directory
from tgdag.resources.wiring import Wiring
from tgdag.sources.copies import how_to_get
from tgdag.units.unit import Unit


def wire_unit(unit: Unit) -> Wiring:
    if unit.source_directory is None:
        raise _without_files(unit)
    found = unit.module
    # A generated file may fail to parse only because part of its text is unknown. That is a doubt.
    errors = [
        error
        for error in found.module.errors
        if error.location is None or error.location.file not in found.generated
    ]
    findings = list(unit.config.problems)
    if findings and not found.module.files:
        raise TgdagError(*findings)
    wiring = wire_directory(unit.tree.modules, replace(found.module, errors=errors), unit.path)
    if found.doubt:
        message = f"{unit.path} may have more resources than these: {found.doubt}"
        findings.append(
            Finding("incomplete-module", "error", message, unit.location, exit=Exit.UNDECIDED)
        )
    return wiring._replace(findings=(*findings, *wiring.findings))


def _without_files(unit: Unit) -> TgdagError:
    written = unit.config.attribute("terraform", "source")
    place = written.location if written else unit.location
    if isinstance(unit.source, Unknown):
        message = f"cannot tell the source of {unit.path}"
        return TgdagError(unknown_finding("unknown-source", message, place, unit.source))
    otherwise = "name a local copy with --source-map URL=DIR, or give the output of `tofu graph`"
    return InputError(
        f"the source of {unit.path} is not on this disk",
        place.bare,  # an address may hold a token
        help=how_to_get(unit.remote, otherwise) if unit.remote else otherwise,
    )
