import pytest

from tests.helpers import write_tree


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files into a new folder, which is the current one."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return lambda files: write_tree(folder, files)
