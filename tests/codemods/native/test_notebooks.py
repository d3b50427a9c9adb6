import json

import pytest

from tests.helpers import migrate_in_place, write_tree

CELLS = [
    "# Imports\nimport tensorflow.compat.v1 as tf\nimport os\n",
    "import os\ntf.layers.dense(tf.zeros([1, 1]), 1)\n",
]


@pytest.mark.parametrize(("as_source", "indent"), [(lambda c: c.splitlines(True), 1), (str, None)])
def test_a_finding_names_the_line_of_the_original_cell(tmp_path, as_source, indent):
    cells = [{"cell_type": "code", "source": as_source(code)} for code in CELLS]
    write_tree(tmp_path, {"a.ipynb": json.dumps({"cells": cells}, indent=indent)})
    findings = migrate_in_place(tmp_path, target="keras", native=True).findings
    places = {finding.rule: finding.message.partition(":")[0] for finding in findings}
    assert places["tf-keras"] == places["native-import"] == "Cell 1, line 2"
    written = json.loads((tmp_path / "a.ipynb").read_text())["cells"]
    assert ["".join(cell["source"]).count("import os\n") for cell in written] == [1, 1]
