import pytest

from tests.helpers import migrate_in_place, write_tree

TF1 = "import tensorflow as tf\ntf.contrib.layers.layer_norm\n"
SLIM = "tf-slim>=1.1.0"


def migrated(folder, requirements, code=TF1, name="requirements.txt", **settings):
    migration = migrate_in_place(write_tree(folder, {name: requirements, "a.py": code}), **settings)
    manual = [f.message for f in migration.findings if f.status == "manual"]
    return (folder / name).read_bytes().decode(), manual


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tensorflow >= 1.11.0  # CPU\n", f"tensorflow==2.15.*  # CPU\n{SLIM}\n"),
        ("six\r\ntensorflow-gpu==1.15", f"six\r\ntensorflow==2.15.*\r\n{SLIM}\r\n"),
        ("\ufefftensorflow\ntf_slim\n", "\ufefftensorflow==2.15.*\ntf_slim\n"),
        ("tensorflow-cpu<2; os_name=='nt'\n", f"tensorflow-cpu==2.15.*; os_name=='nt'\n{SLIM}\n"),
        (
            "# tensorflow==1.1\nmesh-tensorflow==0.1\n",
            f"# tensorflow==1.1\nmesh-tensorflow==0.1\n{SLIM}\n",
        ),
    ],
)
def test_requirements(tmp_path, before, after):
    assert migrated(tmp_path, before.encode()) == (after, [])


def test_keras_needs_more(tmp_path):
    text, _ = migrated(tmp_path, "tensorflow==2.15.1\n", target="keras")
    assert text.split() == ["tensorflow>=2.16,<2.23", SLIM, "tf-keras", "tensorboard"]


def test_a_tensorflow_2_project_keeps_its_pin(tmp_path):
    code = "import tensorflow as tf\ntf.random.set_seed(0)\n"
    assert migrated(tmp_path, "tensorflow==2.9\n", code) == ("tensorflow==2.9\n", [])


def test_a_small_fix_does_not_move_a_tensorflow_2_pin(tmp_path):
    code = "import tensorflow as tf\ntf.random.set_seed(0)\nstrategy.experimental_run_v2(f)\n"
    assert migrated(tmp_path, "tensorflow==2.19\n", code) == ("tensorflow==2.19\n", [])


def test_a_companion_is_reported(tmp_path):
    text, [message] = migrated(tmp_path, "tensorflow==1.15\ntensorflow_hub==0.7\nnumpy\n")
    assert "tensorflow_hub==0.7" in text
    assert "tensorflow-hub==0.7" in message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("setup.py", "setup(install_requires=['six', 'tensorflow>=1.12,<2'])\n"),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = "^1.15"\n'),
        ("environment.yml", "dependencies:\n  - tensorflow=1.15\n"),
    ],
)
def test_other_files_are_told_what_to_change(tmp_path, name, text):
    assert migrated(tmp_path, text, name=name) == (
        text,
        [f"Require `tensorflow==2.15.*`, `{SLIM}` here."],
    )
