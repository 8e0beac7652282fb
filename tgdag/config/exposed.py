"""A configuration as an object: what `read_terragrunt_config` and an exposed include give."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from tgdag.base import paths
from tgdag.config.config import Config, ConfigFile, flag, text, texts
from tgdag.config.inputs import Inputs
from tgdag.config.settings import STACK_FILE
from tgdag.hcl.evaluator import unusable
from tgdag.hcl.operations import missing_name
from tgdag.hcl.outline import Attribute, Block, Body
from tgdag.hcl.values import Cause, Lazy, Term, Unknown, Value

_ALWAYS_THERE: dict[str, Value] = {
    **dict.fromkeys(["locals", "inputs", "dependencies", "iam_assume_role_duration"]),
    **dict.fromkeys(["download_dir", "iam_role", "iam_assume_role_session_name"], ""),
    **dict.fromkeys(["iam_web_identity_token", "terraform_binary"], ""),
    **dict.fromkeys(["terraform_version_constraint", "terragrunt_version_constraint"], ""),
    **{name: {} for name in ("dependency", "feature", "generate")},
}
_UNSET: dict[str, dict[str, Value]] = {
    "dependency": dict.fromkeys(["enabled", "skip_outputs", "mock_outputs"]),
    "terraform": dict.fromkeys(["source", "include_in_copy", "exclude_from_copy"]),
    "remote_state": dict.fromkeys(["generate", "encryption"]),
}


class Attributes(Lazy):
    """The attributes of some bodies. An unknown that passes through takes note of its name."""

    def __init__(
        self, file: ConfigFile, bodies: list[Body], prefix: str, *, fatal: bool = False
    ) -> None:
        self.file = file
        self.bodies = bodies
        self.prefix = prefix
        self.fatal = fatal

    def names(self) -> list[str]:
        return [name for body in self.bodies for name in body.attributes]

    def value_of(self, attribute: Attribute) -> Value | Lazy:
        return self.file.lazy_value(attribute)

    def get(self, name: str) -> Value | Lazy:
        for body in self.bodies:
            if attribute := body.attributes.get(name):
                value = self.value_of(attribute)
                if isinstance(value, Unknown):
                    return value.through(f"{self.prefix}.{name}", attribute.location)
                return value
        for body in (self.file.body, *self.bodies):
            if body.errors:  # it may be in the part that could not be read
                return unusable(body.errors[0], body.source.locate(0, 0))
        error = missing_name(f"{self.prefix}.{name}", name, self.names())
        if self.fatal:
            return Unknown(Cause(error.message, None, error.help))
        raise error


def not_known_here(name: str) -> Unknown:
    """For a name that would fail in the releases that tgdag knows, in one that may have more."""
    return Unknown(Cause(f"uses {name}, which tgdag does not know of this release of Terragrunt"))


class _ExportedLocals(Attributes):
    def value_of(self, attribute: Attribute) -> Value | Lazy:
        return self.file.exported(attribute)


class _Object(Lazy):
    """Fixed values, and others that are worked out when asked for."""

    def __init__(
        self,
        fixed: dict[str, Value],
        deferred: dict[str, Callable[[], Value | Lazy]],
        prefix: str = "",
    ) -> None:
        self.prefix = prefix
        self.fixed = fixed
        self.deferred = deferred

    def names(self) -> Iterable[str]:
        return self.fixed | self.deferred

    def get(self, name: str) -> Value | Lazy:
        if name in self.deferred:
            return self.deferred[name]()
        if name not in self.fixed:
            raise missing_name(self.prefix + name, name, list(self.names()))
        return self.fixed[name]


class ConfigView(Lazy):
    """All of `config` merged, or with `include` only that one of its files."""

    def __init__(self, config: Config, include: ConfigFile | None = None) -> None:
        self.config = config
        self.file = include or config.own
        self.is_include = include is not None
        self.layers = [include] if include else config.layers

    def names(self) -> Iterable[str]:
        written = [
            name
            for file in self.layers
            for name in (*file.body.attributes, *(block.type for block in file.body.blocks))
            if name not in ("include", "expansion")
        ]
        return dict.fromkeys([*_ALWAYS_THERE, *written])

    def get(self, name: str) -> Value | Lazy:
        if name == "locals" or (name == "local" and paths.name(self.file.path) == STACK_FILE):
            bodies = self.file.locals_bodies
            if any(body.attributes or body.errors for body in bodies):
                return _ExportedLocals(self.file, bodies, "local")
        elif name == "inputs":
            return self._inputs()
        elif name == "dependencies" and self.is_include and self.file.body.blocks_of("dependency"):
            return {"paths": _all_paths(self.file)}
        else:
            for file in reversed(self.layers):
                if attribute := file.body.attributes.get(name):
                    return file.lazy_value(attribute)
            blocks = [(file, block) for file in self.layers for block in file.body.blocks_of(name)]
            if blocks:
                return _blocks(blocks)
        if errors := self.file.body.errors:
            return unusable(errors[0], self.file.body.source.locate(0, 0))
        if name not in _ALWAYS_THERE:
            if self.config.context.release.may_have_more:
                return not_known_here(name)
            raise missing_name(name, name, list(self.names()))
        return _ALWAYS_THERE[name]

    def _inputs(self) -> Value:
        if self.is_include and self.config.partial and declares_dependencies(self.file):
            self.config.hid_inputs = True
            return None
        inputs = Inputs(self.layers)
        return inputs.rest or (inputs.values if inputs.written else None)


def _all_paths(file: ConfigFile) -> Value:
    """Discovery adds the paths of an exposed file's enabled blocks to its `dependencies.paths`."""
    found: list[Value] = []
    for block in file.body.blocks_of("dependencies"):
        listed = texts(file.bind(block.body, "paths"))
        if isinstance(listed, Unknown):
            return listed
        found += listed
    for block in file.body.blocks_of("dependency"):
        enabled = flag(file.bind(block.body, "enabled"), True)
        if isinstance(enabled, Unknown):
            return enabled
        path = text(file.bind(block.body, "config_path"))
        if enabled and path is not None and path not in found:
            found.append(path)
    return found


