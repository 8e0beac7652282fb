"""`tgdag init --ci`."""

from tgdag.api import pipeline_set as api
from tgdag.api.pipeline_set import has_settings as has_settings
from tgdag.cli import console
from tgdag.cli.outputs import check_output
from tgdag.render.ci import set_as_text, set_summary


def init_ci(service: api.Service, dry_run: bool, check: bool, unwritten: str | None) -> None:
    found = api.pipeline_set(service, unwritten)
    if check:
        console.finish(api.out_of_date(found))
    if dry_run:
        console.emit(set_as_text(found))
    else:
        for name in (*found.files, *found.obsolete):
            check_output(found.path(name), ())
        api.write(found)
        console.emit(set_summary(found, console.columns(), console.painter()))
    console.finish(found.findings)
