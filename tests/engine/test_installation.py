import pytest
from click.testing import CliRunner

from tests.conftest import ROOT
from tests.helpers import migrate_in_place, write_tree
from tpumigrate import Settings, migrate_tree
from tpumigrate.cli import main

TF1 = "import tensorflow as tf\ntf.contrib.tpu.TPUConfig\n"
NEW = "tensorflow==2.15.*"
FILE = ["-r", "requirements.txt"]


def migrated(folder, files, **settings):
    return migrate_in_place(write_tree(folder, {"a.py": TF1, **files}), **settings)


def unknown(migration):
    return [f.message.split("`")[1] for f in migration.findings if f.rule == "unknown-import"]


def test_the_plan_for_each_kind_of_hardware(tmp_path):
    migration = migrated(tmp_path, {"requirements.txt": "tensorflow<2\nsix\n"})
    assert migration.install == {
        "cpu": [FILE],
        "gpu": [["tensorflow[and-cuda]==2.15.*", "six"]],
        "tpu": None,
    }
    assert migrate_tree(tmp_path).install == migration.install


@pytest.mark.parametrize("hardware", [None, "tpu"])
def test_on_a_tpu_tf_keras_comes_last_and_alone(tmp_path, hardware):
    files = {"requirements.txt": "tensorflow<2\n"}
    migration = migrated(tmp_path, files, target="keras", hardware=hardware)
    first, second = migration.install["tpu"]
    in_file = (tmp_path / "requirements.txt").read_text().split()
    assert second == ["--no-deps", "tf-keras==2.19.0"]
    assert "cloud-tpu-client" in first
    assert (first[:2] == FILE) == (hardware == "tpu")
    assert "tensorflow-tpu==2.19.1" in (in_file if hardware else first)
    assert migration.requirements == ["tensorflow>=2.16,<2.23", "tf-keras", "tensorboard"]


@pytest.mark.parametrize("hardware", [None, "tpu"])
def test_a_second_run_has_the_same_plan_and_findings_for_code_with_no_switch(tmp_path, hardware):
    files = {
        "a.py": "import tensorflow as tf\ntf.logging.info('a')\n",
        "requirements.txt": "tensorflow<2\nmesh-tensorflow\n",
    }
    first = migrated(tmp_path, files, target="keras", hardware=hardware)
    second = migrate_in_place(tmp_path, target="keras")
    assert (second.changes, second.install) == ([], first.install)
    assert [f.line for f in second.findings if f.rule == "requirements"] == [2]


HUB = "import tensorflow_hub as hub\nhub.Module('m')\n"
SLIM = "import tensorflow as tf\ntf.contrib.slim.conv2d\n"
EAGER = "import tensorflow as tf\ntf.random.set_seed(0)\n"
EARLY_TF2 = f"{EAGER}from tensorflow.python import keras\nkeras.Model\n"


@pytest.mark.parametrize("target", ["estimator", "keras"])
@pytest.mark.parametrize(
    ("files", "native", "package"),
    [
        ({"a.py": TF1 + HUB}, False, "tensorflow-hub==0.15.0"),
        ({"p/__init__.py": "", "p/b.py": TF1 + HUB}, False, "tensorflow-hub==0.15.0"),
        ({"b.py": SLIM}, False, "tf-slim>=1.1.0"),
        ({"b.py": f"import yaml\n{TF1}", "c.py": f"import b, pandas\n{EAGER}"}, False, "pandas"),
        ({"a.py": f"import yaml\n{EARLY_TF2}"}, False, "pyyaml"),
        ({"a.py": f"{TF1}tf.flags.DEFINE_bool('a', True, '')\ntf.add(1, 2)\n"}, True, "absl-py"),
        ({"a.py": f"import keras, yaml\n{TF1}keras.Model\n"}, False, "pyyaml"),
    ],
    ids=[
        "hub",
        "hub in a package",
        "slim",
        "mixed versions",
        "no trace is left",
        "native",
        "keras",
    ],
)
def test_a_migrated_tree_has_the_plan_of_its_migration(tmp_path, files, native, package, target):
    first = migrated(tmp_path, files, target=target, native=native)
    assert package in first.install["cpu"][0]
    assert migrate_tree(tmp_path, Settings(target=target, hardware="cpu")).install == first.install


