"""Kinds of program that the goldens lack. Each prints what it printed before its migration."""

import shutil
from pathlib import Path

import pytest

from tests.helpers import migrate_in_place, run_python

pytestmark = pytest.mark.keras
PRINTED = {
    # on TensorFlow 1.15
    "tf1_columns.py": "input_layer/query_title_shared_embedding/embedding_weights 0.560",
    "tf1_mixed.py": "26.880 5.517",
    # on TensorFlow 2.15
    "tf2_estimator.py": "4 1.309",
}


@pytest.mark.parametrize("name", PRINTED)
def test_same_output(name, tmp_path, monkeypatch):
    monkeypatch.delenv("TF_USE_LEGACY_KERAS")  # the migrated program must select it itself
    script = Path(shutil.copy(Path(__file__).parent / "programs" / name, tmp_path))
    migrate_in_place(tmp_path, target="keras")
    assert "tf.estimator" not in script.read_text()
    assert run_python(script, cwd=tmp_path).splitlines()[-1] == PRINTED[name]
