"""The variables of a file: `local`, `include`, `feature`, `values` and `dependency`."""

from __future__ import annotations

from collections.abc import Iterable

from tgdag.base import paths
from tgdag.base.diagnostics import suggest
from tgdag.config.config import ConfigFile
from tgdag.config.exposed import Attributes, ConfigView, not_known_here
from tgdag.config.generated_files import generated_values
from tgdag.config.includes import read_config
from tgdag.config.inputs import merged_deeply
from tgdag.config.settings import STACK_FILE, VALUES_FILE
from tgdag.hcl.evaluator import unusable
from tgdag.hcl.operations import missing_name
from tgdag.hcl.values import Cause, EvalError, Lazy, Term, Unknown, Value

# Terragrunt evaluates these before it has merged the includes or fetched any outputs.
_EARLY_SECTIONS = frozenset({"include", "feature", "locals", "dependency", "dependencies"})
VARIABLES = ("dependency", "feature", "include", "local", "values")
_TRUE, _FALSE = ("1", "t", "true"), ("0", "f", "false")
_OUTPUTS = Cause("uses a dependency's outputs, which exist only once it is applied")


def variable(file: ConfigFile, name: str) -> Value | Lazy:
    section = file.section
    if section == "include" and name in ("local", "include", "feature"):
        raise EvalError(f"uses {name}, which an include block cannot see")
    if name == "local":
        # Among the locals themselves, not even `try` rescues one that is missing.
        return Attributes(file, file.locals_bodies, "local", fatal=section == "locals")
    if name == "include":
        return _includes(file)
    if name == "feature":
        return _Features(file, _feature_files(file))
    if name == "values":
        return _values(file)
    if name == "dependency":
        if section in ("dependency", "dependencies"):
            raise EvalError("uses another dependency, which Terragrunt does not allow here")
        if values := file.config.context.dependency_values:
            return dict(values(file.config))
        return Unknown(_OUTPUTS, term=Term("dependency", (file.config.directory,)))
    if name in ("unit", "stack") and paths.name(file.config.own.path) == STACK_FILE:
        from tgdag.config.stacks import destinations

        return destinations(file.config, name)
    release, help = file.config.context.release, suggest(name, VARIABLES)
    if name in ("each", "count"):
        refusal = release.refusal("expansion")
        help = f"expansion: {refusal.help}" if refusal else "only a block with expansion has it"
    elif release.may_have_more:
        return not_known_here(name)
    raise EvalError(f"uses {name}, which is not a variable", help)


def _includes(file: ConfigFile) -> Value | Lazy:
    includes = file.config.includes if file is file.config.own else []
    if len(includes) == 1 and not includes[0].label and includes[0].exposed:
        return ConfigView(includes[0].config, includes[0])
    return _Includes(file, includes)


class _Includes(Lazy):
    def __init__(self, file: ConfigFile, includes: list[ConfigFile]) -> None:
        self.file = file
        self.includes = {include.label: include for include in includes}

    def names(self) -> list[str]:
        return [label for label, include in self.includes.items() if include.exposed]

    def get(self, name: str) -> Value | Lazy:
        include = self.includes.get(name)
        if include and include.exposed:
            return ConfigView(include.config, include)
        if include:
            raise EvalError(f"uses include.{name}, which is not exposed", "set expose = true on it")
        for block in self.file.body.blocks_of("include"):
            if block.label in (name, "") and block.label not in self.includes:
                return Unknown(Cause("uses an include that cannot be found", block.location))
        raise missing_name(f"include.{name}", name, self.names())


def _feature_files(file: ConfigFile) -> list[ConfigFile]:
    """Those whose defaults `file` sees, weakest first. An autoinclude's reach no other file."""
    config = file.config
    merged = config.layers[: config.layers.index(config.own) + 1]
    if file.section == "feature" or file not in merged:
        return [file]
    if config.context.release.shares_features:
        return merged if file is config.own else [file]
    # Before it runs a unit, an older release turns the merged defaults into --feature flags.
    early = file.section in (*_EARLY_SECTIONS, "prevent_destroy")
    return [file] if early or (file.section == "exclude" and file.included_by) else merged


class _Features(Lazy):
    def __init__(self, file: ConfigFile, files: list[ConfigFile]) -> None:
        self.config = file.config
        self.files = files
        self.is_own = file is file.config.own
        self.overrides = file.config.context.settings.features

    def names(self) -> Iterable[str]:
        declared = [block.label for file in self.files for block in file.body.blocks_of("feature")]
        return dict.fromkeys([*declared, *self.overrides])

    def get(self, name: str) -> Value:
        if name not in self.names():
            if any(block.label == name for _, block in self.config.blocks("feature")):
                old = self.is_own and not self.config.context.release.shares_features
                who = "before Terragrunt 1.1.2 only its own file can" if old else "this file cannot"
                raise EvalError(
                    f"uses feature.{name}, which {who} see",
                    f"declare it in this file too, or pass --feature {name}=VALUE",
                )
            raise missing_name(f"feature.{name}", name, list(self.names()))
        default = self._default(name)
        if name in self.overrides:
            return {"name": name, "value": _overridden(name, default, self.overrides[name])}
        if default is None:
            help = f"pass --feature {name}=VALUE"
            return Unknown(Cause(f"uses feature.{name}, which has no default", None, help))
        return {"name": name, "value": default}

    def _default(self, name: str) -> Value:
        value: Value = None
        deep = False
        for file in self.files:
            for block in file.body.blocks_of("feature"):
                if block.label == name and (default := file.bind(block.body, "default")):
                    value = merged_deeply(value, default.value) if deep else default.value
                    deep = file.merge_strategy == "deep"
        return value


def _overridden(name: str, default: Value, text: str) -> Value:
    if not isinstance(default, bool):
        return text
    if text.lower() not in _TRUE + _FALSE:
        return Unknown(Cause(f"uses feature.{name}, a bool, but --feature sets it to other text"))
    return text.lower() in _TRUE


def _values(file: ConfigFile) -> Value | Lazy:
    context = file.config.context
    if context.release.may_have_more and file.host.body.blocks_of("values"):
        return not_known_here("a values block")  # it converts them, and gives defaults
    path = paths.child(file.directory, VALUES_FILE)
    if (generated := generated_values(context, path)) is not None:
        return generated
    if context.files.kind(path) is None:
        file.touch(("content", path, "values", None, None))
        raise EvalError(
            f"uses values, but there is no {VALUES_FILE} beside this file",
            "if this is a template for stacks, leave it out with --filter or .terragrunt-excludes",
        )
    config = read_config(file.config, path)
    file.touch(("config", path, "values", None, config))
    values = config.own
    if errors := values.body.errors:
        return unusable(errors[0], values.body.source.locate(0, 0))
    return Attributes(values, [values.body], "values")
