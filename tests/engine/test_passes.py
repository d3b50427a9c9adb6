import gc
import json
import sys

import pytest

from tests.helpers import findings_for, migrate, migrate_in_place, run_python, tidy, write_tree
from tpumigrate import Settings, SettingsError, migrate_code, migrate_tree
from tpumigrate.engine.file_worker import MAX_PASSES

TRAINS = """
    import tensorflow as tf
    from pkg import model

    if __name__ == "__main__":
        tf.contrib.tpu.TPUEstimator(model.fn, params=tf.zeros([]))
"""


def test_a_later_pass_reports_the_original_line_and_column(install):
    install({"after-migration": "after_migration"})
    code = """
        import tensorflow as tf

        a = tf.contrib.legacy_seq2seq.attention_decoder
        b = tf.contrib.layers.layer_norm, tf.contrib.tpu.TPUConfig(1)
    """
    result, findings = migrate(code)
    assert "b = tf_slim.layer_norm, house.Config(1)" in result
    assert [(f.line, f.column, f.rule, f.status) for f in findings if f.line > 1] == [
        (3, 5, "contrib-other", "manual"),
        (4, 5, "contrib-layers", "fixed"),
        (4, 35, "after-migration", "fixed"),
        (4, 35, "contrib-tpu", "fixed"),
    ]


@pytest.mark.parametrize(("steps", "settles"), [(MAX_PASSES - 1, True), (MAX_PASSES, False)])
def test_the_last_pass_must_change_nothing(install, steps, settles):
    install({"counts-down": "counts_down"})
    migrated = migrate_code(f"import house\nhouse.f({steps})\n")
    assert migrated.code == f"import house\nhouse.f({0 if settles else steps})\n"
    assert {f.rule for f in migrated.findings} == {"counts-down" if settles else "file-error"}


def test_a_trainer_is_still_seen_through_an_import_that_works_either_way(tmp_path):
    write_tree(tmp_path, {"pkg/__init__.py": "", "pkg/model.py": "fn = 1\n", "run/a.py": TRAINS})
    migrate_in_place(tmp_path, target="keras", source="tf1")
    result = (tmp_path / "run/a.py").read_text()
    assert "if __package__:" in result
    assert "disable_" not in result


def test_a_trainer_is_still_seen_behind_a_shim(tmp_path):
    own = """
        try:
            from google3.third_party.tensorflow.python.estimator import estimator as lib
        except ImportError:
            from tensorflow.python.estimator import estimator as lib

        class Own(lib.Estimator):
            pass
    """
    files = {
        "own.py": own,
        "train.py": "import own\nimport tensorflow as tf\n\nown.Own(tf.log(1.0))\n",
    }
    migrate_in_place(write_tree(tmp_path, files), target="keras", source="tf1")
    assert "tpu_support.moved" in (tmp_path / "own.py").read_text()
    assert "disable_" not in (tmp_path / "train.py").read_text()


def test_a_placeholder_is_not_taken_for_a_tensor(tmp_path):
    code = """
        import tensorflow as tf

        losses = tf.contrib.gan.losses
    """
    script = "import a\nimport tensorflow as tf\n\ntf.estimator.Estimator(a), tf.Session()\n"
    migrate_in_place(write_tree(tmp_path, {"a.py": code, "b.py": script}), target="keras")
    assert "disable_" not in (tmp_path / "a.py").read_text()


def edits_of(folder, name, **settings):
    [change] = (
        c for c in migrate_tree(folder, Settings(**settings)).changes if c.path.name == name
    )
    return [(edit.start, edit.stop, edit.finding.rule, edit.finding.line) for edit in change.edits]


def test_each_edit_has_its_finding_and_the_lines_that_it_changed(tmp_path):
    code = """
        import tensorflow.compat.v1 as tf

        a = tf.contrib.layers.layer_norm
        b = tf.contrib.layers.layer_norm
        c = tf.estimator.tpu.TPUConfig(
            num_shards=8,
            iterations_per_loop=2,
        )
    """
    write_tree(tmp_path, {"a.py": code})
    assert edits_of(tmp_path, "a.py", target="keras", select=("contrib", "keras-driver")) == [
        (2, 2, "contrib-layers", 3),
        (2, 2, "contrib-layers", 4),
        (3, 4, "contrib-layers", 3),
        (4, 5, "contrib-layers", 4),
        (7, 8, "keras-driver", 5),
    ]


