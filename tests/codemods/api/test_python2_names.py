import pytest

from tests.helpers import check_noop, check_transformed, findings_for

HEAD = "import tensorflow as tf\n"


def test_sure_replacements():
    check_transformed(
        f"{HEAD}reduce(max, xrange(long(3)))\n",
        f"{HEAD}import functools\nfunctools.reduce(max, range(int(3)))\n",
    )


@pytest.mark.parametrize("code", ["isinstance(x, unicode)", "counts.iteritems()"])
def test_reported(code):
    assert findings_for("python2-name", f"{HEAD}{code}\n") == [(2, "manual")]


@pytest.mark.parametrize(
    "code",
    [
        "from six.moves import xrange\nxrange(3)",
        "if six.PY2:\n    unicode",
        "try:\n    unicode\nexcept NameError:\n    pass",
        "six.iteritems(counts)",
    ],
)
def test_code_that_runs_on_both_stays(code):
    assert check_noop(f"{HEAD}{code}\n") == []
