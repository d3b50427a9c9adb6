import pytest

from tests.helpers import check_noop, check_transformed, findings_for

HEAD = "import numpy as np\nimport tensorflow as tf\n"


@pytest.mark.parametrize("rows", ["[[1, 2], [3]]", "[(a, b), 3]", "[[[1], [2]], [[3], []]]"])
def test_ragged_literal(rows):
    check_transformed(f"{HEAD}np.array({rows})\n", f"{HEAD}np.array({rows}, dtype=object)\n")


@pytest.mark.parametrize(
    "code",
    [
        "np.array([[ids[word] for word in line.split()] for line in lines])",
        "rows = []; rows.append(tokenizer.tokenize(text)); np.asarray(rows)",
    ],
)
def test_split_text_gets_a_note(code):
    assert findings_for("numpy-ragged", f"{HEAD}{code}\n") == [(3, "note")]


@pytest.mark.parametrize(
    "arguments",
    ["[[1, 2], row]", "[[1, 2], [*row]]", "[[1], []], object", "[x.split(',') for x in lines]"],
)
def test_left_alone(arguments):
    assert check_noop(f"{HEAD}np.array({arguments})\n") == []
