import pytest

from tests.changes.repository import GIT_SETTINGS, Repo
from tests.sources.registry import Registry


@pytest.fixture(autouse=True)
def cache(clean_environment, tmp_path, monkeypatch):
    """An empty cache, and none of the machine's own settings."""
    own = {"TGDAG_CACHE_DIR": tmp_path / "cache", "HOME": tmp_path, "no_proxy": "*"}
    for name, value in (GIT_SETTINGS | own).items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    return tmp_path / "cache"


@pytest.fixture
def remote(tmp_path, monkeypatch):
    """`remote("acme/catalog", files)` stands for that repository on GitHub, tagged `v1`."""
    prefixes = ["https://github.com/", "git@github.com:", "ssh://git@github.com/"]
    prefixes += ["https://me:s3cret@github.com/"]
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(prefixes)))
    for number, prefix in enumerate(prefixes):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", f"url.file://{tmp_path}/remotes/.insteadOf")
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", prefix)

    def make(name, files):
        made = Repo(tmp_path / "remotes" / f"{name}.git", files)
        made.git("tag", "v1")
        return made

    return make


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """`registry.test`, served on the loopback interface."""
    with Registry() as server:
        services = f'services = {{ "modules.v1" = "{server.url}/modules/" }}'
        (tmp_path / "tofurc").write_text(f'host "registry.test" {{\n  {services}\n}}\n')
        monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(tmp_path / "tofurc"))
        yield server
