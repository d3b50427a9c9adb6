"""What holds for any program, tried on generated ones."""

import ast
import io
import tokenize
from textwrap import indent

from hypothesis import given, settings
from hypothesis import strategies as st

from tpumigrate.config.settings import Settings
from tpumigrate.engine.pipeline import migrate_alone

IMPORTS = [
    "import tensorflow as tf",
    "import os, tensorflow as tf",
    "import tensorflow.compat.v1 as tf",
    "from tensorflow.contrib import tpu, layers as slim, gan",
    "from tensorflow.contrib.training import (HParams,  # inner\n  bucket)",
    "from tensorflow.contrib.rnn import *",
    "import tensorflow.contrib.slim",
    "slim = tf.contrib.slim",
    "import numpy as np",
]
USES = [
    "x = tpu.RunConfig(HParams(a=np.int))",
    "y = slim.batch_norm(slim.layer_norm(tf.placeholder))",
    "d = d.apply(\n  tf.contrib.data.batch_and_drop_remainder(  # size\n    2))",
    "f(tf.contrib.gan.x, GRUCell, gan)",
    "s = f'größe {tf.contrib.tpu.TPUConfig}'",
    "tf.enable_eager_execution()",
    "z = tensorflow.contrib.slim.conv2d, tf.mul",
    "tf = slim = None",
]
PLAIN = ["import numpy as np", "x = np.int(1)", "s = 'import tensorflow'", "tf = 1", "tf.contrib.x"]
BLOCKS = [
    "{flat}",
    "{flat}",
    "def f(a):\n{body}",
    "class C:\n{body}",
    "if a:\n{body}\nelse:\n{body}",
    "try:\n{body}\nexcept ImportError:\n    pass",
    "try:\n{body}\nexcept Exception:\n    tpu = 1",
]


def programs(statements):
    line = st.tuples(
        st.sampled_from(["", "", "if a: "]),
        st.lists(st.sampled_from(statements), min_size=1, max_size=2).map("; ".join),
        st.sampled_from(["", "", "  # why", ";"]),
    ).map("".join)
    lines = st.lists(line, min_size=1, max_size=3).map("\n".join)
    block = st.builds(
        lambda shape, code: shape.format(flat=code, body=indent(code, "    ")),
        st.sampled_from(BLOCKS),
        lines,
    )
    return st.builds(
        lambda blocks, newline, end: ("\n".join(blocks) + end).replace("\n", newline).encode(),
        st.lists(block, min_size=1, max_size=4),
        st.sampled_from(["\n", "\r\n"]),
        st.sampled_from(["\n", ""]),
    )


def migrated(code, target="estimator"):
    migration = migrate_alone(code, "a.py", Settings(target=target))
    assert not migration.errors
    return migration.changes[0].new if migration.changes else code


def comments(code):
    tokens = tokenize.tokenize(io.BytesIO(code).readline)
    return {token.string.strip() for token in tokens if token.type == tokenize.COMMENT}


seeded = settings(derandomize=True, database=None, max_examples=300, deadline=None)


@seeded
@given(programs(IMPORTS + USES), st.sampled_from(["estimator", "keras"]))
def test_the_result_parses_keeps_its_comments_and_is_final(code, target):
    result = migrated(code, target)
    ast.parse(result)
    assert comments(code) <= comments(result)
    assert b"\n" not in result.replace(b"\r\n", b"") or b"\r" not in code
    assert migrated(result, target) == result


@seeded
@given(programs(IMPORTS + USES), st.sampled_from(["estimator", "keras"]))
def test_lines_that_no_edit_names_are_kept_and_every_edit_has_its_finding(code, target):
    migration = migrate_alone(code, "a.py", Settings(target=target))
    for change in migration.changes:
        assert {edit.finding for edit in change.edits} <= set(migration.findings)
        edited = {line for edit in change.edits for line in range(edit.start, edit.stop)}
        new_lines = iter(change.new.splitlines())
        kept = (line for n, line in enumerate(code.splitlines(), 1) if n not in edited)
        assert all(line in new_lines for line in kept)


@seeded
@given(programs(PLAIN))
def test_code_without_tensorflow_is_returned_byte_for_byte(code):
    assert migrated(code) == code
