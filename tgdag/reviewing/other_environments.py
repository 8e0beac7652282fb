"""What a change would destroy only with other environment variables than tgdag sees.

With `count = var.stage == "prod" ? 3 : 1` and `stage = get_env("STAGE", "dev")`, a change from 3 to
2 loses nothing here, but it does in a job that sets STAGE. It is found in two steps:

1. Both revisions are compared with the variables unknown. That shows which blocks could differ,
   which variables their keys rest on, and the words that those are compared with: `prod`.
2. The unit is evaluated again with each such value. Only a loss that one of them brings about is
   reported, so a change from 3 to 4 raises no doubt.

A variable may also choose a file, as in `"${get_env("STAGE")}.tfvars"`. The words in the path of a
changed file are then tried. `TF_VAR_name` is taken to be set only if a tracked file mentions it,
since any variable at all could be.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice, product

from tgdag.base import paths
from tgdag.base.files import AbsentContent
from tgdag.base.redaction import is_secret_name
from tgdag.changes.impact import Impact
from tgdag.config.model import Read
from tgdag.hcl.unknowns import terms
from tgdag.hcl.values import Cause, Lazy, Term, Unknown, Value
from tgdag.reviewing.comparing import Roots, why_blind
from tgdag.reviewing.fates import Dropped, Fates, Unread, fates_of
from tgdag.reviewing.marks import Marks
from tgdag.terraform.declarations import EXTENSIONS
from tgdag.terraform.module_scope import ModuleRead
from tgdag.units.facets import may_be_shown
from tgdag.units.objects import Expansion
from tgdag.units.texts import exported_variables, texts_of
from tgdag.units.tree import Tree
from tgdag.units.unit import Unit

_Choices = dict[str, list[str]]
"""By variable, the values that are worth trying."""
_IsPublic = Callable[[str], bool]
_Trial = tuple[tuple[str, str], ...]

_MOST_TRIALS = 200
_ANY_OTHER = ("other", "9", "true", "false", '["other"]', '{"other": {}}')
"""For a variable that is used as it is. One of them fits most types."""
_ONLY_A_RUN_KNOWS = {"reference", "dependency", "run_cmd", "sops_decrypt_file"}
_GET_ENV = re.compile(r'\bget_env\(\s*"(\w+)"\s*(?:,\s*"([^"$]*)")?').findall
_ELSEWHERE = "in another environment"


class Environments:
    def __init__(self, impact: Impact) -> None:
        self._impact = impact
        self._trees: dict[tuple[Tree, _Trial], Tree] = {}

    def add_doubts(self, today: Fates, old: Unit, new: Unit, compared: Roots | None) -> None:
        """For the blocks that lose nothing `today`, when they were `compared` as things stand."""
        with suppress(AbsentContent):
            if why_blind(old) or why_blind(new):
                return
            seen = {each.object.block_names for each in today.dropped}
            roots = self._with_unknown_env(old), self._with_unknown_env(new)
            unknown = Fates()
            if not any(x.preset or x.unit not in (old, new) for x in roots):
                roots = compared or roots  # no variable makes a difference
            elif not any(why_blind(each.unit) for each in roots):
                unknown = fates_of(*roots)
            said = {each.location for each in today.unread}
            today.unread += (x.only(_ELSEWHERE) for x in unknown.unread if x.location not in said)
            suspects = [x for x in unknown.dropped if x.object.block_names not in seen]
            doubts = self._doubts(suspects, roots, (old, new), today.unread)
            today.dropped += [each for each in doubts if each.object.block_names not in seen]

    def _doubts(
        self, suspects: list[Dropped], roots: Roots, units: tuple[Unit, Unit], unread: list[Unread]
    ) -> Iterator[Dropped]:
        new, readers = units[1], [*units, *(each.unit for each in roots)]

        def is_public(text: str) -> bool:
            return all(may_be_shown(unit, text) for unit in readers)

        made_by = [term for each in suspects for term in _terms_of(each, roots[1])]
        choices = _merged(_choices(made_by, is_public), self._of_source(roots, is_public))
        if files := self._unnamed_files(roots, new):
            if choosing := _of_files(files, new):
                choices = _merged(choices, choosing)
            elif not any(why_blind(each.unit) for each in roots):
                hidden = fates_of(*roots, mark=Marks(unnamed=True)).dropped
                yield from (x.only("a file that it may read changes") for x in hidden)
                return
        trials = _trials(choices)
        found: dict[tuple[str, ...], list[Dropped]] = {}
        for trial in trials[:_MOST_TRIALS]:
            words = (f"{x}={y}" if is_public(y) else f"another {x}" for x, y in trial)
            condition, earlier = f"with {' and '.join(words)}", set(found)
            fates = self._tried(trial, *units)
            unread += (each.only(condition) for each in fates.unread if not unread)
            for each in (x for x in fates.dropped if x.object.block_names not in earlier):
                found.setdefault(each.object.block_names, []).append(each.only(condition))
        yield from (each for group in found.values() for each in group)
        complete = len(trials) <= _MOST_TRIALS
        for each in (x for x in suspects if x.object.block_names not in found):
            if each.certain or not complete:
                yield each.only(_ELSEWHERE)

    @cached_property
    def _exported(self) -> set[str]:
        return exported_variables(self._impact.after.root)

    def _with_unknown_env(self, unit: Unit) -> Expansion:
        settled = unit.tree.context.settings.settled
        preset: dict[str, Value] = {}
        for name in self._exported.intersection(unit.module.module.variables):
            if (variable := f"TF_VAR_{name}") not in settled:
                cause = Cause(f"reads {variable}, which a run may set")
                preset[name] = Unknown(cause, term=Term("get_env", (variable,)))
        _ = unit.inputs.values  # only then is it known whether it has a twin
        return Expansion(unit.twin or unit, preset=preset)

    def _unnamed_files(self, roots: Roots, unit: Unit) -> list[str]:
        """The changed files that fit a path with an unknown part, from where that part starts."""
        reads = [x for root in roots for x in _reads(root) if x.kind == "pattern" and x.matches]
        if not reads:
            return []
        named = {x.path for x in (*unit.reads, *unit.argument_reads) if x.kind == "content"}
        changed = (x for x in self._impact.changes.files if not x.endswith((*EXTENSIONS, ".md")))
        return [
            rest
            for file in changed
            for read in reads
            if paths.is_within(file, read.path) and file not in named
            if read.matches and read.matches(rest := paths.relative(file, read.path))
        ]

    def _of_source(self, roots: Roots, is_public: _IsPublic) -> _Choices:
        """A variable may choose the module, as in `"../modules/${local.stage}"`."""
        choices = _choices(terms([each.unit.source for each in roots]), is_public)
        reasons = self._impact.units.get(roots[1].unit.path, ()) if choices else ()
        words = [word for each in reasons for word in _path_words(each.subject or "")]
        return _merged(choices, dict.fromkeys(choices, words))

    def _tried(self, trial: _Trial, old: Unit, new: Unit) -> Fates:
        then, now = (self._tree(x.tree, trial).unit_at(x.path) for x in (old, new))
        if not (then and now):
            return Fates()
        if blind := why_blind(now) or why_blind(then):
            return Fates(unread=[blind] if blind.fetchable and then.remote != now.remote else [])
        root = Expansion(now)
        # A value that does not suit the code makes keys unknown too, and then no run succeeds.
        lost = [
            each
            for each in fates_of(Expansion(then), root).dropped
            if (each.certain and each.object.certain)
            or any(term.operator in _ONLY_A_RUN_KNOWS for term in _terms_of(each, root))
        ]
        return Fates(lost)

    def _tree(self, tree: Tree, trial: _Trial) -> Tree:
        if (tree, trial) not in self._trees:
            settings = tree.context.settings
            environment = {**settings.environment, **dict(trial)}
            self._trees[tree, trial] = tree.with_settings(
                settings._replace(environment=environment)
            )
        return self._trees[tree, trial]


def _reads(root: Expansion) -> list[Read | ModuleRead]:
    """Those of its configuration, and those that the keys of its blocks have needed."""
    own = (read for module in root.modules() for read in module.reads)
    return [*root.unit.reads, *root.unit.argument_reads, *own]


def _terms_of(dropped: Dropped, new: Expansion) -> list[Term]:
    """How the keys along its address come about, in both revisions."""
    return list(terms([x.value for x in (*dropped.object.keys, *new.keys_along(dropped.path))]))


def _choices(made_by: Iterable[Term], is_public: _IsPublic) -> _Choices:
    """The variables that these operations rest on, each with the words that it meets in them."""
    found: _Choices = {}
    for term in made_by:
        below = (x for operand in term.operands for x in terms(operand))
        names = {str(x.operands[0]) for x in (term, *below) if x.operator == "get_env"}
        operands = () if term.operator in ("get_env", "?:") else term.operands
        words = [word for operand in operands for word in _words(operand, is_public)]
        found = _merged(found, dict.fromkeys(sorted(names), words))
    return _merged(found, {name: list(_ANY_OTHER) for name in found})


def _words(operand: Value | Lazy, is_public: _IsPublic) -> list[str]:
    """The values of a variable that could make an operation with this come out otherwise."""
    if isinstance(operand, dict | list):
        return [x for x in operand if isinstance(x, str)]
    if type(operand) is int:
        return [str(operand), str(operand + 1)]
    if not isinstance(operand, str):
        return []
    # `"app-${stage}" == "app-prod"` needs `prod`. But a piece of a secret would not be masked.
    return [operand, *re.findall(r"[^\W_]+", operand)] if is_public(operand) else [operand]


def _of_files(files: Iterable[str], unit: Unit) -> _Choices:
    """A variable may choose a file if it is unset, or if its value is in a path that is read."""
    settings = unit.tree.context.settings
    root = Expansion(unit)
    list(root.objects())
    read = {word for x in _reads(root) for word in _path_words(unit.tree.files.shown(x.path))}
    words = [word for file in files for word in _path_words(file) if word not in read]
    values = {
        x: settings.environment.get(x, y) for text in texts_of(unit) for x, y in _GET_ENV(text)
    }
    return {
        name: list(dict.fromkeys(words))
        for name, value in values.items()
        if name not in settings.settled and not is_secret_name(name)
        if value in read or not value
    }


def _path_words(path: str) -> list[str]:
    """`envs/app-prod.tfvars` gives `envs`, `app-prod`, `app` and `prod`."""
    *folders, file = path.split("/")
    names = [*folders, file.partition(".")[0]]
    return [word for name in names for word in (name, *re.split(r"[-_]", name)) if word]


def _merged(first: _Choices, second: Mapping[str, list[str]]) -> _Choices:
    return first | {x: list(dict.fromkeys([*first.get(x, ()), *second[x]])) for x in second}


def _trials(choices: _Choices) -> list[_Trial]:
    """One variable at a time, and then together, but only just past the limit."""
    alone = [((name, value),) for name, values in choices.items() for value in values]
    options = [[None, *((name, value) for value in values)] for name, values in choices.items()]
    together = (tuple(filter(None, each)) for each in islice(product(*options), 2 * _MOST_TRIALS))
    return list(dict.fromkeys([*alone, *filter(None, together)]))
