"""Would `state push` be accepted? The rules are tried in the tools' own order."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Literal

from tgdag.base.diagnostics import Exit, Finding, Location, counted
from tgdag.terraform.state import Instance, State

Reason = Literal[
    "no-source",
    "forced",
    "empty-destination",
    "no-lineage",
    "other-lineage",
    "higher-serial",
    "lower-serial",
    "forked",
    "identical",
]

_REFUSALS: dict[Reason, str] = {
    "no-source": "check the command that wrote the source",
    "other-lineage": "check that both belong to this unit; -force would overwrite the destination",
    "lower-serial": "pull the current state and redo the edit; -force would undo the later writes",
    "forked": "if the source is an edit of the current state, add 1 to its serial",
}
_BOOKKEEPING = (
    "status",
    "schema_version",
    "sensitive_attributes",
    "private",
    "identity",
    "dependencies",
    "create_before_destroy",
)


@dataclass(frozen=True, slots=True)
class PushVerdict:
    source: State | None
    destination: State | None
    reason: Reason
    explanation: str
    dropped: tuple[str, ...]
    """The managed objects that an accepted push takes out of the state."""
    findings: tuple[Finding, ...]

    @property
    def accepted(self) -> bool:
        return self.reason not in _REFUSALS


def check_push(
    source: State | None, destination: State | None, *, force: bool, piped: bool = False
) -> PushVerdict:
    """A `piped` destination may be empty because the pull failed."""
    reason, explanation = _decide(source, destination, force)
    dropped = () if reason in _REFUSALS else _dropped(source, destination)
    findings = []
    if reason in _REFUSALS:
        message = "`state push` would fail and change nothing"
        findings.append(Finding("push-refused", "error", message, help=_REFUSALS[reason]))
    elif piped and destination is None:
        message = "nothing came on stdin, so there is no state yet, or the pull failed"
        help = "if there is no state, name a file that does not exist in place of -"
        findings.append(Finding("empty-stdin", "error", message, help=help, exit=Exit.UNDECIDED))
    elif destination and dropped:
        findings.append(_drop_warning(dropped, destination))
    return PushVerdict(source, destination, reason, explanation, dropped, tuple(findings))


def _decide(source: State | None, destination: State | None, force: bool) -> tuple[Reason, str]:
    if source is None:
        return "no-source", "the source is an empty file"
    if force:
        return "forced", "-force skips every check"
    if destination is None:
        return "empty-destination", "there is no state at the destination"
    if destination.empty:
        return "empty-destination", "the destination has no resources and no outputs"
    if not source.lineage or not destination.lineage:
        return "no-lineage", "with a lineage missing, serials and content are not compared"
    if source.lineage != destination.lineage:
        return "other-lineage", "the lineages differ, so the states are unrelated"
    new, old = source.serial or 0, destination.serial or 0
    if new > old:
        return "higher-serial", f"the source's serial {new} is above the destination's {old}"
    if new < old:
        return "lower-serial", f"the source's serial {new} is below the destination's {old}"
    if _content(source) != _content(destination):
        return "forked", f"both have serial {new}, but their content differs"
    return "identical", f"both have serial {new} and the same content"


def _content(state: State) -> object:
    """What the tools compare: each state as they would write it out again."""
    outputs = {
        name: json.dumps([output.sensitive, output.value, output.type], sort_keys=True)
        for name, output in state.outputs.items()
    }
    checks = sorted(json.dumps(check, sort_keys=True) for check in state.check_results)
    return {instance.name: _as_written(instance) for instance in state.instances}, outputs, checks


def _as_written(instance: Instance) -> object:
    fields = [instance.record.get(key) or None for key in _BOOKKEEPING]
    # Attributes are copied as text, so the order of their keys counts.
    return instance.provider, json.dumps(instance.attributes), json.dumps(fields, sort_keys=True)


def _dropped(source: State | None, destination: State | None) -> tuple[str, ...]:
    if source is None or destination is None:
        return ()
    kept = {instance.name for instance in source.instances}
    managed = (each.name for each in destination.instances if each.address.mode == "managed")
    return tuple(name for name in managed if name not in kept)


def _drop_warning(dropped: tuple[str, ...], destination: State) -> Finding:
    return Finding(
        "push-drops-resources",
        "warning",
        f"the push would drop {counted(len(dropped), 'object')} from the state",
        Location(destination.file),
        details=dropped,
        help="a dropped object is not destroyed, only no longer managed; keep a copy of the state",
    )
