"""Functions and constants that NumPy has removed."""

import ast
from functools import cache

from tpumigrate.analysis.receivers import is_text
from tpumigrate.analysis.tree import argument, unpacks_arguments
from tpumigrate.codemods.api.library_uses import (
    Use,
    Wanted,
    call_of,
    exposed_uses,
    is_exposed,
    redirect,
    without_keyword,
)
from tpumigrate.codemods.api.removed_aliases import ALIASES
from tpumigrate.codemods.rule import Rule
from tpumigrate.config.settings import Target
from tpumigrate.editing.editor import Editor
from tpumigrate.names.removals import removed

RULE = Rule(
    "numpy-removed",
    "api",
    "Replace or report what NumPy has removed since 1.18.",
    "The estimator target runs on NumPy 1.26 at most, and the keras target on 1.26 to 2.4. A "
    "name is replaced if one successor does the same on all of those, and is otherwise reported "
    "with advice. On the keras target, `fromstring` of bytes becomes a copy of `frombuffer`, and "
    "`array(x, copy=False)` becomes `asarray(x)`. Code that checks for the name, or for a "
    "version, is left alone.",
    before="import numpy as np\nimport tensorflow as tf\n\nloss = np.asscalar(np.mean(losses))\n",
    after="import numpy as np\nimport tensorflow as tf\n\nloss = np.mean(losses).item()\n",
    errors=("was removed in the NumPy 2.0 release", "The binary mode of fromstring is removed"),
)

_RENAMED = {
    "cfloat": "complex128", "singlecomplex": "complex64", "longfloat": "longdouble",
    "clongfloat": "clongdouble", "longcomplex": "clongdouble", "int0": "intp", "uint0": "uintp",
    "object0": "object_", "str0": "str_", "bytes0": "bytes_", "void0": "void", "mat": "asmatrix",
    "typeDict": "sctypeDict", "issubclass_": "builtins:issubclass", "math": "math:",
    "lib.pad": "pad", "loads": "pickle:loads", "DataSource": "numpy.lib.npyio:DataSource",
    **{
        name: f"numpy.exceptions:{name}"
        for name in ("AxisError", "ComplexWarning", "TooHardError", "VisibleDeprecationWarning")
    },
}  # fmt: skip
_CONSTANTS = {"NINF": "-{numpy}.inf", "PZERO": "0.0", "NZERO": "-0.0"}
_FINANCIAL = ("fv", "ipmt", "irr", "mirr", "nper", "npv", "pmt", "ppmt", "pv", "rate")
_ADVICE = {
    "alen": "Use `len`, after `numpy.atleast_1d` if it may be a scalar.",
    "asfarray": "Use `numpy.asarray` with a floating-point `dtype`.",
    "asscalar": "Use the array's `item()`.",
    "cast": "Use `numpy.asarray(x, dtype)`.",
    "find_common_type": "Use `numpy.result_type`.",
    "in1d": "Use `numpy.isin(a, b).ravel()`.",
    "issubsctype": "Use `numpy.issubdtype`.",
    "msort": "Use `numpy.sort(a, axis=0)`.",
    "NINF": "Use `-numpy.inf`.",
    "RankWarning": "From 2.0 on, it is in `numpy.exceptions`.",
    "sctypes": "List the types, or test with `numpy.issubdtype`.",
    "trapz": "From 2.0 on, it is `numpy.trapezoid`.",
    "warnings": "Import Python's own `warnings`.",
    **dict.fromkeys(_FINANCIAL, "It is in the numpy-financial package."),
}
_IN_LIB = "Most functions of `numpy.lib` are in `numpy` itself."
_UNKNOWN = "NumPy's release notes say what took its place."
_BINDS_TIGHTLY = ast.Name | ast.Attribute | ast.Subscript | ast.Call


@cache
def _wanted(target: Target) -> Wanted:
    return Wanted(removed("numpy", target))


