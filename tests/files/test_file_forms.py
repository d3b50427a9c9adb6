import pytest

from tests.helpers import migrate_in_place, write_tree
from tpumigrate.config.settings import Settings
from tpumigrate.engine.pipeline import migrate_paths
from tpumigrate.files.document import Document

BEFORE = """\
import tensorflow as tf
from tensorflow.contrib import tpu
def f(d):
    größe = d.apply(
        tf.contrib.data.batch_and_drop_remainder(2))
    return "é", tpu.RunConfig
"""
AFTER = """\
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()
def f(d):
    größe = d.batch(
        2, drop_remainder=True)
    return "é", tf.estimator.tpu.RunConfig
"""
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("(d):\n", "(d):\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feed": lambda text: f"\f\n# a\fb\n{text}".replace("def", "\fdef").encode(),
    "line separator": lambda text: f"x = '\u2028\x85'\n{text}".encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "long sum": lambda text: text.replace("(d):", "(d, x=" + "+".join("1" * 500) + "):").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_is_kept(tmp_path, form):
    migrate_in_place(write_tree(tmp_path, {"a.py": FORMS[form](BEFORE)}))
    assert (tmp_path / "a.py").read_bytes() == FORMS[form](AFTER)


def test_an_edit_around_a_500_term_expression(tmp_path):
    total = "+".join("n" * 500)
    code = f"import tensorflow as tf\nd.apply(tf.contrib.data.batch_and_drop_remainder({total}))\n"
    migrate_in_place(write_tree(tmp_path, {"a.py": code}))
    assert f"d.batch({total}, drop_remainder=True)" in (tmp_path / "a.py").read_text()


def test_columns_count_characters(tmp_path):
    write_tree(tmp_path, {"a.py": "import tensorflow as tf\n大小 = tf.contrib.tpu.RunConfig\n"})
    [finding] = migrate_paths([tmp_path], Settings(select=("contrib",))).findings
    assert (finding.line, finding.column) == (2, 6)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"import tensorflow as tf\ndef f(:\n", 2, "syntax"),
        (b"import tensorflow\n\n\nx = '\xe9'\n", 4, "not valid utf-8"),
        (b"# coding: nothing\n", 1, "unknown encoding"),
        ("import tensorflow\n".encode("utf-16"), 1, "UTF-8"),
        (b"x = 1\0\n", 1, "null bytes"),
        (b"x = " + b"+".join([b"1"] * 50_000), 1, "nested more than"),
        (b"x = " + b"+".join([b"1"] * 2_000), 1, "nested more than"),
        (b"x = " + b"(" * 5_000 + b")" * 5_000, 1, "nested"),
        (b"#" * (Document.max_bytes + 1), 1, "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_the_others_go_on(tmp_path, content, line, cause):
    migration = migrate_paths(
        [write_tree(tmp_path, {"bad.py": content, "a.py": BEFORE})], Settings()
    )
    [error] = migration.errors
    assert (error.path.endswith("bad.py"), error.line) == (True, line)
    assert cause in error.message
    assert [change.path.name for change in migration.changes] == ["a.py"]


def test_python_2_is_converted_with_a_note(tmp_path):
    code = """
        import tensorflow as tf
        print "größe", reduce(max, xrange(3))
        try:
            x = tf.contrib.tpu.RunConfig
        except ValueError, error:
            raise KeyError, 0777
        """
    migration = migrate_in_place(write_tree(tmp_path, {"a.py": code}))
    result = (tmp_path / "a.py").read_text()
    assert 'print("größe", reduce(max, range(3)))' in result
    assert "except ValueError as error:\n    raise KeyError(0o777)" in result
    found = {(f.rule, f.status, f.line) for f in migration.findings}
    assert {("python2-syntax", "note", 6), ("contrib-tpu", "fixed", 4)} <= found


def test_python_2_outside_a_tensorflow_program_is_only_reported(tmp_path):
    migration = migrate_in_place(write_tree(tmp_path, {"a.py": "print 'hello'\n"}))
    assert migration.changes == []
    assert [(f.rule, f.status) for f in migration.findings] == [("python2-syntax", "manual")]
