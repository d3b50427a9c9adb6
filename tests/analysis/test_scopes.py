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
    ],
)
def test_which_bindings_reach_a_use(code, lines):
    scopes = Scopes(code)
    [use] = scopes.loads["x"]
    assert isinstance(use, ast.Name)
    assert [binding.node.lineno for binding in scopes.bindings(use)] == lines
