"""From a seed to a tree, a release, and a command to run there."""

import posixpath
from random import Random

from tests.differential import trees
from tests.differential.model import LIVE, Release, Scenario

RELEASES = (
    Release("1.0.6"),
    Release("1.0.6", ("stack-dependencies", "mark-many-as-read")),
    Release("0.85.1"),
    Release("0.79.3"),
    Release("0.67.16"),
)
_COMMANDS = ("plan", "apply", "apply", "destroy", "destroy", "plan -destroy", "apply -destroy")


def plain(seed, release=None):
    """A run of the whole tree with no flag. Without `release`, the seeds take each in turn."""
    release = release or RELEASES[seed % len(RELEASES)]
    random = Random(seed)
    return Scenario(seed, release, trees.tree(random, release), random.choice(_COMMANDS))


def scenario(seed, release=None):
    """The same tree, with flags, variables and failures."""
    found, random = plain(seed, release), Random(f"flags {seed}")
    release, tree = found.release, found.tree
    live = [path for path in (*tree.units, *tree.generated) if path.startswith(f"{LIVE}/")]
    if random.random() < 0.15:
        found.directory = posixpath.dirname(random.choice([u for u in live if u in tree.units]))
    below = [path for path in live if path.startswith(f"{found.directory}/")]
    names = [posixpath.relpath(path, found.directory) for path in below]
    for _ in range(random.choice((0, 1, 1, 2, 3))):
        found.flags += _selection(random, release, names)
    if release.since(0, 69) and random.random() < 0.3:
        value = random.choice(("true", "false"))
        found.flags.append(("feature", f"{random.choice(trees.FEATURES)}={value}"))
    if random.random() < 0.3:
        found.variables["X_STAGE"] = "prod"
    if random.random() < 0.15:
        found.failing = [random.choice(below)]
        if random.random() < 0.4:
            found.flags.append(("queue-ignore-errors",))
    # A skipped unit still asks for outputs, and `--fresh` does not predict that it fails for them.
    skips = any("skip" in each.attributes for each in (*tree.units.values(), *tree.shared.values()))
    found.fresh = random.random() < 0.15 and not skips
    found.flags = list(dict.fromkeys(found.flags))
    return found


def _selection(random, release, names):
    if release.since(1) and random.random() < 0.65:
        terms = [_term(random, names) for _ in range(random.choice((1, 1, 1, 2)))]
        return [("filter", " | ".join(terms))]
    glob = _glob(random, names)
    return random.choice(
        (
            [("queue-include-dir", glob)],
            [("queue-include-dir", glob)],
            [("queue-include-dir", glob), ("queue-strict-include",)],
            [("queue-exclude-dir", glob)],
            [("queue-exclude-dir", glob)],
            [("queue-include-external",)],
            [("units-that-include", random.choice(("root.hcl", "_common/one.hcl")))],
        )
    )


def _glob(random, names):
    name = random.choice(names)
    folder = posixpath.dirname(name) or "."
    base = posixpath.basename(name)
    return random.choice((name, name, f"./{name}", f"{folder}/*", f"{folder}/**", f"**/{base}"))


def _term(random, names):
    name = random.choice(names)
    term = random.choice(
        (
            posixpath.basename(name),
            f"./{name}",
            f"{{{_glob(random, names)}}}",
            random.choice(("type=unit", "reading=settings.hcl", "reading=_common/*", "source=**m")),
        )
    )
    forms = ("{}", "{}", "{}", "!{}", "!{}", "{}...", "...{}", "...{}...", "...^{}", "{}...1")
    return random.choice(forms).format(term)
