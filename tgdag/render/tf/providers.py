"""The result of `tf providers`."""

from __future__ import annotations

from tgdag.base.diagnostics import counted
from tgdag.render.formats.json import findings_data
from tgdag.render.formats.terminal import Painter, lines, table
from tgdag.resources.providers import Plugin, ProviderReport

_COLUMNS = ("UNIT", "STARTED", "PLUGIN", "PID", "PROTOCOL", "SOCKET", "EXIT", "CALLS")


def render_providers(report: ProviderReport, paint: Painter) -> str:
    plugins = report.plugins
    if not plugins:
        return "No plugin starts in this log. Starts are logged at TF_LOG=DEBUG and TRACE.\n"
    first = 0 if any(plugin.unit for plugin in plugins) else 1
    rows = [[paint(title, "bold") for title in _COLUMNS], *(_row(x, paint) for x in plugins)]
    providers = counted(len({plugin.path for plugin in plugins}), "provider")
    crashes = counted(sum(plugin.crashed for plugin in plugins), "crash", "crashes")
    summary = [f"{counted(len(plugins), 'start')} of {providers}, {crashes}."]
    if report.unattributed_calls:
        calls = counted(report.unattributed_calls, "call")
        summary.append(f"Not listed: {calls} made while several plugins ran; the log names none.")
    return lines([*table(row[first:] for row in rows), "", *summary])


def _row(plugin: Plugin, paint: Painter) -> list[str]:
    calls = ", ".join(name if n == 1 else f"{name} x{n}" for name, n in plugin.calls.items())
    name = plugin.binary.removeprefix("terraform-provider-")
    facts = (plugin.unit, plugin.started, name, plugin.pid, plugin.protocol, plugin.socket)
    ending = plugin.error or ("clean" if plugin.exit_line else "not logged")
    return [
        *(paint(str(fact or "-")) for fact in facts),
        paint(ending, "red") if plugin.crashed else paint(ending),
        paint(calls or "-"),
    ]


def providers_data(report: ProviderReport) -> dict[str, object]:
    return {
        "plugins": [
            {
                "binary": plugin.binary,
                "pid": plugin.pid,
                "protocol": plugin.protocol,
                "crashed": plugin.crashed,
                "path": plugin.path,
                "unit": plugin.unit or None,
                "started": plugin.started,
                "network": plugin.network,
                "socket": plugin.socket,
                "calls": plugin.calls,
                "exited": plugin.exit_line is not None,
                "error": plugin.error,
                "resources": plugin.resources,
            }
            for plugin in report.plugins
        ],
        "unattributed_calls": report.unattributed_calls,
        "dev_overrides": [
            {"provider": override.provider, "directory": override.directory}
            for override in report.overrides
        ],
        "findings": findings_data(report.findings),
    }
