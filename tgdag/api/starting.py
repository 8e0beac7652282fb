"""First contact with a repository."""

from tgdag.api.loading import open_workspace
from tgdag.invocation.options import Invocation
from tgdag.workspace.first_settings import settings_text, write_settings
from tgdag.workspace.survey import Survey, survey

__all__ = ["Survey", "look", "settings_text", "write_settings"]


def look(working_dir: str | None = None) -> Survey:
    """What `tgdag init` finds in the repository. No `tgdag.toml` has a say."""
    return survey(open_workspace(Invocation(), forks=True), working_dir)
