import pytest

from tests.helpers import check_noop, check_transformed, migrate_in_place, write_tree

HEAD = "import collections\nimport numpy as np\ncollections.deque(np.e)\nimport tensorflow as tf\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("np.zeros(1, np.bool).astype(np.int)", "np.zeros(1, bool).astype(int)"),
        ("np.object, np.float(3), np.float32", "object, float(3), np.float32"),
        ("def f(int): return np.int", "import builtins\ndef f(int): return builtins.int"),
        ("collections.Mapping", "from collections import abc\nabc.Mapping"),
        (
            "from collections import Iterable, OrderedDict",
            "from collections import OrderedDict\nfrom collections.abc import Iterable",
        ),
    ],
)
def test_aliases(before, after):
    check_transformed(f"{HEAD}{before}\n", f"{HEAD}{after}\n")


def test_an_import_goes_with_its_last_use():
    tensorflow = "import tensorflow as tf\n"
    check_transformed(f"import numpy as np\n{tensorflow}np.int\n", f"{tensorflow}int\n")


def test_numpy_2_matters_only_to_keras():
    check_noop(f"{HEAD}np.Inf\n")
    check_transformed(f"{HEAD}np.Inf\n", f"{HEAD}np.inf\n", target="keras", select=("numpy",))
    imported, renamed = "from numpy import NaN\n", "from numpy import nan as NaN\n"
    check_transformed(HEAD + imported, HEAD + renamed, target="keras", select=("numpy",))


def test_a_guarded_import_and_a_shadowed_name_stay():
    check_noop(
        f"{HEAD}try:\n    from collections.abc import Set\n"
        "except ImportError:\n    from collections import Set\ndef f(np): return np.int\n"
    )


def test_only_files_of_a_tensorflow_program_change(tmp_path):
    helper = "import numpy as np\nkind = np.float\n"
    files = {"main.py": "import tensorflow\nimport used\n", "used.py": helper, "other.py": helper}
    migration = migrate_in_place(write_tree(tmp_path, files))
    assert [change.path.name for change in migration.changes] == ["used.py"]
