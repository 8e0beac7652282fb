"""Plans that were made from the wrong outputs: mocks, or real ones that are about to change.

Nothing in a plan marks a value as a mock. For each expression that reads a dependency:

1. It is evaluated with the mocks, and with the real outputs that the dependency's plan shows. If
   the plan has the first result and not the second, it holds the mock. So `cidrsubnet(mock, 8, 1)`
   is found, and a mock that equals the real value is not reported.
2. If it cannot be evaluated, the plan holds the mock where the dependency has no such output yet.
3. If the dependency has no plan either, the mock's strings are looked for. Finding none proves
   nothing, and is `mock-unchecked`.

OpenTofu refuses a saved plan whose mock came through `inputs`, but only in that unit's turn, when
the units before it have been applied.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Literal

from tgdag.base.diagnostics import Finding, Severity
from tgdag.hcl.values import Value
from tgdag.plan_review.evidence import Evidence
from tgdag.plan_review.upstream import Upstream
from tgdag.plan_review.uses import Read, Use, find_uses, read_configs
from tgdag.plan_review.values import ABSENT, dig, same, strings
from tgdag.terraform.plan import Change, Plan
from tgdag.units.unit import Unit

Sign = Literal["value", "no-real-output", "cannot-tell"]

_TELLING = 4
"""A shorter string turns up in any plan by chance."""


def find_hazards(
    unit: Unit,
    plan: Plan,
    outputs_of: Callable[[str], Mapping[str, Change] | None],
    read_saved_files: Callable[[], Mapping[str, str]],
) -> Iterator[Finding]:
    read = read_configs(unit.config)
    upstreams, steady = {}, True
    for block in (*(unit.borrowed_blocks if read else ()), *unit.dependency_blocks):
        if (members := unit.tree.units_of_stack(block.target)) is None:
            plans = {"": outputs_of(block.target) if block.target else None}
        else:
            plans = {name: outputs_of(path) for name, path in members.items()}
        steady = steady and not block.mocks and all(map(_steady, plans.values()))
        upstreams[block.name] = (
            Upstream.of(block, plans[""]) if members is None else Upstream.of_stack(block, plans)
        )
    if steady:
        return
    evidence = Evidence(plan, {name: x.given for name, x in upstreams.items()}, read_saved_files)
    # The mocks of a disabled block are its outputs by design.
    enabled = dict.fromkeys(name for name, x in upstreams.items() if x.block.enabled is not False)
    for use in filter(evidence.reaches_plan, find_uses(unit, read)):
        by_block: dict[str, list[Read]] = {}
        for each in use.reads(enabled):
            by_block.setdefault(each.dependency, []).append(each)
        for name, reads in by_block.items():
            yield from _judge(unit.path, use, reads, upstreams[name], evidence)


def _judge(
    unit: str, use: Use, reads: list[Read], upstream: Upstream, evidence: Evidence
) -> Iterator[Finding]:
    mocked = [read for read in reads if dig(upstream.mocks, read.path) is not ABSENT]
    if mocked and (sign := _sign_of_mock(use, mocked, upstream, evidence)):
        yield _mock_finding(unit, use, mocked, upstream, sign)
    elif read := _stale_read(use, reads, upstream, evidence):
        yield _stale_finding(unit, use, read, upstream)


def _steady(outputs: Mapping[str, Change] | None) -> bool:
    return all(change.idle for change in (outputs or {}).values())


def _sign_of_mock(
    use: Use, reads: list[Read], upstream: Upstream, evidence: Evidence
) -> Sign | None:
    name = upstream.block.name
    # A value is innocent if the real outputs give it too, or if it comes out the same without any.
    real: list[Value] = [x for x in (upstream.before, upstream.after) if x is not None]
    alibis = []
    for outputs in (*real, ABSENT):
        alibis.append(evidence.agreement(use, name, outputs))
        if alibis[-1].get(""):
            return None
    innocent = {key for alibi in alibis for key, agrees in alibi.items() if agrees}
    verdicts = [
        agrees
        for outputs in (upstream.mocks, upstream.given)
        for key, agrees in evidence.agreement(use, name, outputs).items()
        if key not in innocent
    ]
    if any(verdicts):
        return "value"
    if any(all(alibi.values()) for alibi in alibis) or (use.is_direct and None not in verdicts):
        return None
    if None in verdicts and upstream.before is not None:
        # The dependency's plan is better evidence than a string that may have another origin.
        return "no-real-output" if any(upstream.lacks(read.path) for read in reads) else None
    # Something else in the expression is unknown, or is not here what it was in the run.
    suspects = _mock_strings(reads, upstream).difference(strings(real))
    if any(evidence.mentions(use, text) for text in suspects):
        return "value"
    if None not in verdicts:
        return None
    return "no-real-output" if upstream.block.skip_outputs is True else "cannot-tell"


def _mock_strings(reads: list[Read], upstream: Upstream) -> set[str]:
    texts = strings([dig(upstream.mocks, read.path) for read in reads])
    return {text for text in texts if len(text) >= _TELLING}


def _mock_finding(
    unit: str, use: Use, reads: list[Read], upstream: Upstream, sign: Sign
) -> Finding:
    read = next((read for read in reads if upstream.lacks(read.path)), reads[0])
    block, mocks = upstream.block, upstream.block.mocks
    assert mocks is not None
    target = block.target or block.name
    if sign == "cannot-tell":
        message = f"cannot tell whether the plan of {unit} holds the mock of {read}, in {use}"
        advice = f"add the plan of {target}" + (", or --out-dir" if use.kind == "file" else "")
        return Finding("mock-unchecked", "warning", message, read.location, unit, help=advice)

    severity: Severity = "error"
    advice = f"apply {target} first, then plan {unit} again"
    if block.skip_outputs is True:
        cause, advice = "skip_outputs is true, so mocks are all that it gets", "remove skip_outputs"
        severity = "warning" if mocks.allowed_for("apply") else "error"
    elif upstream.before is None:
        cause = f"{target} has no plan here to show its real output"
        # With no real value to rule out, `true` or `443` may well be both.
        severity = "error" if _mock_strings(reads, upstream) else "warning"
    elif upstream.lacks(read.path):
        cause = f"{target} has no such output until it is applied"
    else:
        cause, advice = f"{target} has another value by now", f"plan {unit} again"
    mock = dig(upstream.mocks, read.path)
    value = f' is "{mocks.outside_text.hidden(mock)[:80]}", and' if isinstance(mock, str) else ""
    return Finding(
        "mock-in-plan",
        severity,
        f"the plan of {unit} holds the mock of {read}, in {use}",
        read.location,
        unit,
        details=(f"the mock{value} is set at {mocks.location}", cause),
        help=advice,
        related=(mocks.location,),
    )


def _stale_read(use: Use, reads: list[Read], upstream: Upstream, evidence: Evidence) -> Read | None:
    if upstream.before is None or upstream.after is None:
        return None
    for read in reads:
        before, after = dig(upstream.before, read.path), dig(upstream.after, read.path)
        if before is not after and not same(before, after):
            old = evidence.agreement(use, read.dependency, upstream.before)
            new = evidence.agreement(use, read.dependency, upstream.after)
            dropped = any(agrees and key not in new for key, agrees in old.items())
            return read if dropped or not all(new.values()) else None
    return None


def _stale_finding(unit: str, use: Use, read: Read, upstream: Upstream) -> Finding:
    target = upstream.block.target
    output = f"its output {read.path[0]}" if read.path else "its outputs"
    return Finding(
        "stale-input",
        "warning",
        f"the plan of {unit} is already out of date: {target} is to change {output}",
        read.location,
        unit,
        details=(f"{use} was planned from the old {read}",),
        help=f"apply {target} first, then plan {unit} again",
    )
