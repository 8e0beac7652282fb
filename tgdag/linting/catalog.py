"""Every rule, in the order in which they are listed."""

from __future__ import annotations

from tgdag.linting import passed_on
from tgdag.linting.rules import (
    cycle,
    duplicate_state_key,
    failing,
    forbidden_dependency,
    hidden_dependency,
    input_type,
    invalid_config,
    invalid_mock,
    missing_dependency,
    missing_input,
    missing_mock,
    mock_on_apply,
    not_runnable,
    redundant_edge,
    skipped_outputs,
    state_in_cache,
    syntax_error,
    undeclared_dependency,
    undeclared_reference,
    unknown_output,
    unordered_dependency,
    unused_dependency,
    unused_input,
)

RULES = {
    rule.name: rule
    for rule in (
        syntax_error.RULE,
        cycle.RULE,
        missing_dependency.RULE,
        undeclared_dependency.RULE,
        unknown_output.RULE,
        *failing.RULES,
        undeclared_reference.RULE,
        duplicate_state_key.RULE,
        forbidden_dependency.RULE,
        invalid_config.RULE,
        hidden_dependency.RULE,
        unordered_dependency.RULE,
        missing_input.RULE,
        unused_input.RULE,
        input_type.RULE,
        skipped_outputs.RULE,
        mock_on_apply.RULE,
        missing_mock.RULE,
        invalid_mock.RULE,
        state_in_cache.RULE,
        not_runnable.RULE,
        unused_dependency.RULE,
        redundant_edge.RULE,
        *passed_on.RULES,
    )
}
