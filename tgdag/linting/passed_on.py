"""Rules for what discovery notices besides: lint reports these as it gets them."""

from __future__ import annotations

from tgdag.linting.rule import from_discovery

RULES = (
    from_discovery(
        "nested-include",
        "error",
        "An included file has an include of its own.",
        "Terragrunt allows one level. Its listings drop the file's edges, and a run fails.",
        "Include both files from the unit, or use read_terragrunt_config.",
    ),
    from_discovery(
        "unit-and-stack",
        "error",
        "A directory has both a terragrunt.hcl and a terragrunt.stack.hcl.",
        "Terragrunt then lists nothing at all for the tree, and run --all fails.",
        "Move one of the two files.",
    ),
    from_discovery(
        "json-unit",
        "warning",
        "A directory has only a terragrunt.hcl.json.",
        "Terragrunt does not list it or queue it, and fails if a unit depends on it.",
        "Write the configuration as terragrunt.hcl.",
    ),
    from_discovery(
        "repeated-block",
        "warning",
        "A file has two locals, dependencies, exclude or bare include blocks.",
        "Terragrunt refuses the second one, and its listings lose the unit's edges.",
        "Join the blocks, or label the includes.",
    ),
    from_discovery(
        "dependency-inputs",
        "warning",
        "dependency.NAME.inputs is read.",
        "Terragrunt no longer offers it, and its listings lose the unit's edges.",
        "Make the value an output of the dependency.",
    ),
    from_discovery(
        "dependency-on-stack",
        "warning",
        "A dependency names a stack, before Terragrunt 1.1.",
        "The run does not wait for the stack's units.",
        "Depend on the units in the stack.",
    ),
    from_discovery(
        "exposed-inputs",
        "warning",
        "An edge uses the inputs of an exposed include that declares dependencies.",
        "Those inputs are null while Terragrunt builds its graph, so it loses the unit's edges.",
        "Move the value to the included file's locals.",
    ),
    from_discovery(
        "unresolved-exclude",
        "warning",
        "An exclude block cannot be worked out.",
        "The unit may or may not run. If Terragrunt fails on it too, it loses the unit's edges.",
        "Give tgdag the missing value with --env, --feature or --assume.",
    ),
    from_discovery(
        "unresolved-source",
        "warning",
        "A source that a filter asks about cannot be worked out.",
        "The unit may or may not belong to the selection.",
        "Give tgdag the missing value with --env, --feature or --assume.",
    ),
    from_discovery(
        "unresolved-stack",
        "warning",
        "The units of a stack cannot be worked out, so the graph is incomplete.",
        "Those units, and their edges, are not linted.",
        "For a remote source, run tgdag fetch or terragrunt stack generate first.",
    ),
)
