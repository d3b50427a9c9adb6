"""--keras-model from end to end. Each conversion has checked its own numbers before it writes."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.smoke.harness import needs_namespaces
from tpumigrate.keras_model.translation.statements import TRANSLATIONS

pytestmark = [pytest.mark.keras, needs_namespaces]

PROGRAMS = Path(__file__).parent / "programs"
ON_JAX = {"KERAS_BACKEND": "jax", "XLA_FLAGS": "--xla_backend_optimization_level=0"}
JAX_FOLDER = Path(sys.prefix, "jax")  # where noxfile.py installs it


def convert(project, command, *flags):
    """The exit status, the smoke run's JSON, and the module if one was written."""
    (project / "setup.py").touch()
    words = [project.name, "--target", "keras", "--smoke", command, "--json", "out.json", *flags]
    words += ["--smoke-stages", "keras_model", "--keras-model", "converted.py"]
    done = subprocess.run(
        [sys.executable, "-m", "tpumigrate", *words], cwd=project.parent, capture_output=True
    )
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    module = project.parent / "converted.py"
    result = json.loads((project.parent / "out.json").read_text())["smoke"]
    return done.returncode, result, module.read_text() if module.exists() else None


def project_of(tmp_path, program):
    (tmp_path / "project").mkdir()
    for name in (program, "training.py"):
        shutil.copy(PROGRAMS / name, tmp_path / "project")
    return tmp_path / "project"


def assert_clean(folder):
    for command in (["check"], ["format", "--check"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--isolated", "--no-cache", "converted.py"]
        done = subprocess.run(ruff, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
    assert not re.search(r"compat\.v1|tpu_support|tf_keras", (folder / "converted.py").read_text())


def converted_like_1_15(tmp_path, program, tensorflow_1, *flags):
    """Also loads what 1.15 trained, and compares with its outputs on JAX."""
    project = project_of(tmp_path, program)
    _, result, module = convert(project, program, *flags)
    assert module, result["failure"]
    assert_clean(tmp_path)
    train = [tensorflow_1, program, tmp_path / "run"]
    subprocess.run(train, cwd=project, check=True, capture_output=True)
    done = subprocess.run(
        [sys.executable, PROGRAMS / "load_and_fit.py", "converted", tmp_path / "run"],
        env={**os.environ, **ON_JAX, "PYTHONPATH": f"{tmp_path}:{JAX_FOLDER}"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("jax"), done.stderr
    return result, module


def compared(result):
    return [(each["what"], each["dtype"]) for each in result["keras_model"]["comparisons"]]


def test_convolutions_poolings_and_norms(tmp_path, tensorflow_1):
    result, module = converted_like_1_15(tmp_path, "images.py", tensorflow_1)
    assert set(re.findall(r"layers\.(\w+)\(", module)) == {
        *("Conv1D", "Conv2D", "Conv3D", "Conv2DTranspose", "DepthwiseConv2D", "SeparableConv2D"),
        *("MaxPooling2D", "MaxPooling3D", "AveragePooling2D", "Dense", "Dropout"),
        *("BatchNormalization", "GroupNormalization", "LayerNormalization"),
    }
    assert "add_weight" not in module and module.count("class Unit") == 1
    assert "Dropout(0.4, noise_shape=(None, 1, 1, 1))" in module and "if training:" in module
    assert "moving means" in dict(compared(result))
    assertions, summaries, variance = result["keras_model"]["differences"]
    lines = (PROGRAMS / "images.py").read_text().splitlines()
    for text, call in ((assertions, "assert_non_negative"), (summaries, "summary.histogram")):
        assert call in lines[int(re.search(r"images\.py:(\d+)", text)[1]) - 1]
    assert "moving variance" in variance


def test_recurrent_cells_and_tied_weights(tmp_path, tensorflow_1):
    _, module = converted_like_1_15(tmp_path, "sequences.py", tensorflow_1)
    counts = {
        name: module.count(f"layers.{name}(") for name in ("LSTM", "GRU", "SimpleRNN", "Dense")
    }
    assert counts == {"LSTM": 3, "GRU": 1, "SimpleRNN": 1, "Dense": 2}
    assert "self.words.embeddings" in module


def test_every_translation_is_run_by_one_of_the_programs(tmp_path, tensorflow_1):
    result, module = converted_like_1_15(tmp_path, "operations.py", tensorflow_1, "--smoke-keep")
    assert "layers.EinsumDense(" in module and result["keras_model"]["differences"] == []
    (traces,) = Path(result["scratch"]).glob("*/traces.json")
    ops = set(re.findall(r'"op": "(\w+)"', traces.read_text()))
    shutil.rmtree(result["scratch"])
    in_other_programs = {
        "CrossEntropy",
        "Gelu",
        "RandomStandardNormal",
        "ReverseSequence",
        "SparseCrossEntropy",
    }
    our_own = {"BatchSize", "ByMode", "LayerLosses", "LengthMask", "Normalize"}
    assert TRANSLATIONS.keys() - ops - in_other_programs - our_own == set()


def test_bfloat16_packed_batches_and_updates_by_hand(tmp_path):
    _, result, module = convert(project_of(tmp_path, "half_precision.py"), "half_precision.py")
    assert module and module.count("dtype=POLICY") == 3 and "keras.Input((6, 6, 3)" in module
    assert {("outputs", "bfloat16"), ("gradients", "float64")} < set(compared(result))
    differences = " ".join(result["keras_model"]["differences"])
    for text in ("does not assign to seen", "batch first", "never updated the batch norm"):
        assert text in differences
    for text in (
        "constraints on dense/bias",
        "not those of the loss",
        "number of cores",
        "scaffold",
    ):
        assert text in differences


def test_an_op_without_a_translation_is_an_error_at_the_users_line(tmp_path):
    status, result, module = convert(project_of(tmp_path, "refused.py"), "refused.py op")
    assert (status, module, result["keras_model"]) == (1, None, None)
    failure = result["failure"]
    assert failure["error"] == "nothing was written: Digamma has no translation to Keras"
    assert failure["path"] == "project/refused.py" and "tf.digamma" in failure["source"]


def test_a_gradient_that_is_slightly_off_is_judged_in_float64_and_fails(tmp_path):
    status, result, module = convert(project_of(tmp_path, "refused.py"), "refused.py gradient")
    assert (status, module, result["keras_model"]["written"]) == (1, None, False)
    wrong = [each["what"] for each in result["keras_model"]["comparisons"] if not each["matches"]]
    assert wrong == ["gradients"] and {dtype for _, dtype in compared(result)} == {"float64"}
    assert "checked in float64, since the gradient" in result["notes"][0]


def test_bert_is_short_and_the_manual_shows_it_as_it_is(tmp_path, released_package):
    project = released_package("bert-tensorflow==1.0.1", tmp_path / "project")
    # BERT-Base, less the layers and the words that only cost time.
    sizes = {"vocab_size": 100, "num_hidden_layers": 2, "type_vocab_size": 2}
    (project / "config.json").write_text(json.dumps(sizes))
    command = (
        "-m bert.run_pretraining --use_tpu --tpu_name=t --do_train --bert_config_file=config.json"
        " --input_file=madeup://b/*.tfrecord --output_dir=madeup://b/out"
    )
    _, result, module = convert(project, command, "--smoke-made-up-data")
    assert module, result["failure"]
    assert_clean(tmp_path)
    assert result["keras_model"]["lines"] == len(module.splitlines()) <= 300
    manual = (ROOT / "docs" / "keras-model.md").read_text()
    excerpt = re.search(r"From BERT-Base.*?```python\n(.*?)```", manual, re.S)[1]
    assert excerpt in module
