"""A shim spells each replacement as the rules do, so importing them all tries every spelling."""

from tests.helpers import run_python, write_tree
from tpumigrate.engine.support.bundle import bundle
from tpumigrate.names import tables
from tpumigrate.names.shims import has_shim
from tpumigrate.names.spelling import shim_for

IMPORT_EACH = """
import importlib, sys
for name in sys.argv[1:]:
    try:
        importlib.import_module(name)
    except Exception as error:
        print(name, repr(error))
"""


def test_every_contrib_shim_imports(target, tmp_path, monkeypatch):
    modules = [name for name, entry in tables.load("contrib").items() if entry.get("module")]
    shims = [f"tpu_support.{shim_for(name)}" for name in modules if has_shim(name, target)]
    assert "tpu_support.contrib.slim" in shims
    write_tree(tmp_path / "tpu_support", bundle(shims, target)[0])
    monkeypatch.setenv("TF_USE_LEGACY_KERAS", "1" if target == "keras" else "0")
    assert run_python("-c", IMPORT_EACH, *shims, cwd=tmp_path) == ""