def declares_dependencies(file: ConfigFile) -> bool:
    return bool(file.body.blocks_of("dependency") or file.body.blocks_of("dependencies"))


def _blocks(blocks: list[tuple[ConfigFile, Block]]) -> Lazy:
    """Blocks of one type: an object by label, or the last block if they have none."""
    if not blocks[-1][1].labels:
        return _block(*blocks[-1])
    return by_address([(block, partial(_block, file, block)) for file, block in blocks])


def by_address(blocks: list[tuple[Block, Callable[[], Value | Lazy]]], prefix: str = "") -> Lazy:
    """An object by label. Under an expanded block's label are its instances, by key."""
    from tgdag.config.expansion import Instance

    named: dict[str, Callable[[], Value | Lazy]] = {}
    instances: dict[str, dict[str, Callable[[], Value | Lazy]]] = {}
    for block, value in blocks:
        if not isinstance(block, Instance):
            named[block.label] = value
        elif isinstance(block.key, Unknown):
            named[block.labels[0]] = partial(Unknown, block.key.cause._replace(rule=None))
        else:
            instances.setdefault(block.labels[0], {})[block.key] = value
    for name, by_key in instances.items():
        named[name] = partial(_Object, {}, by_key, f"{prefix}{name}.")
    return _Object({}, named, prefix)


def _block(file: ConfigFile, block: Block) -> Lazy:
    fixed = dict(_UNSET.get(block.type, {}))
    if block.labels and block.type != "generate":
        fixed["name"] = block.labels[0]
    if block.type == "dependency":
        message = "is a dependency's outputs, which exist only once it is applied"
        term = Term("outputs", (file.config.directory, Attributes(file, [block.body], block.type)))
        fixed["outputs"] = Unknown(Cause(message, block.location), term=term)
        values = file.config.context.dependency_values
        if values and isinstance(given := values(file.config).get(block.label), dict):
            fixed |= given
    deferred: dict[str, Callable[[], Value | Lazy]] = {
        name: partial(file.lazy_value, item) for name, item in block.body.attributes.items()
    }
    for inner in block.body.blocks:
        siblings = [(file, sibling) for sibling in block.body.blocks_of(inner.type)]
        deferred[inner.type] = partial(_blocks, siblings)
    return _Object(fixed, deferred)