def test_a_notebooks_edits_have_the_lines_of_its_json(tmp_path):
    source = ["import tensorflow.compat.v1 as tf\n", "tf.contrib.tpu.TPUConfig(1)"]
    text = json.dumps({"cells": [{"cell_type": "code", "source": source}]}, indent=1)
    line = text[: text.index("tf.contrib")].count("\n") + 1
    write_tree(tmp_path, {"a.ipynb": text})
    edits = edits_of(tmp_path, "a.ipynb", select=("contrib",))
    assert edits == [(line, line + 1, "contrib-tpu", line)]


def test_python_2_findings_have_the_original_column():
    code = "import tensorflow as tf\nprint >>log, tf.contrib.tpu.TPUConfig(1)\n"
    assert [(f.line, f.column) for f in migrate(code)[1] if f.rule == "contrib-tpu"] == [(2, 14)]


def test_the_interpreter_is_left_as_it_was():
    limit = sys.getrecursionlimit()
    assert migrate_code(tidy(TRAINS)).code != tidy(TRAINS)
    assert (sys.getrecursionlimit(), gc.isenabled()) == (limit, True)
    assert limit < 10_000


def test_a_misspelt_rule_in_a_test_is_an_error():
    with pytest.raises(SettingsError, match="contrib-tpus"):
        migrate("", select=("contrib-tpus",))
    with pytest.raises(KeyError, match="contrib-tpus"):
        findings_for("contrib-tpus", "")


def test_a_file_that_needs_no_libcst_edit_does_not_load_it(tmp_path):
    code = f"import sys, tpumigrate; tpumigrate.migrate_code({tidy(TRAINS)!r}); print(*sys.modules)"
    assert "libcst" not in run_python("-c", code, cwd=tmp_path).split()


def test_workers_start_before_the_rest_is_imported(tmp_path):
    code = "import sys, tpumigrate.engine.pipeline as p; p.available_rules(); print(*sys.modules)"
    loaded = set(run_python("-c", code, cwd=tmp_path).split())
    ours = {name.removeprefix("tpumigrate.") for name in loaded}
    assert {"engine.file_worker", "codemods.tpu.batches"} <= ours
    assert not ours & {"packaging", "engine.support", "analysis.placement.summary.nodes"}


@pytest.mark.parametrize("target", ["estimator", "keras"])
@pytest.mark.parametrize(
    ("entry", "use"),
    [
        (".sequence import _remove_long_seq", "_remove_long_seq"),
        (" import sequence", "sequence._remove_long_seq"),
    ],
)
def test_a_helper_that_the_public_module_lacks_is_reported_at_once(tmp_path, target, entry, use):
    code = f"from tensorflow.python.keras.preprocessing{entry}\n\ndef f(x):\n    {use}(x)\n"
    migration = migrate_in_place(write_tree(tmp_path, {"a.py": code}), target=target, source="tf1")
    assert [(f.rule, f.line) for f in migration.with_status("manual")] == [("missing-name", 4)]


@pytest.mark.parametrize(
    ("entry", "training"),
    [
        ("from common import tf", "tf.contrib.training"),
        ("import common", "common.tf.contrib.training"),
        ("from common import contrib", "contrib.training"),
        ("import common", "common.contrib.training"),
    ],
)
def test_a_module_that_gave_only_names_of_tensorflow_is_still_imported(tmp_path, entry, training):
    common = "import tensorflow as tf\ncontrib = tf.contrib\ntf.flags.DEFINE_integer('n', 1, '')\n"
    main = f"{entry}\n{training}.HParams()\n"
    migrate_in_place(write_tree(tmp_path, {"common.py": common, "main.py": main}))
    lines = (tmp_path / "main.py").read_text().splitlines()
    assert {entry, "hparams.HParams()"} <= set(lines)
