"""The graph that `tofu graph` would draw for a module, worked out from its files alone.

Besides resources it has the tool's helpers: local values, variables, outputs and providers, and
two for each module call. `module.m (start)` holds the call's `count`, `for_each` and `depends_on`,
and all that is inside waits for it; `module.m` waits for all that is inside.

- A reference anywhere in a block makes an edge, and both arms of a conditional count.
- A module's input holds up only the resources that use it.
- `module.m.id` and `module.m["k"].id` wait for what that output uses. `module.m`, `module.m[*].id`
  and `module.m[each.key].id` wait for the whole module.
- A reference in a `provider` block holds up every resource that uses that configuration.
- An `import` block makes no edge, as in OpenTofu. Terraform draws one for a reference in its `id`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

from tgdag.base import limits
from tgdag.base.diagnostics import Exit, Finding, InputError, Location, TgdagError, suggest
from tgdag.resources.wiring import EdgeKind, Resource, Wire, Wiring
from tgdag.terraform.declarations import Declaration
from tgdag.terraform.module_instance import ModuleInstance
from tgdag.terraform.module_outline import Outline, ProviderName, outline_of
from tgdag.terraform.module_references import Use
from tgdag.terraform.modules import Call, Module, ModuleReader

_MOST_HINTS = 20
"""Each "did you mean" searches the whole module."""


@dataclass(frozen=True, slots=True)
class _Frame:
    """A module in the place where one call puts it."""

    module: Module
    outline: Outline
    scope: ModuleInstance
    """Its variables, from which the source of a call may be built."""
    address: str = ""
    providers: Mapping[ProviderName, str] = field(default_factory=dict)
    """The vertices of the configurations that it is passed or inherits."""
    instances: int | None = 1
    callers: tuple[str, ...] = ()
    """The real directories of the modules around it."""

    def vertex(self, name: str) -> str:
        return f"{self.address}.{name}" if self.address else name


def wire_module(
    reader: ModuleReader,
    root: Module,
    name: str,
    installed: Mapping[str, str],
    scope: ModuleInstance,
) -> Wiring:
    """`installed` gives the directories of remote modules by their keys, as in `vpc.subnets`."""
    wirer = _Wirer(reader, installed)
    pending = [_Frame(root, wirer.outline(root), scope)]
    while pending:
        pending += wirer.add(pending.pop())
    findings = tuple(dict.fromkeys(wirer.findings))
    return Wiring(name, "module", wirer.resources, wirer.wires, findings)


class _Wirer:
    def __init__(self, reader: ModuleReader, installed: Mapping[str, str]) -> None:
        self.resources: dict[str, Resource] = {}
        self.wires: dict[str, list[Wire]] = {}
        self.findings: list[Finding] = []
        self._reader = reader
        self._installed = installed
        self._outlines: dict[str, Outline] = {}
        self._real = cache(reader.files.resolve)

    def outline(self, module: Module) -> Outline:
        if module.errors:
            raise TgdagError(*(_quiet(f) for error in module.errors for f in error.findings))
        if module.directory not in self._outlines:
            outline = self._outlines[module.directory] = outline_of(module, self._reader)
            unparsed = (finding for error in outline.errors for finding in error.findings)
            self.findings += [replace(_quiet(f), exit=Exit.UNDECIDED) for f in unparsed]
        return self._outlines[module.directory]

    def add(self, frame: _Frame) -> list[_Frame]:
        """Wire one module, and give the frames of those that it calls."""
        outline = frame.outline
        called = {name: self._called(frame, call) for name, call in frame.module.calls.items()}
        for name, item in outline.items.items():
            self._declare(
                frame,
                frame.vertex(name),
                item.location.bare,
                lasts=name in frame.module.resources,
            )
            self._wire(frame, frame.vertex(name), item.uses, called)
        own = {name: frame.vertex(vertex) for name, vertex in outline.providers.items()}
        passed = {name for name in outline.placeholders if name in frame.providers}
        providers = {**frame.providers, **{name: own[name] for name in own if name not in passed}}
        for address, block in frame.module.resources.items():
            item = outline.items[address]
            mode = "managed" if block.type == "resource" else block.type
            instances = _times(frame.instances, item.instances)
            place = block.location.bare
            self.resources[frame.vertex(address)] = Resource(
                mode, frame.address, place, instances, _provisioned(block)
            )
            if item.provider in providers:
                self.wires[frame.vertex(address)].append(
                    Wire(providers[item.provider], place, "implicit")
                )
        inner = (self._call(frame, call, called, providers) for call in frame.module.calls.values())
        return [child for child in inner if child]

    def _call(
        self,
        frame: _Frame,
        call: Call,
        called: Mapping[str, Module | None],
        providers: Mapping[ProviderName, str],
    ) -> _Frame | None:
        address, place = frame.vertex(f"module.{call.name}"), call.declaration.location.bare
        item, module = frame.outline.calls[call.name], called[call.name]
        self._declare(frame, address, place, lasts=True)
        self._declare(frame, _start(address), place, lasts=False)
        self.wires[address].append(Wire(_start(address), place, "implicit", firm=False))
        self._wire(frame, _start(address), item.uses, called)
        for variable, uses in item.inputs.items():
            declared = module is not None and variable in module.variables
            self._wire(frame, f"{address}.var.{variable}" if declared else address, uses, called)
        if module is None:
            self.resources[address] = Resource("module", frame.address, place)
            self.wires[address] = [wire._replace(firm=False) for wire in self.wires[address]]
            return None
        outline = self.outline(module)
        inherited = {
            name: vertex
            for name, vertex in providers.items()
            if not name.alias and name not in outline.placeholders
        }
        for inside, outside in item.providers.items():
            if outside in providers:
                inherited[outline.provider_name(inside)] = providers[outside]
            else:
                inherited.pop(outline.provider_name(inside), None)
        callers = (*frame.callers, self._real(frame.module.directory))
        instances = _times(frame.instances, item.instances)
        passed = frame.scope.passed_to(call.declaration)
        scope = ModuleInstance(self._reader, module, passed, called_by=call.declaration)
        return _Frame(module, outline, scope, address, inherited, instances, callers)

    def _called(self, frame: _Frame, call: Call) -> Module | None:
        call = frame.scope.resolved(call)
        address = frame.vertex(f"module.{call.name}")
        key = ".".join(address.split(".")[1::2])
        directory = (self._installed.get(key) if call.remote else None) or call.directory
        files, place = self._reader.files, call.location.bare
        if directory is None:
            self.findings.append(_unread(address, call, place))
            return None
        if files.kind(directory) != "dir":
            raise InputError(
                f"the source of {address} is no directory: {files.shown(directory)}", place
            )
        if self._real(directory) in (*frame.callers, self._real(frame.module.directory)):
            raise InputError(f"{address} calls a module that it is part of", place)
        limits.NESTING.check(len(frame.callers), place)
        return self._reader.read(directory)

    def _declare(self, frame: _Frame, vertex: str, place: Location, *, lasts: bool) -> None:
        """Only a vertex that `lasts` is in an apply whether or not a change needs it."""
        wires = self.wires.setdefault(vertex, [])
        limits.RESOURCE_GRAPH.check(len(self.wires), place)
        if frame.address:
            wires.append(Wire(_start(frame.address), place, "implicit"))
            self.wires[frame.address].append(Wire(vertex, place, "implicit", firm=lasts))

    def _wire(
        self, frame: _Frame, vertex: str, uses: Iterable[Use], called: Mapping[str, Module | None]
    ) -> None:
        for use in uses:
            target = self._target(frame, use, called)
            if target is not None and target != vertex:
                kind: EdgeKind = "explicit" if use.explicit else "implicit"
                unread = use.output and called.get(use.subject.removeprefix("module.")) is None
                wire = Wire(target, use.location.bare, kind, use.output if unread else use.key)
                self.wires.setdefault(vertex, []).append(wire)

    def _target(self, frame: _Frame, use: Use, called: Mapping[str, Module | None]) -> str | None:
        kind, _, name = use.subject.partition(".")
        if kind == "module" and name in called:
            module = called[name]
            through_output = module is not None and use.output in module.outputs
            return frame.vertex(use.subject + (f".output.{use.output}" if through_output else ""))
        if use.subject in frame.outline.items:
            return frame.vertex(use.subject)
        # A root variable leads nowhere, and JSON hides the blocks that bind `x.key` and `x.value`.
        if kind != "var" and name.partition(".")[0] not in ("key", "value"):
            self.findings.append(_undeclared(use, frame, hint=len(self.findings) < _MOST_HINTS))
        return None


def _provisioned(resource: Declaration) -> tuple[str, ...]:
    whens = (
        inner.attributes.get("when") for inner in resource.blocks if inner.type == "provisioner"
    )
    return tuple("delete" if when and "destroy" in when.text else "create" for when in whens)


def _start(address: str) -> str:
    return f"{address} (start)"


def _times(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first * second


def _quiet(finding: Finding) -> Finding:
    return replace(finding, location=finding.location and finding.location.bare)


def _unread(address: str, call: Call, place: Location) -> Finding:
    cause = "is remote" if call.source else "cannot be worked out"
    return Finding(
        "unread-module",
        "error",
        f"cannot see inside {address}: its source {cause}",
        place,
        details=("it is shown as one node, which waits for all of its inputs",),
        help="run tgdag fetch, or `tofu get` in the module, or give the output of `tofu graph`",
        exit=Exit.UNDECIDED,
    )


def _undeclared(use: Use, frame: _Frame, *, hint: bool) -> Finding:
    known = chain(frame.outline.items, (f"module.{name}" for name in frame.module.calls))
    nearest = suggest(use.subject, known) if hint else None
    return Finding(
        "undeclared-reference",
        "error",
        f"{use.subject} is not declared in this module",
        use.location.bare,
        help=nearest or "if Terragrunt generates it, give the unit's directory",
        exit=Exit.UNDECIDED,
    )
