import pytest

from tests.helpers import check_noop, check_transformed, findings_for

HEAD = "import codecs\nimport tensorflow as tf\nreader = codecs.getreader('utf-8')\n"
ALONE = {"select": ["codecs-gfile"]}


@pytest.mark.parametrize(
    ("code", "old", "new"),
    [
        ("reader(tf.gfile.Open(p{}))", "", ', mode="rb"'),
        ("with tf.io.gfile.GFile(p, {}) as f:\n    reader(f)", "'r'", "'rb'"),
        ("f = tf.gfile.GFile(p, mode={})\nreader(f)\nf.close()", "r'r'", "r'rb'"),
    ],
)
def test_opened_as_bytes(code, old, new):
    check_transformed(f"{HEAD}{code.format(old)}\n", f"{HEAD}{code.format(new)}\n", **ALONE)


def test_a_file_that_is_also_read_as_text_is_reported():
    code = f"{HEAD}f = tf.gfile.GFile(p)\nf.readline()\nreader(f)\n"
    assert findings_for("codecs-gfile", code) == [(4, "manual")]


def test_bytes_and_writers_stay():
    code = "reader(tf.gfile.Open(p, 'rb'))\ncodecs.getwriter('utf-8')(tf.gfile.Open(p, 'w'))\n"
    assert check_noop(HEAD + code, **ALONE) == []
