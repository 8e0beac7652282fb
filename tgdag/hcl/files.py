"""A tree's files as HCL: each is outlined once."""

from __future__ import annotations

from functools import cache

from tgdag.base import textio
from tgdag.base.boundary import Boundary
from tgdag.base.diagnostics import InputError
from tgdag.base.files import Disk, Files
from tgdag.hcl.memory import Memory
from tgdag.hcl.outline import Body, Source, parse_body


class HclFiles(Files):
    def __init__(
        self, root: str, disk: Disk | None = None, boundary: Boundary | None = None
    ) -> None:
        super().__init__(root, disk, boundary)
        self.memory = Memory()
        self._bodies: dict[str, Body] = {}
        self._may_quote = cache(lambda path: self.boundary.holds(self.real(path)))

    def body(self, path: str) -> Body:
        """The outline of an HCL file, read once. If it cannot be read, `errors` says why."""
        path = self.origin(path) if self._copies else path
        if path not in self._bodies:
            name = self.shown(path)
            try:
                text = textio.decode(self.read(path), name)
                # A generated file may hold any value, secrets included.
                may_quote = None if path in self._generated_files else self._may_quote
                body = parse_body(Source(path, name, text, may_quote))
            except InputError as error:
                body = Body(Source(path, name, ""))
                body.errors.append(error)
            self._bodies[path] = body
        return self._bodies[path]

    def share(self, other: HclFiles) -> None:
        """Keep the outlines together with those of `other`, which is of the same disk."""
        self._bodies = other._bodies

    def forget(self, path: str) -> None:
        """Let go of an outline that will not be needed again."""
        self._bodies.pop(path, None)