def test_code_with_a_dependency_file_of_its_own_is_not_in_the_plan(tmp_path):
    files = {"new/b.py": f"import yaml\n{EAGER}", "new/requirements.txt": "tensorflow==2.8.0\n"}
    assert migrated(tmp_path, files).install["cpu"] == [[NEW]]


def test_a_script_that_only_loads_migrated_code_keeps_its_dependency_file(tmp_path):
    files = {
        "a.py": "import tensorflow as tf\ntf.logging.info('a')\n",
        "docs/conf.py": "import a\n",
        "docs/requirements.txt": "sphinx\n",
    }
    first = migrated(tmp_path, files)
    assert "docs/requirements.txt" in first.install["cpu"][0]
    assert migrate_tree(tmp_path, Settings(hardware="cpu")).install == first.install


def test_the_example_is_a_project_of_its_own():
    assert migrate_tree(ROOT / "examples" / "regression").install["cpu"] == [[*FILE, "numpy"]]


def test_a_file_for_a_tpu_is_not_used_on_a_cpu(tmp_path):
    migration = migrated(tmp_path, {"requirements.txt": "tensorflow-tpu==2.19.1\n"}, target="keras")
    assert (tmp_path / "requirements.txt").read_text().startswith("tensorflow-tpu==2.19.1\n")
    assert migration.hardware == "tpu"
    assert migration.install["cpu"] == [["tensorflow>=2.16,<2.23", "tf-keras", "tensorboard"]]


def test_imports_that_are_not_declared_are_installed_or_noted(tmp_path):
    imports = "os, cPickle, yaml, PIL.Image, helper, mystery, mystery.part, my_own_package"
    files = {
        "a.py": f"import {imports}\ntry:\n  import pandas\nexcept ImportError:\n  pass\n{TF1}",
        "helper.py": "from sklearn import metrics\n",
        "unrelated.py": "import matplotlib\n",
        "requirements.txt": "My.Own-Package\n",
    }
    migration = migrated(tmp_path, files)
    [step] = migration.install["cpu"]
    assert step == [*FILE, "tensorflow==2.15.*", "pillow", "pyyaml", "scikit-learn"]
    assert "mystery" in unknown(migration) and set(unknown(migration)) <= {"mystery", "cPickle"}


def test_a_module_of_python_2_is_not_said_to_need_a_package(tmp_path):
    findings = migrated(tmp_path, {"a.py": f"import urllib2\n{TF1}"}).findings
    [message] = (f.message for f in findings if f.rule == "unknown-import")
    assert message == "Only Python 2 has `urllib2`. Use `urllib.request`."


def test_a_declared_provider_is_not_joined_by_another(tmp_path):
    files = {"a.py": f"import cv2\n{TF1}", "requirements.txt": "tensorflow<2\nopencv-python\n"}
    assert migrated(tmp_path, files).install["cpu"] == [FILE]


def test_an_undeclared_package_comes_with_what_it_needs(tmp_path):
    [step] = migrated(tmp_path, {"a.py": f"import tensorflow_hub\n{TF1}"}).install["cpu"]
    assert step == ["tensorflow==2.15.*", "tensorflow-hub==0.15.0", "setuptools<82"]


def test_spelled_out_requirements_keep_their_sources(tmp_path):
    lines = "tensorflow<2\n-i https://example.invalid\nours\n-e git+https://a.invalid/b#egg=b\n"
    [step] = migrated(tmp_path, {"requirements.txt": lines}).install["gpu"]
    assert step[:2] == ["-i", "https://example.invalid"]
    assert step[3:] == ["ours", "b @ git+https://a.invalid/b#egg=b"]


def test_one_file_of_a_folder_is_installed_and_the_others_only_give_versions(tmp_path):
    files = {
        "a.py": f"import yaml\n{TF1}",
        "requirements.txt": "tensorflow<2\n",
        "requirements-gpu.txt": "tensorflow-gpu<2\nhorovod\n",
        "requirements-dev.txt": "-r requirements.txt\npyyaml>=6\npytype\n",
    }
    assert migrated(tmp_path, files).install["cpu"] == [[*FILE, "pyyaml>=6"]]


