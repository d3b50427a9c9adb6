import pytest

from tests.helpers import check_noop, check_transformed, findings_for

HEAD = "import tensorflow as tf\n"


def test_sure_replacements():
    check_transformed(
        f"{HEAD}reduce(max, xrange(long(3)))\n",
        f"{HEAD}import functools\nfunctools.reduce(max, range(int(3)))\n",
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("isinstance(x, unicode), unicode(len(x))", "isinstance(x, str), str(len(x))"),
        ("d = {}\nfor k, v in d.iteritems(): pass", "d = {}\nfor k, v in d.items(): pass"),
        ("def f(**d): next(d.itervalues())", "def f(**d): next(iter(d.values()))"),
        ("def f(d): d.keys(), sorted(d.iterkeys())", "def f(d): d.keys(), sorted(d.keys())"),
    ],
)
def test_replaced_where_the_code_shows_the_meaning(before, after):
    check_transformed(f"{HEAD}{before}\n", f"{HEAD}{after}\n")


@pytest.mark.parametrize(
    "code",
    [
        "unicode(x)",
        "unicode(x, 'utf-8')",
        "isinstance(x, (str, unicode))",
        "x if isinstance(x, unicode) else x.decode('utf-8')",
        "counts.iteritems()",
        "counts.has_key(word)",
        "reload(sys); sys.setdefaultencoding('utf-8')",
    ],
)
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
