"""The support package must import wherever it is used, so each layout is really run."""

import itertools
import shutil

import pytest

from tests.engine.support.projects import (
    FIND_PACKAGES,
    HPARAMS,
    IMPORT,
    MIGRATED,
    SCRIPT,
    SETUP,
    USE,
    copies,
    migrate,
    migrated,
    reported,
)
from tests.helpers import migrate_in_place, read_tree, run_python, write_tree

PACKAGE_AND_SCRIPTS = {
    "pkg/__init__.py": "",
    "pkg/model.py": IMPORT,
    "pkg/tools/__init__.py": "",
    "pkg/tools/run.py": SCRIPT,
    "examples/demo.py": USE,
    "tests/__init__.py": "",
    "tests/test_a.py": f"from pkg import model\n{USE}",
    "tests/test_b.py": USE,
}


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"main.py": USE}, ["main.py"]),
        ({"tools/deep/main.py": USE}, ["tools/deep/main.py"]),
        ({"a/main.py": USE, 'b "é/c/main.py': USE}, ["a/main.py", 'b "é/c/main.py']),
        ({"__init__.py": "", "main.py": "import model", "model.py": USE}, ["main.py"]),
        ({"main.py": "import lib.model", "lib/model.py": USE}, ["main.py"]),
        (
            {"pkg/__init__.py": "", "pkg/a/b.py": f"from pkg import c\n{USE}", "pkg/c.py": ""},
            ["-mpkg.a.b"],
        ),
        (
            {"pkg/__init__.py": "from . import b", "pkg/b.py": USE, "main.py": "import pkg"},
            ["main.py"],
        ),
        ({"pkg/__init__.py": "", "pkg/run.py": SCRIPT}, ["pkg/run.py", "-mpkg.run"]),
        (
            {"tpu_support.py": "", "pkg/__init__.py": "", "pkg/run.py": SCRIPT},
            ["pkg/run.py", "-mpkg.run"],
        ),
        ({"bin/run.py": SCRIPT, "test.py": "from bin import run"}, ["bin/run.py", "test.py"]),
        (
            {
                "app/main.py": "import sys; sys.path.append('common')\nimport shared\n",
                "common/shared.py": USE,
            },
            ["app/main.py"],
        ),
        (
            PACKAGE_AND_SCRIPTS,
            ["pkg/tools/run.py", "-mpkg.tools.run", "examples/demo.py", "-mtests.test_a"],
        ),
    ],
)
def test_layouts(tmp_path, files, commands):
    migrated(tmp_path, files)
    assert len(copies(tmp_path)) == 1
    for command in commands:
        assert run_python(command, cwd=tmp_path) == "GANModel\n"


def test_only_what_is_needed_is_written(tmp_path):
    migrated(
        tmp_path, {"a/main.py": HPARAMS, "b/main.py": HPARAMS, "c/main.py": "import tensorflow"}
    )
    assert [name for name in read_tree(tmp_path) if "tpu_support" in name] == [
        "a/tpu_support/__init__.py",
        "b/tpu_support/__init__.py",
        "tpu_support/__init__.py",
        "tpu_support/_record.py",
        "tpu_support/hparams.py",
        "tpu_support/hparams_proto.py",
    ]


def test_the_copy_is_no_higher_than_it_needs_to_be(tmp_path):
    migrated(tmp_path, {"code/main.py": USE, "code/tools/main.py": USE, "docs/conf.py": ""})
    assert copies(tmp_path) == ["code/tpu_support"]


def test_a_copy_outside_the_current_folder_is_pointed_out(tmp_path, monkeypatch):
    write_tree(tmp_path, {".git/HEAD": "", "a/main.py": USE, "b/main.py": USE})
    monkeypatch.chdir(tmp_path / "a")
    assert "outside the current folder" in reported(migrate(tmp_path / "a"), tmp_path)


NAMES = ["tpu_support", "pkg.tpu_support", "pkg.tools.tpu_support", "tests.tpu_support"]
IMPORT_EACH = """
import importlib, pickle, sys
sys.path.append("examples")
modules = {importlib.import_module(name + ".unavailable") for name in sys.argv[1:]}
(module,) = modules
assert pickle.loads(pickle.dumps(module.unavailable)) is module.unavailable
assert not importlib.util.find_spec(sys.argv[-1] + ".absent")
print(module.__name__, module.__spec__.name)
"""


def test_a_module_is_loaded_once_whichever_name_comes_first(tmp_path):
    migrated(tmp_path, PACKAGE_AND_SCRIPTS | {"examples/more.py": MIGRATED})
    for index, first in enumerate(NAMES):
        printed = run_python("-c", IMPORT_EACH, *NAMES[index:], *NAMES[:index], cwd=tmp_path)
        assert printed.split() == [f"{first}.unavailable"] * 2


def test_the_order_of_migration_does_not_matter(tmp_path):
    files = PACKAGE_AND_SCRIPTS | {"setup.py": FIND_PACKAGES}
    migrated(tmp_path / "whole", files)
    orders = itertools.permutations(["examples/demo.py", "tests", "pkg"])
    for index, order in enumerate(orders):
        root = write_tree(tmp_path / str(index), files)
        for path in order:
            migrate(root / path)
        assert read_tree(root) == read_tree(tmp_path / "whole")