def test_what_cannot_work_is_left_out_and_reported(tmp_path):
    files = {"a.py": f"import tensor2tensor\n{TF1}", "requirements.txt": "tensor2tensor\nsix\n"}
    migration = migrated(tmp_path, files, target="keras")
    assert migration.install["cpu"] == [
        ["tensorflow>=2.16,<2.23", "six", "tf-keras", "tensorboard"]
    ]
    assert [f.rule for f in migration.with_status("manual")] == ["companion-import", "requirements"]


def test_a_file_that_is_not_updated_is_not_installed(tmp_path):
    migration = migrated(tmp_path, {"requirements.txt": "tensorflow<2\n"}, exclude=("*.txt",))
    assert migration.install["cpu"] == [["tensorflow==2.15.*"]]


def test_nothing_is_installed_for_code_that_stays(tmp_path):
    write_tree(tmp_path, {"a.py": "import tensorflow as tf\ntf.random.set_seed(0)\n"})
    assert migrate_tree(tmp_path, Settings(target="keras")).install["tpu"] == []


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("git+https://a.invalid/b.git", None),
        ("https://a.invalid/b.zip", None),
        ("git+ssh://git@a.invalid/b.git", None),
        ("vendor/b", None),
        ("b.tar.gz", None),
        ("/wheels/b-1.0-py3-none-any.whl", None),
        ("b[c] @ https://a.invalid/b-1.0-py3-none-any.whl", None),
        ('b @ https://a.invalid/b.zip ; os_name == "nt"', None),
        ("-e b", ["./b"]),
        ("-e .[test]", []),
        ("cudatoolkit=10.0=0", []),
    ],
)
def test_what_is_not_from_the_index_is_never_asked_of_it(tmp_path, line, arguments):
    [step] = migrated(tmp_path, {"requirements.txt": f"tensorflow<2\n{line}\n"}).install["gpu"]
    assert step[1:] == ([line] if arguments is None else arguments)


def test_spelled_out_requirements_keep_their_constraints(tmp_path):
    files = {"requirements.txt": "tensorflow<2\n-c pins.txt\nours\n", "pins.txt": "ours<2\n"}
    assert migrated(tmp_path, files).install["gpu"][0][:2] == ["-c", "pins.txt"]


def test_credentials_stay_in_their_file(tmp_path):
    lines = "-i https://me:hunter2@a.invalid\nb @ git+https://hunter2@a.invalid/b\n"
    write_tree(tmp_path, {"a.py": TF1, "requirements.txt": f"tensorflow<2\n{lines}"})
    report, facts = tmp_path / "report.html", tmp_path / "facts.json"
    arguments = [tmp_path, "--in-place", "--report", report, "--json", facts]
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert "hunter2" not in result.output + report.read_text() + facts.read_text()
    assert "git+https://a.invalid/b" in facts.read_text()
    assert (tmp_path / "requirements.txt").read_text().endswith(lines)


@pytest.mark.parametrize(
    ("name", "text", "step"),
    [
        (
            "environment.yml",
            "channels:\n- other\ndependencies:\n- tensorflow=1.15\n- pip:\n  - theirs==1\n"
            "- cudatoolkit\n- ours\n",
            [NEW, "theirs==1", "ours"],
        ),
        (
            "setup.cfg",
            "[options]\ninstall_requires =\n  ours\n\n  theirs>1\npackages =\n  other\n",
            [NEW, "ours", "theirs>1"],
        ),
        (
            "Pipfile",
            '[[source]]\nurl = "https://a.invalid"\nname = "a"\n[packages]\nours = "*"\n',
            ["-i", "https://a.invalid", NEW, "ours"],
        ),
        (
            "pyproject.toml",
            '[project]\ndependencies = ["ours"]\n[tool.pytest]\nrequired_plugins = ["other"]\n',
            [NEW, "ours"],
        ),
    ],
)
def test_every_kind_of_file_declares_packages(tmp_path, name, text, step):
    migration = migrated(tmp_path, {"a.py": f"import ours, other\n{TF1}", name: text})
    assert (migration.install["cpu"], unknown(migration)) == ([step], ["other"])


def test_a_bound_that_two_packages_need_is_written_once(tmp_path):
    migration = migrated(tmp_path, {"a.py": f"import tensorflow_gan, tensorflow_hub\n{TF1}"})
    assert "setuptools<82" in migration.install["cpu"][0]
