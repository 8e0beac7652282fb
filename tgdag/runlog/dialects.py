"""Step one of reading a run: which releases of Terragrunt write as this log does.

How a single line is laid out is `formats`' concern. A dialect says what the lines mean.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from tgdag.invocation.releases import Release, Version


class Dialect(NamedTuple):
    releases: str
    heading: re.Pattern[str]
    """The first line of the header, which lists the queue."""
    pool: bool = True
    """The runner pool ends a run with a summary. The older scheduler announces each failure."""
    tree: bool = False
    """The header shows each unit under those that it waits for."""
    loud_fetches: bool = False
    """A fetch of outputs prints at `STDOUT` and `STDERR`, like the unit's own command."""
    without_filters: Version | None = None
    """A release that writes so, if none that does has `--filter`."""


_IN_ORDER = r" at .+ will be processed in the following order for command (?P<verb>[\w-]*)"
_QUEUE = r"Unit queue will be processed for (?P<verb>[\w-]+)"
_TREE = r".{0,80}starting with (?:dependencies|(?P<reverse>dependents)) and then their"
DIALECTS = (
    Dialect(
        "up to 0.88",
        re.compile(f"The (?:stack|runner){_IN_ORDER}"),
        pool=False,
        without_filters=(0, 88, 0),
    ),
    Dialect(
        "0.89 to 0.93.11",
        re.compile(rf"The runner-pool \w+{_IN_ORDER}"),
        without_filters=(0, 93, 0),
    ),
    Dialect("0.93.12 to 1.0.0", re.compile(_QUEUE)),
    Dialect("1.0.1 to 1.0.8", re.compile(r"\W{0,3}Unit (?P<first>.+)")),
    Dialect("1.1 and later", re.compile(_TREE), tree=True),
)
LEGACY, POOL = DIALECTS[0], DIALECTS[-2]


def heading(text: str) -> tuple[Dialect, dict[str, str | None]] | None:
    """The dialect whose header begins with `text`, and what that line tells."""
    found = ((each, said.groupdict()) for each in DIALECTS if (said := each.heading.match(text)))
    return next(found, None)


def dialect_of(told: Dialect | None, release: Release, *, init_at_stdout: bool) -> Dialect:
    """The log's own wording outranks `release`. Only its `init` gives away one before 0.71."""
    dialect = told or (POOL if release.pool_scheduler else LEGACY)
    return dialect._replace(releases="up to 0.70", loud_fetches=True) if init_at_stdout else dialect
