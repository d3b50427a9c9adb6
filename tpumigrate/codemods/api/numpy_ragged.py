"""Arrays made from rows of different lengths."""

import ast

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import called_name, sole_value
from tpumigrate.analysis.tree import argument, unpacks_arguments
from tpumigrate.codemods.api.library_uses import is_exposed
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.calls import append_keyword
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "numpy-ragged",
    "api",
    "Ask for `dtype=object` where an array's rows differ in length.",
    "NumPy used to make an array of lists from them, and since 1.24 raises an error. Rows that "
    "are written out in the call are fixed. Rows that come from splitting or tokenizing text get "
    "a note, since only the data shows their lengths. Others cannot be seen in the code.",
    before="import numpy as np\nimport tensorflow as tf\n\nids = np.array([[1, 2], [3]])\n",
    after="import numpy as np\nimport tensorflow as tf\n\n"
    "ids = np.array([[1, 2], [3]], dtype=object)\n",
    errors=("The requested array has an inhomogeneous shape",),
)

_SPLIT_TEXT = {"split", "tokenize", "word_tokenize", "convert_tokens_to_ids", "EncodeAsIds"}


@RULE.on_call("numpy.array", "numpy.asarray", "numpy.asanyarray")
def allow_ragged_rows(file: Editor, call: ast.Call) -> None:
    if not call.args or argument(call, 1, "dtype") or unpacks_arguments(call):
        return
    problem = "NumPy 1.24 refuses rows of different lengths without `dtype=object`."
    if _is_ragged(call.args[0]):
        if is_exposed(file, call) and file.fix(RULE, call, problem):
            dtype = '"O"' if file.module.lookup("object", call) else "object"
            file.rewrite(call, lambda node: append_keyword(node, "dtype", dtype))
    elif any(map(_is_split_text, _rows(file.module, call.args[0]))) and is_exposed(file, call):
        file.note(RULE, call, f"{problem} Add that if these rows can differ.")


def _is_ragged(literal: ast.expr) -> bool:
    """Whether lists at one depth differ in length, or stand beside numbers."""
    level = [literal]
    while level:
        lists = [node.elts for node in level if isinstance(node, ast.List | ast.Tuple)]
        lists = [items for items in lists if not any(isinstance(i, ast.Starred) for i in items)]
        has_scalar = any(isinstance(node, ast.Constant) for node in level)
        if len({len(items) for items in lists}) + has_scalar > 1:
            return True
        level = [item for items in lists for item in items]
    return False


def _rows(module: Module, rows: ast.expr) -> list[ast.expr]:
    """The element of a comprehension, or what is appended to a list."""
    value = sole_value(module, rows)
    if isinstance(value, ast.ListComp):
        return [value.elt]
    if not isinstance(value, ast.List) or not isinstance(rows, ast.Name):
        return []
    uses = module.uses(module.bindings(rows)[0])
    calls = (
        c for c in module.method_calls.get("append", ()) if getattr(c.func, "value", 0) in uses
    )
    return [sole_value(module, call.args[0]) for call in calls if call.args]


def _is_split_text(row: ast.expr) -> bool:
    """Splitting at a given separator reads the columns of a table, which do not vary."""
    if isinstance(row, ast.ListComp):
        row = row.generators[0].iter
    name = called_name(row)
    return name in _SPLIT_TEXT and not (name == "split" and getattr(row, "args", None))
