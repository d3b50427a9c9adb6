import pytest

from tests.helpers import (
    check_noop,
    check_transformed,
    findings_for,
    migrate,
)

HEAD = "import tensorflow as tf\nimport numpy as np\nnp.e\n"
ALONE = {"target": "keras", "select": ["numpy-removed"]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("np.mat, np.cfloat, np.lib.pad", "np.asmatrix, np.complex128, np.pad"),
        ("np.AxisError", "np.exceptions.AxisError"),
        ("import math\nnp.math.factorial(3)", "import math\nmath.factorial(3)"),
        ("from numpy import mat", "from numpy import asmatrix as mat"),
        ("f(np.NINF), np.NINF ** 2", "f(-np.inf), (-np.inf) ** 2"),
        ("np.asscalar(np.mat(x)[0])", "np.asmatrix(x)[0].item()"),
        ("np.fromstring(b, np.uint8)[0]", "np.frombuffer(b, np.uint8).copy()[0]"),
        ("np.fromstring(b, dtype='u1', sep='')", "np.frombuffer(b, dtype='u1').copy()"),
        ("np.array(x, copy=False, dtype=int)", "np.asarray(x, dtype=int)"),
    ],
)
def test_replaced(before, after):
    check_transformed(f"{HEAD}{before}\n", f"{HEAD}{after}\n", **ALONE)


@pytest.mark.parametrize(
    "code",
    [
        "np.trapz(y)",
        "from numpy import in1d",
        "np.asscalar(a + b)",
        "map(np.asscalar, xs)",
        "np.fromstring(*arguments)",
        "np.array(x, copy=False, ndmin=2)",
        "import numpy.lib.function_base",
        "from numpy import *; NaN",
    ],
)
def test_reported(code):
    assert findings_for("numpy-removed", f"{HEAD}{code}\n", **ALONE) == [(4, "manual")]


def test_each_target_has_its_own_numpy():
    assert check_noop(f"{HEAD}np.trapz, np.mat, np.fromstring(b), np.array(x, copy=False)\n") == []
    (finding,) = migrate(f"{HEAD}np.alen(x)\n")[1]
    assert finding.message.startswith("`numpy.alen` is not in NumPy 1.26. Use `len`")


@pytest.mark.parametrize(
    "code",
    [
        "np.fromstring(text, sep=' '), np.fromstring(text, int, -1, separator)",
        "f = np.trapezoid if hasattr(np, 'trapezoid') else np.trapz",
        "if np.__version__ < '2':\n    np.mat(x)",
        "def f(np): return np.mat",
        "np.float, np.NaN",  # these are numpy-alias's
    ],
)
def test_left_alone(code):
    assert check_noop(f"{HEAD}{code}\n", **ALONE) == []


@pytest.mark.parametrize(
    ("opening", "value", "status"),
    [
        ("if a:", '"abcd"', "manual"),
        ("if a:", "text", "manual"),
        ("with open(a) as f:", "f.read()", "manual"),
        ("with open(a, 'rb') as f:", "f.read()", "fixed"),
    ],
)
def test_fromstring_of_text_is_not_turned_into_frombuffer(opening, value, status):
    code = f"import numpy as np, tensorflow\n{opening}\n    np.fromstring({value}, np.uint8)\n"
    assert findings_for("numpy-removed", code, target="keras") == [(3, status)]