@RULE.on(ast.Module)
def replace_removed_names(file: Editor, _root: ast.Module) -> None:
    wanted = _wanted(file.target)
    for use in exposed_uses(file, wanted):
        if use.name in ALIASES and not isinstance(use.node, ast.Name):
            continue
        gone = wanted.first_within(use.name) or use.name
        member = use.name.removeprefix("numpy.")
        problem = f"`{gone}` is not in {removed('numpy', file.target)[gone]}."
        if new := _RENAMED.get(member):
            to = new if ":" in new else f"numpy:{new}"
            if file.fix(RULE, use.node, f"{problem} It is `{to.replace(':', '.').strip('.')}`."):
                redirect(file, use, to)
        elif not _fix_expression(file, use, member, problem):
            advice = _ADVICE.get(member, _IN_LIB if member.startswith("lib.") else _UNKNOWN)
            file.manual(RULE, use.node, f"{problem} {advice}")


def _fix_expression(file: Editor, use: Use, member: str, problem: str) -> bool:
    """Whether this is a use that another kind of expression can replace."""
    node = use.node
    if not isinstance(node, ast.Attribute):
        return False
    call = call_of(file, node)
    if member in _CONSTANTS:
        if file.fix(RULE, node, f"{problem} Its value is written out."):
            code = _CONSTANTS[member].format(numpy=file.source(node.value))
            needs_brackets = isinstance(file.module.parents[node], ast.Attribute | ast.BinOp)
            file.replace(node, f"({code})" if needs_brackets else code)
        return True
    if member == "asscalar" and call and len(call.args) == 1:
        if isinstance(call.args[0], _BINDS_TIGHTLY) and "\n" not in file.source(call):
            if file.fix(RULE, node, f"{problem} It called `item()`."):
                (start, end), (opening, closing) = map(file.splice.span, (call, call.args[0]))
                file.splice.put(start, opening, "")
                file.splice.put(closing, end, ".item()")
                file.imports.release(node.value)
            return True
    return False


@RULE.on_call("numpy.fromstring")
def read_bytes_from_buffer(file: Editor, call: ast.Call) -> None:
    separator = argument(call, 3, "sep")
    is_binary = separator is None or getattr(separator, "value", None) == ""
    if file.target != "keras" or not is_binary or not is_exposed(file, call):
        return
    problem = "`numpy.fromstring` reads no bytes from NumPy 2.3 on."
    if unpacks_arguments(call) or not 1 <= len(call.args) <= 3:
        file.manual(RULE, call, f"{problem} Without a `sep`, use `numpy.frombuffer(...).copy()`.")
    elif is_text(file.module, call.args[0]):
        file.manual(RULE, call, f"{problem} Use `numpy.frombuffer(text.encode(), ...).copy()`.")
    elif file.fix(RULE, call, f"{problem} This copies `frombuffer`, which takes bytes, not text."):
        _call_instead(file, call, "frombuffer", without="sep")
        end = file.splice.span(call)[1]
        file.splice.put(end, end, ".copy()")


@RULE.on_call("numpy.array")
def copy_only_if_needed(file: Editor, call: ast.Call) -> None:
    if file.target != "keras" or getattr(argument(call, 2, "copy"), "value", None) is not False:
        return
    if not is_exposed(file, call):
        return
    problem = "From NumPy 2.0 on, `copy=False` raises an error if a copy is needed."
    keywords = {passed.arg for passed in call.keywords}
    if not 1 <= len(call.args) <= 2 or keywords - {"copy", "dtype", "order"}:
        file.manual(RULE, call, f"{problem} Use `numpy.asarray`.")
    elif file.fix(RULE, call, f"{problem} `asarray` makes one."):
        _call_instead(file, call, "asarray", without="copy")


def _call_instead(file: Editor, call: ast.Call, function: str, without: str) -> None:
    assert isinstance(call.func, ast.Name | ast.Attribute)
    redirect(file, Use("", call.func), f"numpy:{function}")
    if argument(call, None, without):
        file.rewrite(call, lambda node: without_keyword(node, without))
