import pytest

from tests.helpers import write_tree
from tpumigrate.engine.plugins import GROUP, installed_plugins


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Register plug-ins as an installed package would. A bare name is in `plugin_samples.py`."""

    def register(entries):
        lines = (
            f"{name} = {to if ':' in to else f'tests.engine.plugin_samples:{to}'}\n"
            for name, to in entries.items()
        )
        files = {
            "samples-1.dist-info/METADATA": "Name: samples\nVersion: 1\n",
            "samples-1.dist-info/entry_points.txt": f"[{GROUP}]\n{''.join(lines)}",
        }
        monkeypatch.syspath_prepend(write_tree(tmp_path_factory.mktemp("site"), files))
        installed_plugins.cache_clear()

    yield register
    installed_plugins.cache_clear()
