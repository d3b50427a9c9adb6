"""`MigrateCommand`, run as libcst's users run it."""

import shlex
import shutil
import subprocess
import sys

import libcst as cst
import pytest
from libcst.codemod import CodemodContext, CodemodTest

from tests.command.harness import run
from tests.helpers import migrate_in_place, read_tree, write_tree
from tpumigrate.codemod import MigrateCommand

CONFIG = "import tensorflow as tf\n\nconfig = tf.contrib.tpu.TPUConfig(1)\n"
# Alone, this file would not show which TensorFlow it was written for.
DROPOUT = "import tensorflow as tf\n\n\ndef thin(x):\n    return tf.nn.dropout(x, 0.9)\n"


def libcst_tool(*arguments, cwd, **options):
    command = [sys.executable, "-m", "libcst.tool", "codemod", "--no-format", "--hide-progress"]
    command += ["-x", "tpumigrate.codemod.MigrateCommand", *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("target", ["estimator", "keras"])
def test_it_and_the_command_that_it_names_give_what_tpumigrate_does(tmp_path, monkeypatch, target):
    files = {f"lib/m{number}.py": DROPOUT for number in range(9)}
    files["a.py"] = "".join(f"import lib.m{number}\n" for number in range(9)) + CONFIG
    files["b.py"] = b"import tensorflow as tf\r\n\r\ntf.contrib.training.HParams(a=1)\r\n"
    files["c.py"] = "import tensorflow as tf\n\ntf.contrib.layers.layer_norm(tf.mul)\n"
    files["requirements.txt"] = "six\n"
    ours = write_tree(tmp_path / "ours", files)
    theirs = shutil.copytree(ours, tmp_path / "theirs")
    migrate_in_place(ours, target=target)

    said = libcst_tool("theirs", "--target", target, "--jobs", "2", cwd=tmp_path).stderr
    assert "manual: theirs/c.py:3:30: missing-name" in said
    [command] = (
        line.partition("run next: ")[2] for line in said.splitlines() if "run next" in line
    )
    monkeypatch.chdir(tmp_path)
    run(*shlex.split(command)[1:])
    assert read_tree(theirs) == read_tree(ours)


def test_a_diff_writes_nothing_and_follows_the_configuration(tmp_path):
    files = {"a.py": CONFIG, "pyproject.toml": '[tool.tpumigrate]\ntarget = "keras"\n'}
    before = read_tree(write_tree(tmp_path, files))
    printed = libcst_tool("a.py", "--unified-diff", cwd=tmp_path).stdout
    assert "+config = training.TPUConfig(steps_per_execution=1)" in printed
    assert read_tree(tmp_path) == before


def test_standard_input(tmp_path):
    printed = libcst_tool("-", "--ignore", "v1-behavior", cwd=tmp_path, input=CONFIG).stdout
    assert printed.startswith("import tensorflow.compat.v1 as tf\n\nconfig = tf.estimator.tpu.")


def test_a_tree_is_migrated_as_given_and_within_its_project(tmp_path):
    write_tree(tmp_path, {"a.py": f"import b\n{CONFIG}", "b.py": DROPOUT})
    command = MigrateCommand(CodemodContext(filename=str(tmp_path / "b.py")))
    code = command.transform_module(cst.parse_module(f"# not saved\n{DROPOUT}")).code
    assert code.startswith("# not saved\nimport tensorflow.compat.v1 as tf\n")


class TestInLibcstsOwnHarness(CodemodTest):
    TRANSFORM = MigrateCommand

    def test_settings_are_keywords(self):
        after = "import tensorflow as tf\n\nconfig = tf.compat.v1.estimator.tpu.TPUConfig(1)\n"
        self.assertCodemod(CONFIG, after, select=["contrib-tpu"])


def test_the_next_command_keeps_the_flags_and_moves_the_pin(tmp_path, monkeypatch):
    files = {
        "a.py": "import tensorflow.compat.v1 as tf\ntf.contrib.tpu.TPUEstimator(print)\n",
        "new/b.py": "import tensorflow as tf\ntf.optimizers.Adam()\n",
        "requirements.txt": "tensorflow==1.15.4\n",
    }
    flags = ["--target", "keras", "--ignore", "contrib-layers,numpy-alias"]
    said = libcst_tool(".", *flags, cwd=write_tree(tmp_path, files)).stderr
    assert f"run next: tpumigrate --in-place {' '.join(flags)} .\n" in said
    monkeypatch.chdir(tmp_path)
    run("--in-place", *flags, ".")
    assert (tmp_path / "requirements.txt").read_text().startswith("tensorflow>=2.16")


def test_a_file_that_libcst_skips_calls_for_the_next_command(tmp_path):
    write_tree(tmp_path, {"a.py": CONFIG, "b.py": CONFIG})
    assert "run next" not in libcst_tool(".", "-u", cwd=tmp_path).stderr
    write_tree(tmp_path, {"b.py": f"# @generated\n{CONFIG}"})
    assert "run next" in libcst_tool(".", "-u", cwd=tmp_path).stderr
