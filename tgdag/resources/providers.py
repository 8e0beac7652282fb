"""The life of each provider plugin in a trace, and the crashes among them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tgdag.base.diagnostics import Finding, Location
from tgdag.terraform.trace import Event

_SCHEMA = "GetProviderSchema"


@dataclass(frozen=True, slots=True)
class Plugin:
    """One process. Each phase of a run starts its own, so several per provider are normal."""

    path: str
    pid: int
    unit: str
    started: str | None = None
    """The time of day; None if the trace's level hides starts."""
    protocol: int | None = None
    network: str | None = None
    socket: str | None = None
    calls: Mapping[str, int] = field(default_factory=dict)
    exit_line: int | None = None
    error: str | None = None
    """How it exited, if not cleanly: `signal: killed`, `exit status 2`."""
    crashed: bool = False
    resources: tuple[str, ...] = ()
    """Those whose calls it left unanswered."""
    failed_calls: tuple[str, ...] = ()

    @property
    def binary(self) -> str:
        """The trace may come from another platform."""
        return re.split(r"[/\\]", self.path)[-1]


class Override(NamedTuple):
    provider: str
    directory: str
    line: int


@dataclass(frozen=True, slots=True)
class ProviderReport:
    plugins: tuple[Plugin, ...]
    """In start order."""
    unattributed_calls: int
    """Made while several plugins ran, none of which logged the requests that it received."""
    overrides: tuple[Override, ...]
    findings: tuple[Finding, ...]


@dataclass(slots=True)
class _Life:
    plugin: Plugin
    sent: Counter[str] = field(default_factory=Counter)
    """Calls that the tool logged while this was its only plugin."""
    received: Counter[str] = field(default_factory=Counter)
    """Requests that the plugin logged itself."""
    shared: Counter[str] = field(default_factory=Counter)
    """Calls that the tool logged while this was the newest of several."""

    def update(self, **changes: object) -> None:
        self.plugin = replace(self.plugin, **changes)  # type: ignore[arg-type]


class _Run:
    """One unit's plugins. Most lines name no process, so they go to the one that they can mean."""

    def __init__(self, lives: list[_Life]) -> None:
        self._lives = lives
        self._running: list[_Life] = []
        self._forcing = False

    def take(self, event: Event) -> None:
        fields = event.fields
        match event.kind:
            case "started" if life := self._new_life(event, event.time):
                self._running.append(life)
                self._forcing = False
            case "protocol" if waiting := [x for x in self._running if not x.plugin.protocol]:
                waiting[0].update(protocol=_number(fields.get("version")))
            case "socket" if waiting := [x for x in self._named(event) if not x.plugin.socket]:
                waiting[0].update(socket=fields.get("address"), network=fields.get("network"))
            case "request" if len(named := self._named(event)) == 1 and "tf_rpc" in fields:
                named[0].received[fields["tf_rpc"]] += 1
            case "call" if fields["call"] != "Close":
                self._count(fields["call"], 1)
            case "cached":
                self._count(_SCHEMA, -1)
            case "forced":
                self._forcing = bool(self._running)
            case "exited":
                self._exit(event)

    def _new_life(self, event: Event, started: str | None) -> _Life | None:
        path, pid = event.fields.get("path") or event.fields.get("plugin"), _pid(event)
        if not path or pid is None:
            return None
        self._lives.append(_Life(Plugin(path, pid, event.unit, started)))
        return self._lives[-1]

    def _named(self, event: Event) -> list[_Life]:
        return [life for life in self._running if life.plugin.binary == event.fields["binary"]]

    def _count(self, call: str, step: int) -> None:
        ready = [life for life in self._running if life.plugin.protocol]
        if ready:
            (ready[0].sent if len(ready) == 1 else ready[-1].shared)[call] += step

    def _exit(self, event: Event) -> None:
        pid, error = _pid(event), event.fields.get("error")
        life = next((life for life in self._running if life.plugin.pid == pid), None)
        self._running = [other for other in self._running if other is not life]
        # The tool itself kills a plugin that is slow to leave when its work is done.
        dismissed = self._forcing and error == "signal: killed"
        self._forcing = False
        if life := life or self._new_life(event, None):
            life.update(exit_line=event.line, error=error, crashed=bool(error) and not dismissed)


