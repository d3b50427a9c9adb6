import pytest

from tests.helpers import (
    check_noop,
    check_transformed,
    findings_for,
    migrate,
    migrate_in_place,
    tidy,
    write_tree,
)
from tpumigrate.codemods.api.python_removed import ADVICE, SUCCESSORS
from tpumigrate.names.removals import removed

HEAD = "import tensorflow as tf\n"
ALONE = {"target": "keras", "select": ["python-removed"]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("import time as t\nt.clock()", "import time as t\nt.process_time()"),
        ("from time import clock", "from time import process_time as clock"),
        ("import imp\nimp.reload(m)", "import importlib\nimportlib.reload(m)"),
        ("from pipes import quote", "from shlex import quote"),
        ("open(p, 'rU'), open(p, mode='U')", "open(p, 'r'), open(p, mode='r')"),
        ("import io\nio.open(p, 'Ub')", "import io\nio.open(p, 'rb')"),
        (
            "import six, time\nif six.PY3:\n    time.clock()",
            "import six, time\nif six.PY3:\n    time.process_time()",
        ),
        (
            "import time\ntry:\n    run(time.clock())\nexcept Exception:\n    pass",
            "import time\ntry:\n    run(time.process_time())\nexcept Exception:\n    pass",
        ),
    ],
)
def test_replaced(before, after):
    check_transformed(f"{HEAD}{before}\n", f"{HEAD}{after}\n", **ALONE)


def test_getargspec_gives_the_same_answers():
    code = tidy("""
        import inspect
        from inspect import getargspec
        def f(a, b=1, *rest, **options):
            import tensorflow
        def describe():
            names, _, keywords, _ = inspect.getargspec(f)
            spec = getargspec(f)
            return names, keywords, spec.keywords, spec[3], inspect.getargspec(f).varargs
    """)
    namespace = {}
    exec(migrate(code, **ALONE)[0], namespace)
    assert namespace["describe"]() == (["a", "b"], "options", "options", (1,), "rest")


@pytest.mark.parametrize(
    "code",
    [
        "import inspect; show(inspect.getargspec(f))",
        "import inspect; inspect.getargspec(f)[-1]",
        "import inspect; SHARED = inspect.getargspec(f); SHARED.args",
        "import inspect; first, *others = inspect.getargspec(f)",
        "import imp; imp.load_source(a, b); imp.find_module(c)",
        "from distutils.version import LooseVersion",
        "import distutils.version; distutils.version.LooseVersion(a)",
        "from fractions import gcd",
    ],
)
def test_reported_once(code):
    assert findings_for("python-removed", f"{HEAD}{code}\n", **ALONE) == [(2, "manual")]


def test_an_optional_import_without_a_fallback_is_reported():
    code = f"{HEAD}try:\n    import imp\nexcept ImportError:\n    imp = None\nimp.reload(m)\n"
    assert findings_for("python-removed", code, **ALONE) == [(3, "manual")]


def test_each_target_has_its_own_python():
    assert check_noop(f"{HEAD}import imp, distutils, cgi\nimp.reload(m)\n") == []
    (finding,) = migrate(f"{HEAD}import cgi\ncgi.escape(text)\n")[1]
    assert finding.message.startswith("`cgi.escape` is not in Python 3.8. Use `html.escape`")


@pytest.mark.parametrize(
    "code",
    [
        "try:\n    import imp\nexcept ImportError:\n    import importlib as imp\nimp.reload(m)",
        "try:\n    now = time.perf_counter\nexcept AttributeError:\n    now = time.clock",
        "now = time.clock if six.PY2 else time.perf_counter",
        "if sys.version_info >= (3, 3):\n    pass\nelse:\n    time.clock()",
        "OLD = sys.version_info[0] == 2\nOLD and time.clock()",
        "def now():\n    if not six.PY2:\n        return 0\n    return time.clock()",
        "if hasattr(time, 'clock'):\n    time.clock()",
        "time.clock = time.time\ntime.clock()",
        "def f(open): open(p, 'rU')",
    ],
)
def test_code_that_allows_for_the_removal_stays(code):
    assert check_noop(f"{HEAD}import six, sys, time\n{code}\n", **ALONE) == []


def test_a_module_of_the_project_is_not_the_library(tmp_path):
    files = {"main.py": f"{HEAD}import parser\n", "parser.py": "", "other.py": "import imp\n"}
    assert migrate_in_place(write_tree(tmp_path, files), **ALONE).findings == []


def test_successors_and_advice_are_for_removed_names():
    gone = removed("python", "keras")
    assert [n for n in (*SUCCESSORS, *ADVICE) if not {n, n.partition(".")[0]} & set(gone)] == []
    for successor in SUCCESSORS.values():
        exec("from {} import {}".format(*successor.split(":")))
