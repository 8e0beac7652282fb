"""A configuration: one file and the files that it includes."""

from __future__ import annotations

from dataclasses import replace

from tgdag.base import limits, paths
from tgdag.base.diagnostics import Exit, Finding, InputError, Location
from tgdag.config.config_file import Bound, ConfigFile, flag, text
from tgdag.config.context import AUTOINCLUDE_FILE, Context
from tgdag.config.explain import unknown_at, unknown_finding
from tgdag.hcl.memory import Allowance
from tgdag.hcl.outline import Block, Body
from tgdag.hcl.values import Cause, EvalError, NoSuchFile, Unknown

_STRATEGIES = ("no_merge", "shallow", "deep")
# A file with none of these words cannot tell who reads it.
_READER_WORDS = ("get_original_terragrunt_dir", "read_terragrunt_config", "include")


class Config:
    """`partial` imitates Terragrunt's discovery, which hides some exposed `inputs`."""

    __slots__ = (
        "_read",
        "allowance",
        "context",
        "directory",
        "hid_inputs",
        "includes",
        "layers",
        "own",
        "partial",
        "problems",
        "reader",
    )

    def __init__(
        self, context: Context, path: str, reader: Config | None = None, *, partial: bool = False
    ) -> None:
        self.context = context
        self.directory = paths.parent(path)
        self.reader = reader
        """The configuration that called `read_terragrunt_config` on this one."""
        self.allowance: Allowance = reader.allowance if reader else Allowance(context.files.memory)
        self.partial = partial
        self.hid_inputs = False
        self.problems: list[Finding] = []
        """Why a part of the configuration is missing. They name no unit."""
        self._read: dict[str, Config] = {}
        self.own = ConfigFile(self, path)
        self.includes: list[ConfigFile] = []
        self.layers = [self.own]
        """The files that are merged, weakest first."""
        self.note_errors(self.own.body)
        for block in self.own.body.blocks_of("include"):
            self._include(block)
        self.layers[:0] = [file for file in self.includes if file.merge_strategy != "no_merge"]
        if context.release.stack_dependencies and paths.name(path) in context.unit_files:
            self._autoinclude()

    @property
    def files(self) -> list[ConfigFile]:
        """Its own file first, then every other one, merged or not."""
        return list(dict.fromkeys([self.own, *self.includes, *self.layers]))

    @property
    def original_directory(self) -> str:
        return self.reader.original_directory if self.reader else self.directory

    def blocks(self, type: str) -> list[tuple[ConfigFile, Block]]:
        """The merged files' top-level blocks of a type, weakest first."""
        return [(file, block) for file in self.layers for block in file.body.blocks_of(type)]

    def attribute(self, block_type: str | None, name: str) -> Bound | None:
        """The attribute that wins the merge: at the top level, or in a block of `block_type`."""
        if block_type is None:
            bodies = [(file, file.body) for file in self.layers]
        else:
            bodies = [(file, block.body) for file, block in self.blocks(block_type)]
        return next(filter(None, (file.bind(body, name) for file, body in reversed(bodies))), None)

    def read(self, path: str) -> Config:
        """The configuration that `read_terragrunt_config` gives for an existing file."""
        chain: list[str] = []
        reader: Config | None = self
        while reader:
            chain.insert(0, reader.own.path)
            reader = reader.reader
        limits.NESTING.check(len(chain))
        if path in chain[1:]:
            loop = " -> ".join(map(self.context.files.shown, [*chain[chain.index(path) :], path]))
            raise EvalError(f"reads files that read each other: {loop}")
        known = self.context.shared_configs.get(path) or self._read.get(path)
        if known is None:
            source = self.context.files.body(path).source.text
            if any(word in source for word in _READER_WORDS):
                known = self._read[path] = Config(self.context, path, self)
            else:
                known = self.context.shared_configs[path] = Config(self.context, path)
        return known

    def note_errors(self, body: Body) -> None:
        for error in body.errors:
            self.problems.append(incomplete(error))

    def _include(self, block: Block) -> None:
        body = block.body
        self.note_errors(body)
        written = self.own.bind(body, "path")
        path = self._included_path(written or block)
        if isinstance(path, Unknown):
            if path.cause.rule == NoSuchFile.rule:
                rule, message = "missing-include", "cannot find the file to include"
            else:
                rule, message = "unresolved-edge", "cannot tell which file to include"
            self._fail(rule, message, written or block, path)
            return
        file = ConfigFile(self, path)
        file.included_by, file.label = body.attributes["path"], block.label
        if len(body.attributes) > 1:
            self._configure(file, body)
        self.includes.append(file)
        self.note_errors(file.body)
        for nested in file.body.blocks_of("include"):
            message = "an included file cannot include another, so Terragrunt drops its edges"
            place = nested.location
            help = "include both files from the unit, or use read_terragrunt_config"
            self.problems.append(
                Finding("nested-include", "error", message, place, help=help, exit=Exit.UNDECIDED)
            )

    def _included_path(self, written: Bound | Block) -> str | Unknown:
        path = text(written) if isinstance(written, Bound) else None
        if not isinstance(path, str):
            return path or _no_file("gives no path", written.location)
        path = paths.join(self.directory, path)
        if self.context.files.kind(path) in (None, "dir"):
            shown = self.context.files.shown(path)
            return _no_file(f"names {shown}, and there is no such file", written.location)
        return path

    def _configure(self, file: ConfigFile, body: Body) -> None:
        file.exposed = flag(self.own.bind(body, "expose"), False) is not False
        written = self.own.bind(body, "merge_strategy")
        strategy = text(written) or "shallow"
        if isinstance(strategy, str) and strategy in _STRATEGIES:
            file.merge_strategy = strategy
        elif written:
            if isinstance(strategy, str):
                strategy = unknown_at("is not no_merge, shallow or deep", written.location)
            self._fail(
                "unresolved-edge", "cannot tell how to merge this include", written, strategy
            )

    def _fail(self, rule: str, message: str, at: Bound | Block, cause: Unknown) -> None:
        self.problems.append(unknown_finding(rule, message, at.location, cause))

    def _autoinclude(self) -> None:
        member = self.context.generated.get(self.directory)
        path = paths.child(self.directory, AUTOINCLUDE_FILE)
        if member and member.autoinclude:
            self.layers.append(member.autoinclude)
        elif self.context.files.kind(path):
            self.layers.append(ConfigFile(self, path))
        else:
            return
        self.note_errors(self.layers[-1].body)


def _no_file(message: str, location: Location) -> Unknown:
    return Unknown(Cause(message, location, rule=NoSuchFile.rule))


def incomplete(error: InputError) -> Finding:
    """A file at fault as a finding. After a syntax error the rest of the graph is still of use."""
    finding = error.findings[0]
    return replace(finding, exit=Exit.UNDECIDED) if error.rule == "syntax-error" else finding
