"""The pipelines for a pull request, a deploy and the night, all from `tgdag.toml`."""

from contextlib import suppress

from tgdag.api.loading import open_workspace
from tgdag.api.pipelines import gather
from tgdag.base import paths
from tgdag.base.boundary import repository_top
from tgdag.base.diagnostics import InputError, Location, TgdagError
from tgdag.base.git import Repository
from tgdag.base.toml_file import TomlFile
from tgdag.changes.refs import default_branch
from tgdag.invocation.options import Invocation
from tgdag.invocation.resolving import with_settings
from tgdag.invocation.settings import FILE_NAME, find_settings
from tgdag.pipelines.material import Call
from tgdag.pipelines.whole_set.files import PipelineSet, Service, out_of_date, put_together, write
from tgdag.pipelines.whole_set.scripts import OUT, PLAN, Turn

__all__ = ["PipelineSet", "Service", "has_settings", "out_of_date", "pipeline_set", "write"]


def has_settings() -> bool:
    return find_settings({}) is not None


def pipeline_set(service: Service, unwritten: str | None = None) -> PipelineSet:
    """For the repository around the current directory. No variable has a say: jobs lack them.

    `unwritten` is the text of a tgdag.toml that a dry run has only printed.
    """
    if (top := repository_top(paths.absolute("."))) is None:
        raise InputError("this is not a Git repository", help="run tgdag init --ci in a clone")
    if unwritten is None:
        file = find_settings({})
    else:
        file = TomlFile(paths.child(top, FILE_NAME), FILE_NAME, True, unwritten)
    if file is None:
        raise InputError(f"there is no {FILE_NAME}", help=f"run tgdag init --ci {service}")
    if file.directory != top:
        message = f"jobs start at the top of the repository, so that is where {FILE_NAME} must be"
        raise InputError(message, Location(file.name), help="move it there")
    given = {} if "working_dir" in file.document else {"working_dir": top}
    options = with_settings(Invocation(given=given), file)
    graph, plan = open_workspace(options).graph(PLAN).for_command(PLAN)
    plans, _, findings = gather(graph, service, plan, Call(unordered=True, keep=OUT), top)
    deploys = {}
    for turn in Turn.all_of(plans):
        graph, run = (
            open_workspace(options._replace(turn=turn.profile)).graph().for_command("apply")
        )
        call = Call(gate=plans.table.gate, keep=OUT)
        deploys[turn], _, more = gather(graph, service, run, call, top)
        findings += more
    repository, branch = Repository(top), "main"
    with suppress(TgdagError):  # a new repository has no branch yet
        branch = default_branch(repository).removeprefix("origin/")
    origin = repository.ask("config", "remote.origin.url")
    return put_together(service, plans, deploys, branch, origin, list(dict.fromkeys(findings)))
