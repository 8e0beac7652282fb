"""Finds the commits to compare, or says how to get them."""

from __future__ import annotations

import re

from tgdag.base.diagnostics import InputError, counted, suggest
from tgdag.base.git import Repository

_DEEPEN = (
    "fetch the whole history: git fetch --unshallow"
    " (fetch-depth: 0 on GitHub Actions, GIT_DEPTH: 0 on GitLab)"
)


class UnrelatedError(InputError):
    """Two commits have no history in common."""


def is_nothing(ref: str | None) -> bool:
    """CI systems give zeros where no commit came before, as for a first push."""
    return ref in ("0" * 40, "0" * 64)


def commit_of(repository: Repository, ref: str) -> str:
    if commit := _commit(repository, ref):
        return commit
    if not ref.strip():
        raise InputError("the Git reference is empty", help="is a variable unset?")
    raise InputError(f"Git knows no commit {ref!r}", help=_how_to_get(repository, ref))


def default_branch(repository: Repository) -> str:
    """The remote's default branch, else `main` or `master`."""
    remotes = sorted((repository.ask("remote") or "").split(), key=lambda name: name != "origin")
    for remote in remotes:
        target = repository.ask("symbolic-ref", "--short", f"refs/remotes/{remote}/HEAD")
        if target and _commit(repository, target):
            return target
    for branch in ("main", "master"):
        for ref in (*(f"{remote}/{branch}" for remote in remotes), branch):
            if _commit(repository, ref):
                return ref
    fix = _DEEPEN if _is_shallow(repository) else "fetch the default branch"
    raise InputError(
        "cannot find the default branch: the remote names none, and there is no main or master",
        help=f"name the base with --base REF, or {fix}",
    )


def merge_base(repository: Repository, base: str, head: str) -> str:
    """With a base that `is_nothing`, the empty tree."""
    if is_nothing(base):
        return repository.records("hash-object", "-t", "tree", "--stdin", end="\n")[0]
    commits = commit_of(repository, base), commit_of(repository, head)
    if found := repository.ask("merge-base", *commits):
        return found
    if _is_shallow(repository):
        raise InputError(
            f"this shallow clone does not reach the commit where {head} left {base}", help=_DEEPEN
        )
    raise UnrelatedError(
        f"{base} and {head} have no commit in common", help=f"choose a base that {head} comes from"
    )


def _commit(repository: Repository, ref: str) -> str | None:
    if not ref or ref.startswith(("-", "^")) or "\0" in ref:
        return None
    # To Git, a pull request's branch or a tag that is called origin/main would win.
    for name in (f"refs/remotes/{ref}", ref) if "/" in ref else (ref,):
        if commit := repository.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}"):
            return commit
    return None


def _is_shallow(repository: Repository) -> bool:
    return repository.ask("rev-parse", "--is-shallow-repository") == "true"


def _how_to_get(repository: Repository, ref: str) -> str:
    refs = (repository.ask("for-each-ref", "--format=%(refname:short)") or "").split()
    if f"origin/{ref}" in refs:
        return f"did you mean origin/{ref}?"
    if ".." in ref:
        return "give one reference, not a range: --base A --head B"
    if (start := re.split(r"[~^]|@\{", ref)[0]) not in (ref, ""):
        return _how_to_reach(repository, start)
    branch = ref.removeprefix("origin/")
    fetch = f"git fetch origin {branch}:refs/remotes/origin/{branch}"
    if _is_shallow(repository):
        return f"this is a shallow clone; {_DEEPEN}; for another branch, also {fetch}"
    if not refs and not _commit(repository, "HEAD"):
        return "the repository has no commit yet"
    return suggest(ref, refs) or f"check its name, or fetch it: {fetch}"


def _how_to_reach(repository: Repository, start: str) -> str:
    """For a reference such as `HEAD~1`, which counts back from `start` and is no branch."""
    if not (commit := _commit(repository, start)):
        return _how_to_get(repository, start)
    if _is_shallow(repository):
        return f"this is a shallow clone; {_DEEPEN}"
    length = int(repository.ask("rev-list", "--count", "--first-parent", commit) or 0)
    return f"{start} has no such ancestor: its history is {counted(length, 'commit')} long"
