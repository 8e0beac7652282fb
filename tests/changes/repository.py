"""Real Git repositories for tests."""

import os

from tests.support import run_tool, write_files

GIT_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


class Link(str):
    """The content of a symbolic link."""


class Repo:
    def __init__(self, top, files, branch="main"):
        self.top = top
        top.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", branch)
        self.commit(files)

    def git(self, *arguments):
        environment = os.environ | GIT_SETTINGS
        return run_tool("git", *arguments, cwd=self.top, env=environment).stdout.strip()

    def edit(self, files):
        """None deletes a file, and as in Git the directories that it leaves empty."""
        for name, content in files.items():
            path = self.top / name
            path.unlink(missing_ok=True)
            if content is None:
                if not any(path.parent.iterdir()):
                    os.removedirs(path.parent)
            elif isinstance(content, Link):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(content)
            else:
                write_files(self.top, {name: content})

    def commit(self, files):
        self.edit(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change")

    def branch(self, name, files):
        self.git("switch", "-q", "-c", name)
        self.commit(files)
