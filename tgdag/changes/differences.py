"""What differs in a unit between two revisions, by name. No value is kept or shown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tgdag.base.files import AbsentContent
from tgdag.changes.matching import Matcher
from tgdag.changes.reasons import MOST_REASONS
from tgdag.changes.watch import Watch
from tgdag.config.config import Config, ConfigFile
from tgdag.config.parts import Part, Section
from tgdag.config.reads import configs_read
from tgdag.config.stacks import generated_by, member_source
from tgdag.hcl.outline import Body
from tgdag.hcl.unknowns import Fingerprints
from tgdag.hcl.values import Unknown, Value
from tgdag.sources.remotes import Address
from tgdag.units.blocks import clashing_generates, generate_sections
from tgdag.units.unit import Unit

_WORDS = {
    "added": "new unit",
    "moved": "moved from {}",
    "input": "input {} changed",
    "source": "source changed",
    "ref": "module ref {}",
    "module": "module file {} changed",
    "file": "file {} changed",
    "generate": "generated file {} changed",
    "backend": "backend changed",
    "hook": "hook or arguments {} changed",
    "dependency": "dependency {} changed",
    "setting": "{} changed",
    "unknown": "{} may have changed",
}
FILES = ("module", "file")
MAY_ALTER_OUTPUTS = ("module", "source", "ref", "generate", "moved")
_COMPARED_APART = ("include", "locals", "inputs", "generate", "remote_state")


class Change(NamedTuple):
    kind: str
    """One of the keys of `_WORDS`."""
    name: str

    def __str__(self) -> str:
        return self.worded(self.name)

    def worded(self, name: str) -> str:
        """With `name` in the place of its own."""
        return _WORDS[self.kind].format(name)


_Facets = dict[Change, Value]
"""Each part of a configuration, by the change that it would be."""


class Differences:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._fingerprint = Fingerprints()
        self._effects = cache(_effects)

    def between(self, old: Unit, new: Unit, watches: Iterable[Watch]) -> tuple[Change, ...]:
        """Empty only if the unit is certainly the same, in any environment."""
        files = self._files(new, list(watches))
        try:
            found = [*self._configuration(old, new), *files]
            if not found and any(x.tree.context.asked_environment for x in (old, new)):
                then, now = (x.tree.in_any_environment.unit_at(x.path) for x in (old, new))
                found += self._configuration(then, now)
        except AbsentContent:
            found = files or [Change("unknown", "configuration")]
        return tuple(dict.fromkeys(found))

    def _files(self, unit: Unit, watches: list[Watch]) -> list[Change]:
        """The changed files that no value of the configuration speaks for."""
        files = unit.tree.files
        evaluated = {x.path for x in watches if x.role == "value" and x.path.endswith(".hcl")}
        evaluated |= {unit.config_path, files.origin(unit.config_path)}
        found: dict[str, Change] = {}
        guessed = []
        for watch in watches:
            for path in self._matcher.seen_by(watch) if watch.role != "value" else ():
                if watch.guess:
                    guessed = [Change("unknown", "a file that it reads")]
                    break
                if len(found) == MOST_REASONS:
                    break
                if not (watch.via == "unit" and path in evaluated):
                    kind = "module" if watch.role == "module" else "file"
                    found.setdefault(path, Change(kind, files.shown(path)))
        return [*found.values()] or guessed

    def _configuration(self, old: Unit | None, new: Unit | None) -> Iterator[Change]:
        if not (old and new and old.at_hand and new.at_hand):
            yield Change("unknown", "configuration")
            return
        found = list(self._compared(self._facets(old), self._facets(new)))
        for change in found or self._compared(self._side_effects(old), self._side_effects(new)):
            yield _of_source(old, new) if change.kind == "source" else change

    def _compared(self, then: _Facets, now: _Facets) -> Iterator[Change]:
        for change in now | then:
            before, after = (self._fingerprint(x.get(change)) for x in (then, now))
            if (change in then) != (change in now) or before != after:
                yield change
            elif after is None:
                yield Change("unknown", str(change).removesuffix(" changed"))

    def _facets(self, unit: Unit) -> _Facets:
        config, inputs = unit.config, unit.inputs
        found: _Facets = {Change("input", name): value for name, value in inputs.values.items()}
        if inputs.rest:
            found[Change("setting", "inputs")] = [*inputs.written.values(), inputs.rest]
        origin = unit.tree.files.origin(unit.config_path)
        copied = origin if origin != unit.config_path else None
        found[Change("source", "source")] = [unit.source, copied]
        for label, section in generate_sections(config).items():
            path = section.value("path")
            shown = isinstance(path, str) and _may_be_shown(unit, path)
            name = Change("generate", str(path) if shown else label)
            found[name] = [found.get(name), label, _section(section)]
        if unit.remote_state:
            found[Change("backend", "remote_state")] = _section(unit.remote_state)
        for position, (file, hook) in enumerate(unit.terraform_blocks):
            name = Change("hook", hook.label)
            found[name] = [found.get(name), position, hook.type, _body(file, hook.body)]
        for file in config.layers:
            for name, value in _others(file):
                found[name] = [found.get(name), value, name in found and _is_deep(config)]
        return found

    def _side_effects(self, unit: Unit) -> _Facets:
        """What is overridden or unused still runs its commands, and fails the unit if it fails."""
        config = unit.config
        effects = [_effects(config), *map(self._effects, configs_read(config))]
        failures = {message for _, messages in effects for message in messages}
        return {
            Change("setting", "run_cmd"): [call for calls, _ in effects for call in calls],
            Change("setting", "what fails to evaluate"): [*sorted(failures)],
            Change("setting", "generate"): [*clashing_generates(config)],
        }


def _others(file: ConfigFile) -> Iterator[tuple[Change, Value]]:
    for name, attribute in file.body.attributes.items():
        if name not in _COMPARED_APART:
            yield Change("setting", name), file.value(attribute)
    for block in file.body.blocks:
        if block.type == "terraform":
            for name, attribute in block.body.attributes.items():
                if name != "source":
                    yield Change("setting", name), file.value(attribute)
        elif block.type == "dependency":
            yield Change("dependency", block.label), _body(file, block.body)
        elif block.type == "dependencies":
            yield Change("dependency", "paths"), _body(file, block.body)
        elif block.type not in _COMPARED_APART:
            yield Change("setting", " ".join([block.type, *block.labels])), _body(file, block.body)


def _is_deep(config: Config) -> Value:
    return [file.merge_strategy == "deep" for file in config.layers]


def _section(section: Section) -> Value:
    written = section.written
    return written.value if isinstance(written, Part) else _body(section.file, written.body)


def _body(file: ConfigFile, body: Body) -> Value:
    values = {name: file.value(attribute) for name, attribute in body.attributes.items()}
    blocks: Value = [[x.type, *x.labels, _body(file, x.body)] for x in body.blocks]
    return [values, blocks, [error.message for error in body.errors]]


def _effects(config: Config) -> tuple[list[Value], set[str]]:
    calls: list[Value] = []
    failures = {problem.message for problem in config.problems}
    for file in config.files:
        for body in file.body.nested():
            failures.update(error.message for error in body.errors)
            for attribute in body.attributes.values():
                failures.update(_failures(file.lazy_value(attribute)))
                touches = file.touches.get(attribute, ())
                calls += [touch[-1] for touch in touches if touch[0] == "command"]
    return calls, failures


def _failures(value: object) -> Iterator[str]:
    pending, seen = [value], set()
    for item in pending:
        if isinstance(item, list | dict) and id(item) not in seen:
            seen.add(id(item))
            pending += item.values() if isinstance(item, dict) else item
        elif isinstance(item, Unknown) and (item.cause.fails or item.cause.rule or not item.term):
            yield item.cause.message


def _of_source(old: Unit, new: Unit) -> Change:
    """A new ref of the same module is told as such, whether the unit or its stack names it."""
    for then, now in zip(_addresses(old), _addresses(new), strict=False):
        if then != now:
            if not (isinstance(then, Address) and isinstance(now, Address)):
                break
            refs = [each.remote.ref or "default" for each in (then, now)]
            same = (then.remote.name, then.subdirectory) == (now.remote.name, now.subdirectory)
            if same and all(_may_be_shown(new, ref) for ref in refs):
                return Change("ref", " → ".join(refs))
    return Change("source", "source")


def _addresses(unit: Unit) -> list[object]:
    context = unit.tree.context
    members = generated_by(context, unit.directory)
    return [unit.remote, *(member_source(context, member) for member in members)]


def _may_be_shown(unit: Unit, text: str) -> bool:
    return not any(secret in text for secret in unit.tree.context.secrets if secret)
