"""Every rule, in the order in which they are listed."""

from __future__ import annotations

from tgdag.linting import passed_on
from tgdag.linting.rules import (
    cycle,
    duplicate_state_key,
    forbidden_dependency,
    hidden_dependency,
    invalid_config,
    missing_dependency,
    missing_mock,
    mock_on_apply,
    not_runnable,
    redundant_edge,
    state_in_cache,
    syntax_error,
    undeclared_dependency,
    unknown_output,
    unused_dependency,
)

RULES = {
    rule.name: rule
    for rule in (
        syntax_error.RULE,
        cycle.RULE,
        missing_dependency.RULE,
        undeclared_dependency.RULE,
        unknown_output.RULE,
        duplicate_state_key.RULE,
        forbidden_dependency.RULE,
        invalid_config.RULE,
        hidden_dependency.RULE,
        mock_on_apply.RULE,
        missing_mock.RULE,
        state_in_cache.RULE,
        not_runnable.RULE,
        unused_dependency.RULE,
        redundant_edge.RULE,
        *passed_on.RULES,
    )
}
