"""What a module's expressions come to before any run, and the files that they read on the way."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from tgdag.base import paths
from tgdag.base.boundary import OutsideError
from tgdag.base.diagnostics import InputError, Location
from tgdag.hcl import functions
from tgdag.hcl.evaluator import evaluate
from tgdag.hcl.files import HclFiles
from tgdag.hcl.memory import Allowance
from tgdag.hcl.outline import Attribute
from tgdag.hcl.partial_paths import paths_read, place_of
from tgdag.hcl.scope import CallSite
from tgdag.hcl.values import Cause, EvalError, Lazy, Unknown, Value

_Kind = Literal["content", "presence", "listing", "pattern", "unknown"]
_FILE_CALL = re.compile(r"\b(?:file\w*|templatefile)\s*\(")
NAMED = "path"
"""The `function` of a path that an argument names, as in `source_dir = "${path.module}/../src"`."""


class ModuleRead(NamedTuple):
    """One way in which a module depends on a file that is not one of its `.tf` files."""

    kind: _Kind
    """As for a configuration's `Read`."""
    path: str
    """Absolute."""
    function: str
    location: Location
    matches: Callable[[str], bool] | None = None
    cause: Cause | None = None


class ModuleScope:
    """Local values and `path.*` are known; variables and resources are not."""

    def __init__(
        self, files: HclFiles, directory: str, root: str | None, locals: Mapping[str, Attribute]
    ) -> None:
        self.allowance = Allowance(files.memory)
        self._files = files
        self._directory = directory
        self._root = root
        self._locals = Lookup("local", locals, lambda name: self._local(locals[name]))
        self.reads: list[ModuleRead] = []

    def _local(self, attribute: Attribute) -> Value:
        return evaluate(attribute, self)

    def variable(self, name: str) -> Value | Lazy:
        if name == "local":
            return self._locals
        unknown = Unknown(Cause(f"uses {name}, which is known only in a run"))
        if name != "path":
            return unknown
        root = self._root or unknown
        return {"module": self._directory, "root": root, "cwd": root}

    def call(self, name: str, arguments: list[Value], site: CallSite) -> Value:
        name = name.removeprefix("core::")
        access = _Access(self._files, self._root or self._directory, name, site, self.reads)
        first = arguments[0] if arguments else None
        if name == "abspath" and isinstance(first, str):
            return access.from_file(first)
        if name == "templatestring" and isinstance(first, str):
            access.note_unrendered(first)
        if name == "pathexpand" and self._root and isinstance(first, str):
            return re.sub("^~", "/~", first)  # wherever that is, it is not in the repository
        if name.startswith("file") or name == "templatefile":
            cause = next((each.cause for each in arguments if isinstance(each, Unknown)), None)
            for text in paths_read(name, arguments):
                kind, path, matches = place_of(text, access.from_file("."))
                self.reads.append(ModuleRead(kind, path, name, site.locate(), matches, cause))
        return functions.call(name, arguments, site._replace(render=access.render), access)


class Lookup(Lazy):
    """`var` or `local`. Each name is worked out once."""

    def __init__(self, prefix: str, names: Iterable[str], compute: Callable[[str], Value]) -> None:
        self._prefix = prefix
        self._names = names
        self._compute = compute
        self._values: dict[str, Value] = {}

    def names(self) -> Iterable[str]:
        return self._names

    def get(self, name: str) -> Value:
        if name not in self._values:
            # What a cycle finds, or a name that a generated file declares.
            cause = Cause(f"uses {self._prefix}.{name}, which has no value here")
            self._values[name] = Unknown(cause)
            if name in self._names:
                self._values[name] = self._compute(name)
        return self._values[name]


class _Access:
    """The files of one function call. A relative path starts at the root module."""

    def __init__(
        self, files: HclFiles, base: str, function: str, site: CallSite, reads: list[ModuleRead]
    ) -> None:
        self._files = files
        self._base = base
        self._function = function
        self._site = site
        self._reads = reads

    def note(self, kind: _Kind, path: str, matches: Callable[[str], bool] | None = None) -> str:
        path = self.from_file(path)
        self._reads.append(ModuleRead(kind, path, self._function, self._site.locate(), matches))
        return path

    def note_unrendered(self, template: str) -> None:
        if _FILE_CALL.search(template):
            self._reads.append(ModuleRead("unknown", "", "templatefile", self._site.locate()))

    def render(self, name: str, text: str, variables: dict[str, Value] | Unknown) -> Value:
        try:
            return self._site.render(name, text, variables)
        except EvalError:  # such as a template in a template, which OpenTofu allows
            self.note_unrendered(text)
            raise

    def read(self, path: str) -> bytes:
        try:
            return self._files.read(self.note("content", path))
        except OutsideError:
            raise
        except InputError as error:
            raise EvalError(f"reads {self.shown(path)}: {error.message}") from None

    def exists(self, path: str) -> bool:
        self._files.admit(path := self.note("presence", path))
        return self._files.kind(path) == "file"

    def matching(self, directory: str, matches: Callable[[str], bool]) -> list[str]:
        directory = self.note("listing", directory, matches)
        if self._files.kind(directory) != "dir":
            return []
        return list(filter(matches, self._files.below(directory)))

    def from_file(self, path: str) -> str:
        return paths.join(self._base, path)

    def shown(self, path: str) -> str:
        return self._files.shown(self.from_file(path))

    def home(self) -> str | None:
        return None