def _pid(event: Event) -> int | None:
    return _number(event.fields.get("pid") or event.fields.get("id"))


def _number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch("[0-9]{1,18}", text) else None


def follow_plugins(events: Iterable[Event], file: str) -> ProviderReport:
    lives: list[_Life] = []
    runs: dict[str, _Run] = defaultdict(lambda: _Run(lives))
    overrides: dict[str, Override] = {}
    symptoms: dict[tuple[object, ...], Event] = {}
    for event in events:
        if event.kind == "override":
            provider = "/".join(event.fields["provider"].split("/")[-2:])
            directory = event.fields["directory"].strip()
            overrides.setdefault(provider, Override(provider, directory, event.line))
        elif event.kind in ("no-response", "failed-call"):
            subject = event.fields.get("address") or event.fields["call"]
            # The closing error repeats what the trace said; a later run has started more plugins.
            symptoms.setdefault((event.unit, subject, len(lives)), event)
        else:
            runs[event.unit].take(event)
    unexplained = [event for event in symptoms.values() if not _blame(event, lives)]
    plugins = tuple(replace(x.plugin, calls=dict(x.received or +x.sent)) for x in lives)
    unattributed = sum((+life.shared).total() for life in lives if not life.received)
    listed = tuple(sorted(overrides.values()))
    findings = [
        *_crashes(plugins, unexplained, file),
        *(_override_warning(override, file) for override in listed),
        *_level_note(plugins, file),
    ]
    return ProviderReport(plugins, unattributed, listed, tuple(findings))


def _blame(symptom: Event, lives: list[_Life]) -> bool:
    """Put an unanswered call down to the nearest bad exit, of the resource's provider if any is."""
    address = symptom.fields.get("address")

    def distance(life: _Life) -> tuple[bool, int]:
        provider = life.plugin.binary.removeprefix("terraform-provider-").partition("_")[0]
        own = f".{provider}_" in f".{address}"
        return not own, abs((life.plugin.exit_line or 0) - symptom.line)

    suspects = [life for life in lives if life.plugin.error and life.plugin.unit == symptom.unit]
    if not suspects:
        return False
    life = min(suspects, key=distance)
    if address:
        life.update(crashed=True, resources=(*life.plugin.resources, address))
    else:
        life.update(crashed=True, failed_calls=(*life.plugin.failed_calls, symptom.fields["call"]))
    return True


def _crashes(plugins: Iterable[Plugin], unexplained: list[Event], file: str) -> Iterator[Finding]:
    advice = "an object that it was creating may exist without being in the state"
    for plugin in (plugin for plugin in plugins if plugin.crashed):
        during = f" during {', '.join(plugin.failed_calls)}" if plugin.failed_calls else ""
        yield Finding(
            "provider-crash",
            "error",
            f"{plugin.binary} (pid {plugin.pid}) crashed{during}: {plugin.error}",
            Location(file, plugin.exit_line or 0),
            plugin.unit or None,
            details=tuple(f"no response for {address}" for address in plugin.resources),
            help=advice if "ApplyResourceChange" in plugin.failed_calls else None,
        )
    for event in unexplained:
        if address := event.fields.get("address"):
            message = f"the plugin of {address} did not respond; its exit is not in this log"
            place = Location(file, event.line)
            yield Finding("provider-crash", "error", message, place, event.unit or None)


def _override_warning(override: Override, file: str) -> Finding:
    return Finding(
        "dev-override",
        "warning",
        f"dev_overrides loads {override.provider} from {override.directory}",
        Location(file, override.line),
        help="version constraints and the lock file do not apply to it",
    )


def _level_note(plugins: Iterable[Plugin], file: str) -> Iterator[Finding]:
    if any(plugin.started is None for plugin in plugins):
        yield Finding(
            "trace-level",
            "note",
            "this log has plugins' exits without their starts",
            Location(file),
            help="set TF_LOG=TRACE, and also TF_LOG_PATH, since Terragrunt drops the lower levels",
        )
