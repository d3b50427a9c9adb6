import pytest

from tests.helpers import migrate_in_place, read_tree, write_tree
from tpumigrate.config.settings import Settings
from tpumigrate.engine.pipeline import migrate_paths

IMPORT = "import tensorflow as tf\n"
AMBIGUOUS = f"{IMPORT}tf.nn.dropout(x, 0.1)\n"
TF1, TF2 = f"{IMPORT}tf.Session()\n", f"{IMPORT}tf.random.set_seed(0)\n"
MIGRATED = "import tensorflow.compat.v1 as tf\ntf.disable_v2_behavior()\n"


def version_of_subject(folder, files):
    write_tree(folder, {"subject.py": AMBIGUOUS, ".git/HEAD": ""} | files)
    rules = {f.rule for f in migrate_paths([folder / "subject.py"], Settings()).findings}
    return "tf1" if "compat-v1" in rules else None if "unknown-version" in rules else "tf2"


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({}, None),
        ({"subject.py": TF1 + TF2}, None),
        ({"subject.py": f"{IMPORT}tf.nn.dropout(x, keep_prob=0.1)\n"}, "tf1"),
        ({"subject.py": f"{AMBIGUOUS}tf.function(f, jit_compile=True)\n"}, "tf2"),
        ({"subject.py": f"{AMBIGUOUS}x.shape[0].value\n"}, "tf1"),
        ({"subject.py": f"{AMBIGUOUS}x.numpy()\n"}, "tf2"),
        ({"subject.py": f"{AMBIGUOUS}if tf.__version__ < '2':\n  tf.Session()\n"}, None),
        ({"a.py": f"import subject\n{TF1}", "b.py": TF2}, "tf1"),
        ({"subject.py": f"import b\n{AMBIGUOUS}", "a.py": TF1, "b.py": TF2}, "tf2"),
        ({"main.py": "import a, subject\n", "a.py": TF1, "b.py": TF2}, "tf1"),
        ({"a.py": f"import subject\n{TF1}", "b.py": f"import subject\n{TF2}"}, None),
        ({"a.py": f"import subject\n{TF1}", "requirements.txt": "tensorflow==2.3\n"}, "tf1"),
        ({"a.py": TF2, "requirements.txt": "tensorflow>=1.11\n"}, "tf1"),
        ({"a.py": TF1, "setup.py": "requires = ['tensorflow>=2.1']\n"}, "tf2"),
        ({"a.py": TF1}, "tf1"),
        ({"a.py": TF1, "b.py": TF2}, None),
        ({"a.py": f"import subject\n{MIGRATED}"}, "tf1"),
        ({"a.py": f"import subject\n{MIGRATED}", "requirements.txt": "tensorflow==2.8\n"}, "tf2"),
        (
            {
                "subject.py": f"import util\n{AMBIGUOUS}",
                "util.py": "",
                "a.py": f"import util\n{TF1}",
                "b.py": TF2,
            },
            None,
        ),
    ],
)
def test_evidence(tmp_path, files, version):
    assert version_of_subject(tmp_path, files) == version


def test_a_file_migrates_the_same_alone_or_with_its_tree(tmp_path):
    files = {
        "setup.py": "",
        "lib/layers.py": AMBIGUOUS,
        "main.py": f"from lib import layers\n{TF1}",
    }
    whole, alone = write_tree(tmp_path / "whole", files), write_tree(tmp_path / "alone", files)
    migrate_in_place(whole)
    migrate_in_place(alone / "lib" / "layers.py")
    assert (alone / "main.py").read_text() == files["main.py"]
    migrate_in_place(alone / "main.py")
    assert read_tree(alone) == read_tree(whole)