@pytest.mark.parametrize("order", [["."], ["tools", "models/one"], ["models/two", "tools"]])
def test_packages_that_are_installed_together_share_a_copy(tmp_path, order):
    files = {
        ".git/HEAD": "",
        "tools/convert.py": USE,
        "models/setup.py": FIND_PACKAGES,
        "models/one/__init__.py": f"import two\n{USE}",
        "models/one/more.py": IMPORT,
        "models/two/__init__.py": IMPORT,
        "models/not_installed/inner/__init__.py": IMPORT,
    }
    root = write_tree(tmp_path / "project", files)
    for path in [*order, "."]:
        migrate(root / path)
    assert copies(root) == ["models/two/tpu_support"]
    assert run_python("tools/convert.py", cwd=root) == "GANModel\n"
    for package in ("one", "two"):
        shutil.move(root / "models" / package, tmp_path)
    assert run_python("-c", "import one", cwd=tmp_path) == "GANModel\n"


def test_each_distribution_has_its_own_copy(tmp_path):
    files = {
        "a/setup.py": FIND_PACKAGES,
        "a/one/__init__.py": USE,
        "b/pyproject.toml": "[project]\nname = 'two'\n",
        "b/src/two/__init__.py": USE,
        "both.py": "import one, two\n",
    }
    root = tmp_path / "project"
    assert "One program loads both" in reported(migrated(root, files), root)
    assert copies(root) == ["a/one/tpu_support", "b/src/two/tpu_support"]
    shutil.move(root / "b/src/two", tmp_path)
    shutil.rmtree(root)
    assert run_python("-c", "import two", cwd=tmp_path) == "GANModel\n"


def test_the_copy_moves_into_a_package_that_comes_to_be_shipped(tmp_path):
    migrated(tmp_path, {"main.py": USE})
    migrated(tmp_path, {"setup.py": FIND_PACKAGES, "pkg/__init__.py": USE})
    assert copies(tmp_path) == ["pkg/tpu_support"]
    assert run_python("main.py", cwd=tmp_path) == "GANModel\n"


def test_the_copy_is_not_put_into_an_excluded_package(tmp_path):
    files = {"main.py": USE, "vendor/__init__.py": USE}
    migrated(tmp_path, files, exclude=("vendor",))
    assert copies(tmp_path) == ["tpu_support"]


@pytest.mark.parametrize(
    ("file", "text", "is_omitted"),
    [
        ("setup.py", SETUP.format("['pkg']"), True),
        ("setup.py", SETUP.format("['pkg', 'pkg.tpu_support']"), False),
        ("setup.py", SETUP.format("setuptools.find_packages(include=['pkg'])"), True),
        ("setup.py", SETUP.format("setuptools.find_packages('.', ['all*'])"), False),
        ("setup.cfg", "[options]\npackages =\n  pkg\n", True),
        ("setup.cfg", "[options]\npackages = find:\n[options.packages.find]\nexclude=all*", False),
        ("pyproject.toml", "[project]\n[tool.setuptools]\npackages = ['pkg']", True),
        ("pyproject.toml", "[project]\n[tool.setuptools.packages.find]\ninclude = ['pkg*']", False),
    ],
)
def test_the_list_of_packages_is_heeded(tmp_path, file, text, is_omitted):
    unshipped = dict.fromkeys(["all/__init__.py", "all/more.py"], IMPORT)
    files = {file: text, "pkg/__init__.py": USE} | ({} if "'pkg." in text else unshipped)
    findings = reported(migrated(tmp_path, files), tmp_path)
    assert copies(tmp_path) == ["pkg/tpu_support"]
    advice = f"{file} manual: Add `pkg.tpu_support` to the packages, or pip leaves them out."
    assert findings == (advice if is_omitted else "")


@pytest.mark.parametrize(
    "own",
    [
        {"tpu_support.py": f"ZONE = 'b'\n{IMPORT}"},
        {"tpu_support/__init__.py": "from .unavailable import *", "tpu_support/unavailable.py":
         f"ZONE = 'b'\n{IMPORT}"},
    ],
)  # fmt: skip
def test_a_users_own_tpu_support_is_migrated_and_never_shadowed(tmp_path, own):
    main = f"import tpu_support\n{IMPORT}"
    main += "print(tpu_support.ZONE, type(GANModel) is type(tpu_support.GANModel))\n"
    migrated(tmp_path, {"main.py": main, "tools/run.py": USE, **own})
    assert run_python("main.py", cwd=tmp_path) == "b True\n"
    assert run_python("tools/run.py", cwd=tmp_path) == "GANModel\n"
    assert not (tmp_path / "tpu_support/_record.py").exists()


def test_an_installed_tpu_support_is_not_shadowed(tmp_path):
    migrated(tmp_path, {"main.py": f"from tpu_support import zones\n{USE}"})
    assert copies(tmp_path) == ["tpumigrate_support"]
    assert not (tmp_path / "tpu_support").exists()


def test_missing_support_files_are_written_from_the_imports(tmp_path):
    migration = migrated(tmp_path / "ignored", PACKAGE_AND_SCRIPTS, ignore=("support-package",))
    assert not any(change.is_support for change in migration.changes)
    migrate(tmp_path / "ignored", select=("support-package",))
    migrated(tmp_path / "usual", PACKAGE_AND_SCRIPTS)
    assert read_tree(tmp_path / "ignored") == read_tree(tmp_path / "usual")


def test_selecting_other_rules_still_writes_what_they_import(tmp_path):
    migrated(tmp_path, {"main.py": USE}, select=("api",))
    assert run_python("main.py", cwd=tmp_path) == "GANModel\n"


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
