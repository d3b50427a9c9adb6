import json

import pytest

from tests.helpers import migrate_in_place, write_tree
from tpumigrate.config.settings import Settings
from tpumigrate.engine.pipeline import migrate_paths


def notebook(*sources, as_lines=True, **layout):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["tf.contrib.tpu größe"]}]
    for source in sources:
        output = {"output_type": "stream", "text": ['"source": "tf.contrib.tpu"']}
        source = source.splitlines(keepends=True) if as_lines else source
        cells.append({"cell_type": "code", "outputs": [output], "source": source})
    content = {"cells": cells, "metadata": {"colab": {"name": "é"}}, "nbformat": 4}
    return json.dumps(content, **layout).encode()


BEFORE = [
    "%tensorflow_version 1.x\n!pip install six 'tensorflow-gpu==1.15'\nimport tensorflow as tf",
    "from tensorflow.contrib import tpu\n",
    "%%bash\necho tpu.RunConfig (",
    "",
    "files = !ls {x}\nfor f in files:\n    !cat $f\n%time x = tpu.RunConfig()\ntf.nn?",
    "%%time\ny = ('%d'\n  % tpu.TPUConfig)\nz = '''\n!not a command\n'''",
]
AFTER = [
    '%pip install "tensorflow==2.15.*"\n!pip install six "tensorflow==2.15.*"\n'
    "import tensorflow.compat.v1 as tf\n\ntf.disable_v2_behavior()",
    "",
    BEFORE[2],
    "",
    BEFORE[4].replace("tpu.", "tf.estimator.tpu."),
    BEFORE[5].replace("tpu.", "tf.estimator.tpu."),
]


@pytest.mark.parametrize(
    "layout",
    [{"indent": 1, "ensure_ascii": False}, {"indent": 2}, {"as_lines": False}],
    ids=["jupyter", "colab", "one line"],
)
def test_only_the_sources_change(tmp_path, layout):
    migrate_in_place(write_tree(tmp_path, {"a.ipynb": notebook(*BEFORE, **layout)}))
    assert (tmp_path / "a.ipynb").read_bytes() == notebook(*AFTER, **layout)


def test_a_finding_names_the_cell_and_the_line_in_the_file(tmp_path):
    content = notebook("import tensorflow as tf", "!ls\ntf.contrib.tpu.RunConfig", indent=1)
    migration = migrate_in_place(write_tree(tmp_path, {"a.ipynb": content}))
    [finding] = [f for f in migration.findings if f.rule == "contrib-tpu"]
    assert finding.message.startswith("Cell 3, line 2:")
    line = content.decode().splitlines()[finding.line - 1]
    assert line[finding.column - 1 :].startswith("tf.contrib.tpu.RunConfig")


def test_code_held_as_text_is_reported(tmp_path):
    content = notebook("%%writefile model.py\nimport tensorflow as tf\n")
    [finding] = migrate_in_place(write_tree(tmp_path, {"a.ipynb": content})).findings
    assert (finding.rule, finding.status) == ("notebook-setup", "manual")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"{", "not JSON"), (b"[]", "not a notebook"), (notebook("x = 1", "def f(:"), "Cell 3")],
)
def test_a_broken_notebook_is_named(tmp_path, content, cause):
    [error] = migrate_paths([write_tree(tmp_path, {"a.ipynb": content})], Settings()).errors
    assert cause in error.message


def test_an_indented_cell_is_migrated_and_stays_indented(tmp_path):
    before = "  import tensorflow as tf\n  text = '''\nflush\n \n'''\n  tf.contrib.tpu.RunConfig()"
    after = before.replace("contrib", "estimator").replace(
        "tensorflow as tf\n", "tensorflow.compat.v1 as tf\n\n  tf.disable_v2_behavior()\n"
    )
    commented = "  # not code\nif text:\n  pass"
    migrate_in_place(write_tree(tmp_path, {"a.ipynb": notebook(before, commented)}))
    assert (tmp_path / "a.ipynb").read_bytes() == notebook(after, commented)


def test_half_a_surrogate_pair_on_an_edited_line_stays_escaped(tmp_path):
    source = '"!pip install tensorflow==1.15  # é \\ud800\\nimport tensorflow"'
    content = f'{{"cells": [{{"cell_type": "code", "source": {source}}}]}}'.encode()
    migrate_in_place(write_tree(tmp_path, {"a.ipynb": content}))
    written = (tmp_path / "a.ipynb").read_text("utf-8")
    assert '"!pip install \\"tensorflow==2.15.*\\"  # é \\ud800\\n' in written


def test_a_second_migration_keeps_the_hub_that_loads_modules(tmp_path):
    installs = "!pip install tensorflow==1.15 tensorflow_hub"
    code = "import tensorflow_hub as hub\nimport tensorflow as tf\nhub.Module('a')"
    migrate_in_place(write_tree(tmp_path, {"a.ipynb": notebook(installs, code)}), target="keras")
    assert "tensorflow-hub==0.15.0" in (tmp_path / "a.ipynb").read_text()
