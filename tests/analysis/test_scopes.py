"""Name resolution, with libcst's own scope analysis as the oracle."""

import ast

import libcst as cst
import pytest
from libcst.metadata import ImportAssignment, MetadataWrapper, PositionProvider, ScopeProvider

from tpumigrate.analysis.scopes import Scopes

TRICKY = """
import a, b as c
from d import e
def f(a, k=a, *c, z: c = e):
    import g
    def inner():
        nonlocal g
        global a
        return a, g, c
    return [e for e in e if e], {k: g for k in a}, lambda g=g: g
class K(a):
    x = e
    def m(self, q=c): return e, x
def h():
    try: pass
    except Exception as e: return e
    with c as a: return a
"""


def imported_uses_by_libcst(text):
    wrapper = MetadataWrapper(cst.parse_module(text))
    positions = wrapper.resolve(PositionProvider)
    return {
        (positions[access.node].start.line, positions[access.node].start.column)
        for scope in set(wrapper.resolve(ScopeProvider).values())
        if scope
        for access in scope.accesses
        if any(isinstance(referent, ImportAssignment) for referent in access.referents)
    }


def imported_uses(text):
    scopes = Scopes(text)
    return {
        (name.lineno, name.col_offset)
        for names in scopes.loads.values()
        for name in names
        if any(binding.imported for binding in scopes.bindings(name))
    }


def test_tricky_scopes_agree_with_libcst():
    assert imported_uses(TRICKY) == imported_uses_by_libcst(TRICKY) != set()


def test_bert_agrees_with_libcst(released_package, tmp_path):
    released_package("bert-tensorflow==1.0.1", tmp_path)
    text = (tmp_path / "bert" / "run_pretraining.py").read_text()
    assert imported_uses(text) == imported_uses_by_libcst(text) != set()


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("x = 1\nx = 2\nx\nx = 3", [2]),
        ("x = 1\nif c:\n  x = 2\nx", [1, 3]),
        ("x = 1\nwhile c:\n  x\n  x = 2", [1, 4]),
        ("x = 1\nx = x.y", [1]),
        ("x = 1\ndef f():\n  return x\nx = 2", [1, 4]),
        ("x = 1\nwhile c:\n  x = 2\n  x\n  x = 3", [3]),
        ("x = 1\nfor i in x:\n  x = 2", [1]),
        ("x = 1\nfor x in c:\n  x", [2]),
        ("x = 1\nfor x in c:\n  pass\nx", [1, 2]),
        ("x = 1\nx, y = x", [1]),
        ("x = 1\nx += 2\nx", [2]),
        ("x = 1\nx: int\nx", [1, 2]),
        ("x = 1\ndef x(): pass\nx", [2]),
        ("x = 1\nwith c as x:\n  pass\nx", [2]),
        ("x = 1\nwith c:\n  x = 2\nx", [3]),
        ("x = 1\nwith suppress(E):\n  import x\nx", [1, 3]),
        ("x = 1\ntry:\n  x = f()\nexcept E:\n  x", [1, 3]),
        ("x = 1\ntry: pass\nexcept E as x:\n  x", [3]),
        ("x = 1\nx if (x := f()) else 0", [1, 2]),
        ("x = 1\n[(x := i) for i in c]\nx", [1, 2]),
        ("x = 1\nx = 2\n[x for i in c]\nx = 3", [2]),
        ("x = 1\ng = (x for i in c)\nx = 2", [1, 3]),
        ("x = 1\n[x for x in c]", [2]),
        ("x = 1\nclass K:\n  y = x\n  x = 2\nx = 3", [1]),
        ("x = 1\nclass K:\n  x = 2\n  y = [x for i in c]", [1]),
        ("def f():\n  global x\n  x = 1\nx = 2\nx = 3\nf()\nx", [3, 5]),
        ("x = 1\ndef f(x):\n  def g():\n    global x\n    return x", [1]),
        ("def f(x):\n  def g():\n    nonlocal x\n    x = 1\n  x = 2\n  g()\n  return x", [4, 5]),
    ],
)
def test_which_bindings_reach_a_use(code, lines):
    scopes = Scopes(code)
    [use] = scopes.loads["x"]
    assert isinstance(use, ast.Name)
    assert [binding.node.lineno for binding in scopes.bindings(use)] == lines


def test_a_branch_that_is_assumed_to_be_taken_overwrites():
    scopes = Scopes("x = 1\nif c:\n  x = 2\nx")
    [use] = scopes.loads["x"]
    found = {
        value: [b.node.lineno for b in scopes.lookup("x", use, assume=lambda _, v=value: v)]
        for value in (True, None)
    }
    assert found == {True: [3], None: [1, 3]}


def test_an_augmented_assignment_is_a_use():
    scopes = Scopes("x = 1\nx += 2\nx")
    assert [use.lineno for use in scopes.uses(scopes.all_bindings("x")[0])] == [2]
