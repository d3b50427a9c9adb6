"""`tpu_support` must import wherever it is used, so each layout is really run."""

import pytest

from tests.helpers import migrate_in_place, run_python, write_tree

USE = "from tensorflow.contrib.gan import GANModel\nprint(GANModel.__name__)\n"
SCRIPT = f"{USE}if __name__ == '__main__':\n    pass\n"
WITHOUT_TENSORFLOW = {"ignore": ("v1-behavior",)}


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"main.py": USE}, ["main.py"]),
        ({"tools/deep/main.py": USE}, ["tools/deep/main.py"]),
        ({"__init__.py": "", "main.py": "import model", "model.py": USE}, ["main.py"]),
        ({"main.py": "import lib.model", "lib/model.py": USE}, ["main.py"]),
        (
            {"pkg/__init__.py": "", "pkg/a/b.py": f"from pkg import c\n{USE}", "pkg/c.py": ""},
            ["-m pkg.a.b"],
        ),
        (
            {"pkg/__init__.py": "from . import b", "pkg/b.py": USE, "main.py": "import pkg"},
            ["main.py"],
        ),
        ({"pkg/__init__.py": "", "pkg/run.py": SCRIPT}, ["pkg/run.py", "-m pkg.run"]),
        ({"bin/run.py": SCRIPT, "test.py": "from bin import run"}, ["bin/run.py", "test.py"]),
        (
            {
                "app/main.py": "import sys; sys.path.append('common')\nimport shared\n",
                "common/shared.py": USE,
            },
            ["app/main.py"],
        ),
    ],
)
def test_layouts(tmp_path, files, commands):
    migrate_in_place(write_tree(tmp_path, files), **WITHOUT_TENSORFLOW)
    for command in commands:
        assert run_python(*command.split(), cwd=tmp_path) == "GANModel\n"


def test_only_what_is_needed_is_written(tmp_path):
    migrate_in_place(write_tree(tmp_path, {"main.py": USE}))
    written = sorted(path.name for path in (tmp_path / "tpu_support").iterdir())
    assert written == ["__init__.py", "dead_ends.py"]


def test_an_edited_support_file_is_kept(tmp_path):
    files = {"main.py": USE, "tpu_support/dead_ends.py": "# mine\n"}
    migration = migrate_in_place(write_tree(tmp_path, files))
    assert (tmp_path / "tpu_support" / "dead_ends.py").read_text() == "# mine\n"
    assert "support-package" in {finding.rule for finding in migration.findings}


def test_a_reexported_module_keeps_working_for_its_users(tmp_path):
    files = {
        "compat.py": "import tensorflow as tf\nfrom tensorflow.contrib import rnn, layers\n",
        "main.py": """
            import compat
            from compat import *
            rnn.GRUCell, rnn.LayerNormBasicLSTMCell, compat.layers.layer_norm
            tf.contrib.tpu.RunConfig
            """,
    }
    migrate_in_place(write_tree(tmp_path, files))
    compat = (tmp_path / "compat.py").read_text()
    assert "from tpu_support.contrib import rnn\nimport tf_slim as layers\n" in compat
    assert (
        "GRUCell = _tf.nn.rnn_cell.GRUCell" in (tmp_path / "tpu_support/contrib/rnn.py").read_text()
    )
    main = (tmp_path / "main.py").read_text()
    assert "rnn.GRUCell, rnn.LayerNormBasicLSTMCell, compat.layers.layer_norm" in main
    assert "contrib" not in main
