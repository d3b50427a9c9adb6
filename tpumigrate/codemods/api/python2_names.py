"""Python 2's built-ins and dictionary methods, in files whose syntax Python 3 accepts."""

import ast

from tpumigrate.analysis.feature_checks import is_guarded_by_python_version
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.receivers import attributes_read_from, defines, is_dictionary
from tpumigrate.analysis.syntax import call_taking, called_name, sole_value
from tpumigrate.codemods.api.library_uses import rename_attribute
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "python2-name",
    "file",
    "Replace or report `xrange`, `unicode`, `iteritems` and their kin.",
    "Such a file parses on Python 3 and fails when the name is reached. A name with one sure "
    "replacement gets it. `unicode` becomes `str` in a test of a value's type, unless the code "
    "around it takes `str` for bytes, and where it converts a literal or a number. `iteritems` is "
    "replaced where the file shows that the object is a dictionary. Other uses, `basestring` and "
    "`has_key` are reported. Code under a check of the Python version is left alone.",
    before="import tensorflow as tf\n\nsteps = xrange(10)\n",
    after="import tensorflow as tf\n\nsteps = range(10)\n",
    errors=("name 'xrange' is not defined",),
    only_respells=True,
)

_RENAMED = {
    "xrange": "range",
    "raw_input": "input",
    "unichr": "chr",
    "long": "int",
    "unicode": "str",
}
_MOVED = {"reduce": "functools:reduce", "reload": "importlib:reload", "intern": "sys:intern"}
_DECODE_FIRST = "Use `str`, and decode any bytes first."
_ADVICE = {
    "unicode": _DECODE_FIRST,
    "basestring": _DECODE_FIRST,
    "cmp": "Use `(a > b) - (a < b)`.",
    "execfile": "Use `exec` on the file's text.",
}
_ITERATE_ONCE = {"dict", "enumerate", "list", "max", "min", "set", "sorted", "sum", "tuple", "zip"}


def _applies(file: Editor, node: ast.AST) -> bool:
    in_program = file.module.path in file.project.tensorflow_programs
    return in_program and not is_guarded_by_python_version(file.module, node)


@RULE.on(ast.Module)
def replace_builtins(file: Editor, _root: ast.Module) -> None:
    module = file.module
    for old in () if module.star_imports else {**_RENAMED, **_MOVED, **_ADVICE}:
        for name in module.loads.get(old, ()):
            if module.bindings(name) or not _applies(file, name):
                continue
            if old == "reload" and "setdefaultencoding" in module.method_calls:
                message = "Python 3 has no `reload` or `sys.setdefaultencoding`. Delete both."
                file.manual(RULE, name, message)
            elif old in _ADVICE and not (old == "unicode" and _means_str(module, name)):
                file.manual(RULE, name, f"`{old}` is not in Python 3. {_ADVICE[old]}")
            elif file.fix(RULE, name, f"`{old}` is not in Python 3."):
                new = _RENAMED.get(old)
                plain = new and not module.lookup(new, name)
                to = _MOVED.get(old, f"builtins:{new}")
                file.replace(name, new if new and plain else file.spell(to, name))


def _means_str(module: Module, unicode: ast.Name) -> bool:
    """Whether `str` does the same here even if the program's strings turn out to be bytes."""
    call = module.parents[unicode]
    if not isinstance(call, ast.Call) or call.keywords:
        return False
    if call.func is unicode:
        return len(call.args) == 1 and _is_text_or_number(sole_value(module, call.args[0]))
    if called_name(call) not in ("isinstance", "assertIsInstance") or call.args[0] is unicode:
        return False
    # Beside `unicode`, a `str` or a call of `encode` or `decode` deals with Python 2's bytes.
    around = module.function_of(call) or module.statement_of(call)
    return not any(
        getattr(node, "id", "") == "str" or getattr(node, "attr", "") in ("encode", "decode")
        for node in ast.walk(around)
    )


def _is_text_or_number(node: ast.expr) -> bool:
    if isinstance(node, ast.Constant):
        # Python 2 could convert no other literal without being told an encoding.
        return not isinstance(node.value, bytes) and str(node.value).isascii()
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("int", "len")


@RULE.on_method("iteritems", "itervalues", "iterkeys")
def replace_dictionary_method(file: Editor, call: ast.Call) -> None:
    module, function = file.module, call.func
    assert isinstance(function, ast.Attribute)
    if call.args or not _applies(file, call):  # `six.iteritems(d)` has an argument
        return
    old, new, receiver = function.attr, function.attr.removeprefix("iter"), function.value
    problem = f"Dictionaries have no `{old}` in Python 3."
    has_successor = new in attributes_read_from(module, receiver) and not defines(
        file.project, module, old
    )
    if not (has_successor or is_dictionary(module, receiver)):
        file.manual(RULE, call, f"{problem} Use `{new}`.")
    elif _is_iterated_at_once(module, call):
        if file.fix(RULE, call, problem):
            rename_attribute(file, function, new)
    elif file.fix(RULE, call, f"{problem} `iter` keeps the result an iterator."):
        start, end = file.splice.span(call)
        name = file.spell("builtins:iter", call) if module.lookup("iter", call) else "iter"
        rename_attribute(file, function, new)
        file.splice.put(start, start, f"{name}(")
        file.splice.put(end, end, ")")


def _is_iterated_at_once(module: Module, call: ast.Call) -> bool:
    looped_over = getattr(module.parents[call], "iter", None) is call
    return looped_over or called_name(call_taking(module, call)) in _ITERATE_ONCE


@RULE.on_method("has_key")
def report_has_key(file: Editor, call: ast.Call) -> None:
    if _applies(file, call) and not defines(file.project, file.module, "has_key"):
        file.manual(RULE, call, "Dictionaries have no `has_key` in Python 3. Use `in`.")
