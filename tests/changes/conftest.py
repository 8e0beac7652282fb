import pytest

from tests.changes.repository import GIT_SETTINGS, Repo


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """`repo(files)` commits the files to `main` in a new repository, the current directory."""
    for name, value in GIT_SETTINGS.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))

    def make(files, **options):
        made = Repo(tmp_path / "repo", files, **options)
        monkeypatch.chdir(made.top)
        return made

    return make
