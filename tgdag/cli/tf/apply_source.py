"""The LOG of `tf walk`: one apply out of the tool's own output, or out of Terragrunt's."""

from tgdag.base.diagnostics import Finding, InputError, Location, counted
from tgdag.base.logfile import LogFile
from tgdag.runlog.transcript import tool_lines
from tgdag.terraform.apply_log import Apply, ToolLine, read_applies


def load_apply(path: str, unit: str | None, run: int | None) -> tuple[Apply, list[Finding]]:
    log = LogFile(path)
    lines = (ToolLine(line.number, line.text, line.time) for line in tool_lines(log, unit))
    applies = read_applies(lines, log.name)
    if not applies:
        help = "give what `apply` or `destroy` printed; a plan starts no operation"
        help += ", and -json events name no unit" if unit else ""
        subject = f"of {unit} " if unit else ""
        raise InputError(f"there is no apply {subject}in this log", Location(log.name), help=help)
    return _choose(applies, run, Location(log.name))


def _choose(applies: list[Apply], run: int | None, place: Location) -> tuple[Apply, list[Finding]]:
    held = counted(len(applies), "apply", "applies")
    if run is not None and run > len(applies):
        raise InputError(f"there is no run {run}: the log holds {held}", place)
    if run is not None or len(applies) == 1:
        return applies[(run or 1) - 1], []
    message = f"the log holds {held}, and this is only the last"
    return applies[-1], [
        Finding("several-runs", "warning", message, place, help="choose with --run")
    ]
