"""The text of a unit's files, for a quick look at what it may do."""

from __future__ import annotations

import re

from tgdag.config.reads import configs_read
from tgdag.config.stacks import generated_by
from tgdag.units.unit import Unit


def texts_of(unit: Unit) -> list[str]:
    """Of every file that is evaluated for it."""
    stacks = (member.file.config for member in generated_by(unit.tree.context, unit.directory))
    configs = [x for config in (unit.config, *stacks) for x in (config, *configs_read(config))]
    return [file.body.source.text for config in configs for file in config.files]


def exported_variables(directory: str) -> set[str]:
    """The variables whose `TF_VAR_` name is in a tracked file, such as a workflow or a script."""
    from tgdag.base.git import tracked_text

    found = tracked_text(directory, "-ho", "TF_VAR_[[:alnum:]_-]+")
    return set(re.findall(r"TF_VAR_(\S+)", found))


def names_variables(unit: Unit) -> bool:
    """False if it cannot read any environment variable."""
    known = unit.tree.summaries.get(unit.directory)
    if known and known.names_variables is not None:
        return known.names_variables
    return unit.at_hand and any("get_env" in text for text in texts_of(unit))
