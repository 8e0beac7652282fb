"""From the model of a tree to its files."""

import json
from pathlib import Path

from tests.support import run_tool, write_files


def texts(tree):
    """Every file's text, by path."""
    found = {f"{path}/terragrunt.hcl": _config(each) for path, each in tree.units.items()}
    found |= {path: _config(each) for path, each in tree.shared.items()}
    for path, members in tree.stacks.items():
        found[f"{path}/terragrunt.stack.hcl"] = "".join(map(_member, members))
    return found | tree.other


def write(tree, top):
    """Write the files, and make `top` a Git repository with no commit."""
    write_files(top, texts(tree))
    run_tool("git", "init", "--quiet", "--template=", "--initial-branch=main", cwd=top)
    return Path(top)


def _block(header, attributes, inner=""):
    lines = [f"{name} = {value}" for name, value in attributes.items() if value is not None]
    body = "".join(f"  {line}\n" for line in [*lines, *inner.splitlines()])
    return f"{header} {{\n{body}}}\n"


def _literal(value):
    return None if value is None else json.dumps(value)


def _object(entries):
    return "{ " + ", ".join(f"{name} = {value}" for name, value in entries.items()) + " }"


def _config(config):
    parts = [
        _block(
            f'include "{each.label}"',
            {
                "path": each.path,
                "merge_strategy": _literal(each.strategy),
                "expose": _literal(each.expose or None),
            },
        )
        for each in config.includes
    ]
    parts += [_block(f'feature "{n}"', {"default": v}) for n, v in config.features.items()]
    if config.locals:
        parts.append(_block("locals", config.locals))
    if config.source:
        parts.append(_block("terraform", {"source": config.source}))
    parts += map(_dependency, config.dependencies)
    if config.paths:
        parts.append(_block("dependencies", {"paths": f"[{', '.join(config.paths)}]"}))
    if exclude := config.exclude:
        settings = {
            "if": exclude.condition,
            "actions": _literal(exclude.actions),
            "exclude_dependencies": _literal(exclude.dependencies),
        }
        parts.append(_block("exclude", settings))
    parts += [f"{name} = {value}\n" for name, value in config.attributes.items()]
    if config.inputs:
        parts.append(f"inputs = {_object(config.inputs)}\n")
    return "".join(parts)


def _dependency(block):
    settings = {
        "config_path": block.path,
        "enabled": block.enabled,
        "skip_outputs": _literal(block.skip_outputs or None),
        "mock_outputs": '{ id = "mock" }' if block.mocks else None,
        "mock_outputs_allowed_terraform_commands": _literal(block.mocks_for),
    }
    return _block(f'dependency "{block.name}"', settings)


def _member(member):
    settings = {
        "source": member.source,
        "path": _literal(member.path),
        "values": _object(member.values) if member.values else None,
        "no_dot_terragrunt_stack": _literal(member.beside or None),
    }
    inner = _block("autoinclude", {}, _config(member.autoinclude)) if member.autoinclude else ""
    return _block(f'{member.kind} "{member.name}"', settings, inner)
