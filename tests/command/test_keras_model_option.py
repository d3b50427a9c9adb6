import pytest

from tests.command.harness import FIXABLE, run
from tpumigrate.keras_model.ownership import marked, why_not_replaceable

MODULE = marked("import keras\nimport tensorflow as tf\n\ntf.train.load_checkpoint\n")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (MODULE.encode(), None),
        (b"\xef\xbb\xbf" + MODULE.replace("\n", "\r\n").encode(), None),
        (MODULE.encode() + b"x = 1\n", "it has been edited"),
        (MODULE.replace("(1:", "(2:").encode(), "a later tpumigrate wrote it"),
        (b"import keras\n\xff", "tpumigrate did not write it"),
        (b"", "tpumigrate did not write it"),
    ],
)
def test_only_our_own_unedited_module_may_be_replaced(tmp_path, content, reason):
    (tmp_path / "model.py").write_bytes(content)
    assert why_not_replaceable(tmp_path / "model.py") == reason


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--keras-model new.py", "--keras-model needs --smoke"),
        ("--smoke a.py --keras-model new.py", "--keras-model needs --target keras"),
        ("--smoke a.py --target keras --keras-model a.py", "tpumigrate did not write it"),
        ("--smoke a.py --target keras --keras-model new.keras", "the name of a .py file"),
        ("--smoke a.py --target keras --keras-model no/new.py", "not in a folder that can be"),
        ("--smoke a.py --target keras --smoke-stages keras_model", "needs --keras-model FILE"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(project, flags, message):
    folder = project({"a.py": FIXABLE})
    done = run(".", "--in-place", *flags.split())
    assert done.exit_code == 2 and message in done.output
    assert [path.read_text() for path in folder.glob("*.py")] == [FIXABLE]


def test_a_later_migration_leaves_the_module_alone(project):
    folder = project({"a.py": FIXABLE, "model.py": MODULE})
    run(".", "--in-place", "--target", "keras")
    assert (folder / "model.py").read_text() == MODULE
    assert (folder / "a.py").read_text() != FIXABLE
