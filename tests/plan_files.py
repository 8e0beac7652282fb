"""Recorded OpenTofu and Terraform files, and small plans and states built for a test."""

import io
import json
import zipfile

from tests.support import CASES
from tgdag.terraform.address import module_text, parse_address

RECORDED = CASES / "terraform"


def expected(case):
    return json.loads((RECORDED / case / "case.json").read_text())["expect"]


def resource(address, *actions, before=None, after=None, unknown=None, change=(), **fields):
    """An entry of `resource_changes`."""
    parts = parse_address(address)
    values = {"before": before, "after": after, "after_unknown": unknown or {}}
    return {
        "address": address,
        "module_address": module_text(parts.module) or None,
        "mode": parts.mode,
        "type": parts.type,
        "name": parts.name,
        "index": parts.key,
        "change": {"actions": actions, **values, **dict(change)},
        **fields,
    }


def plan(*resources, variables=(), outputs=(), **keys):
    return json.dumps(
        {
            "format_version": "1.2",
            "variables": {name: {"value": value} for name, value in dict(variables).items()},
            "resource_changes": resources,
            "output_changes": dict(outputs),
            "errored": False,
            **keys,
        }
    )


def state(objects=(), **keys):
    """`state({"thing.a": {"size": 1}})` holds one object with those attributes."""
    resources = [
        {
            "mode": (parts := parse_address(address)).mode,
            "type": parts.type,
            "name": parts.name,
            "provider": 'provider["terraform.io/builtin/terraform"]',
            "instances": [{"index_key": parts.key, "attributes": attributes}],
        }
        for address, attributes in dict(objects).items()
    ]
    return json.dumps({"version": 4, "serial": 1, "lineage": "one", "resources": resources} | keys)


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()
