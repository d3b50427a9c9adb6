"""Python 2's built-ins and dictionary methods, in files whose syntax Python 3 accepts."""

import ast

from tpumigrate.analysis.feature_checks import is_guarded_by_python_version
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "python2-name",
    "file",
    "Replace `xrange` and its kin, and report `unicode` and `iteritems`.",
    "Such a file parses on Python 3 and fails when the name is reached. A name with one sure "
    "replacement gets it. `unicode` and `basestring` depend on whether bytes are meant, and "
    "`iteritems` on what the object is, so they are reported. Code under a check of the Python "
    "version is left alone.",
    before="import tensorflow as tf\n\nsteps = xrange(10)\n",
    after="import tensorflow as tf\n\nsteps = range(10)\n",
    errors=("name 'xrange' is not defined",),
)

_RENAMED = {"xrange": "range", "raw_input": "input", "unichr": "chr", "long": "int"}
_MOVED = {"reduce": "functools:reduce"}
_TEXT_TYPES = ("unicode", "basestring")


def _applies(file: Editor, node: ast.AST) -> bool:
    in_program = file.module.path in file.project.tensorflow_programs
    return in_program and not is_guarded_by_python_version(file.module, node)


@RULE.on(ast.Module)
def replace_builtins(file: Editor, _root: ast.Module) -> None:
    module = file.module
    for old in () if module.star_imports else (*_RENAMED, *_MOVED, *_TEXT_TYPES):
        for name in module.loads.get(old, ()):
            if module.bindings(name) or not _applies(file, name):
                continue
            if old in _TEXT_TYPES:
                message = f"`{old}` is not in Python 3. Use `str`, and decode any bytes first."
                file.manual(RULE, name, message)
            elif file.fix(RULE, name, f"`{old}` is not in Python 3."):
                new = _RENAMED.get(old)
                plain = new and not module.lookup(new, name)
                to = _MOVED.get(old, f"builtins:{new}")
                file.replace(name, new if new and plain else file.spell(to, name))


@RULE.on_method("iteritems", "itervalues", "iterkeys")
def report_dictionary_method(file: Editor, call: ast.Call) -> None:
    if not call.args and _applies(file, call):  # `six.iteritems(d)` has an argument
        method = getattr(call.func, "attr", "")
        message = f"Dictionaries have no `{method}` in Python 3. Use `{method[4:]}`."
        file.manual(RULE, call, message)
