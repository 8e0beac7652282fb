"""The user's own settings for a registry: its token, and where its API is."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from tgdag.base import paths
from tgdag.hcl.evaluator import evaluate
from tgdag.hcl.files import HclFiles
from tgdag.hcl.values import Value
from tgdag.terraform.module_scope import ModuleScope

_CONFIGURATIONS = ("~/.tofurc", "~/.config/opentofu/tofurc", "~/.terraformrc")
_LOGINS = ("~/.terraform.d/credentials.tfrc.json", "~/.config/opentofu/credentials.tfrc.json")


def token_for(host: str) -> str | None:
    """`TF_TOKEN_app_terraform_io`, a `credentials` block, or what `tofu login` has stored."""
    for name, value in os.environ.items():
        spelled = name.removeprefix("TF_TOKEN_").replace("__", "-").replace("_", ".")
        if name.startswith("TF_TOKEN_") and spelled.lower() == host:
            return value
    tokens = [*_settings("credentials", host, "token"), *_logins(host)]
    return next((token for token in tokens if isinstance(token, str)), None)


def modules_url(host: str) -> str | None:
    """From a `host` block, which takes the place of asking the host."""
    services = (each for each in _settings("host", host, "services") if isinstance(each, dict))
    url = next(services, {}).get("modules.v1")
    return url if isinstance(url, str) else None


def _settings(block_type: str, host: str, name: str) -> Iterator[Value]:
    chosen = os.environ.get("TF_CLI_CONFIG_FILE")
    for file in [chosen] if chosen else _CONFIGURATIONS:
        path = paths.absolute(os.path.expanduser(file))
        files = HclFiles(paths.parent(path))
        for block in files.body(path).blocks_of(block_type):
            if block.label.lower() == host and name in block.body.attributes:
                yield evaluate(
                    block.body.attributes[name], ModuleScope(files, files.root, None, {})
                )


def _logins(host: str) -> Iterator[Value]:
    for name in _LOGINS:
        with (
            suppress(OSError, ValueError, LookupError, TypeError),
            open(os.path.expanduser(name), "rb") as file,
        ):
            yield json.load(file)["credentials"][host]["token"]
