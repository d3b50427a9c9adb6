"""A `codecs` reader around a `GFile` that is opened as text."""

import ast

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import sole_value
from tpumigrate.analysis.tree import argument, unpacks_arguments
from tpumigrate.codemods.api.library_uses import call_of, is_exposed
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.calls import append_keyword
from tpumigrate.editing.editor import Editor

_EXAMPLE = "import codecs\nimport tensorflow as tf\n\n"
_EXAMPLE += 'words = codecs.getreader("utf-8")(tf.io.gfile.GFile(path, "{}"))\n'

RULE = Rule(
    "codecs-gfile",
    "api",
    "Open a `GFile` as bytes if a `codecs` reader decodes it.",
    "On Python 2 a `GFile` gave bytes in any mode. On Python 3 it gives text unless its mode has a "
    "`b`, and the reader then fails. If other code reads the same file object, it is reported.",
    before=_EXAMPLE.format("r"),
    after=_EXAMPLE.format("rb"),
    errors=("can't concat str to bytes",),
)

_OPENERS = ("tf.gfile.GFile", "tf.gfile.Open", "tf.gfile.FastGFile", "tf.io.gfile.GFile")


@RULE.on_call("codecs.getreader")
def open_as_bytes(file: Editor, getreader: ast.Call) -> None:
    module = file.module
    for reader in (call_of(file, node) for node in _uses_of_result(module, getreader)):
        opening = reader and reader.args and _origin(module, reader.args[0])
        if not isinstance(opening, ast.Call) or module.api_name(opening.func) not in _OPENERS:
            continue
        mode = argument(opening, 1, "mode")
        is_text = getattr(mode, "value", None) == "r" if mode else not unpacks_arguments(opening)
        if not is_text or not is_exposed(file, opening):
            continue
        problem = "A `codecs` reader needs bytes, and on Python 3 this `GFile` gives text."
        if len(_uses_of_result(module, opening)) > 1:
            file.manual(RULE, opening, f"{problem} Open it with `rb`, and check its other uses.")
        elif file.fix(RULE, opening, problem):
            if mode:
                file.replace(mode, "rb".join(file.source(mode).rsplit("r", 1)))
            else:
                file.rewrite(opening, lambda node: append_keyword(node, "mode", '"rb"'))


def _uses_of_result(module: Module, call: ast.Call) -> list[ast.expr]:
    """The call itself, or the uses of the variable that takes its result, apart from `close`."""
    match module.parents[call]:
        case ast.Assign(targets=[ast.Name() as name]) | ast.withitem(_, ast.Name() as name):
            uses = module.uses(module.binding_of(name))
            return [use for use in uses if getattr(module.parents[use], "attr", "") != "close"]
    return [call]


def _origin(module: Module, stream: ast.expr) -> ast.expr:
    bindings = module.bindings(stream) if isinstance(stream, ast.Name) else []
    if len(bindings) == 1 and isinstance(item := module.parents[bindings[0].node], ast.withitem):
        return item.context_expr
    return sole_value(module, stream)
