"""Branches that ask whether there is a TPU, such as `if not params["use_tpu"]:`."""

import ast
import re

from tpumigrate.analysis.module import Module

_SAYS_TPU = re.compile(
    r"(.*_)?(use|using|on|is|has|with)_?(tpus?|xla)(_compiled)?|_?tpu(_name|_address)?"
    r"|colab_tpu_addr",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"(^|_)(no|not|dont|never|disable|skip)_", re.IGNORECASE)
_TRUE = (True, "1", "true", "True")
_FALSE = (None, False, "", "0", "false", "False")
_JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def mentions_tpu(text: str) -> bool:
    """Whether a file can have such a branch at all."""
    return any(word in text for word in ("tpu", "TPU", "Tpu", "xla", "XLA"))


def value_on_tpu(test: ast.expr) -> bool | None:
    """What a condition comes to when the program runs on a TPU, if its wording tells."""
    match test:
        case ast.Name(id=word) | ast.Attribute(attr=word) | ast.Constant(value=str(word)):
            return True if _SAYS_TPU.fullmatch(word) and not _NEGATED.search(word) else None
        case ast.Subscript(slice=key) | ast.Call(func=ast.Attribute(attr="get"), args=[key, *_]):
            return value_on_tpu(key)
        case ast.Call(func=ast.Name(id="getattr"), args=[_, key, *_]):
            return value_on_tpu(key)
        case ast.Call(func=function):
            return value_on_tpu(function)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            value = value_on_tpu(operand)
            return None if value is None else not value
        case ast.BoolOp(op=operator, values=operands):
            values, decisive = set(map(value_on_tpu, operands)), isinstance(operator, ast.Or)
            return decisive if decisive in values else None if None in values else not decisive
        case ast.Compare(left=left, ops=[comparison], comparators=[right]):
            value = _compared(left, comparison, right)
            negated = isinstance(comparison, ast.NotEq | ast.IsNot | ast.NotIn)
            return None if value is None else value != negated
    return None


def _compared(left: ast.expr, comparison: ast.cmpop, right: ast.expr) -> bool | None:
    """The value on a TPU of `left in right` or `left == right`, whichever `comparison` is like."""
    if isinstance(comparison, ast.In | ast.NotIn):  # `"TPU_NAME" in os.environ`
        return value_on_tpu(left) if getattr(right, "attr", None) == "environ" else None
    if not isinstance(comparison, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        return None
    if not isinstance(right, ast.Constant):
        return None
    if str(right.value).lower() == "tpu":
        return True
    if right.value not in (*_TRUE, *_FALSE) or (value := value_on_tpu(left)) is None:
        return None  # `FLAGS.tpu == "local"` may go either way
    return value == (right.value in _TRUE)


def ends_on_tpu(statement: ast.stmt) -> bool:
    """Whether what follows is never reached on a TPU, as after `if use_tpu: return`."""
    if not isinstance(statement, ast.If) or (value := value_on_tpu(statement.test)) is None:
        return False
    taken = statement.body if value else statement.orelse
    return bool(taken) and isinstance(taken[-1], _JUMPS)


def is_skipped_on_tpu(module: Module, node: ast.AST) -> bool:
    """Whether the node is in a branch that a TPU does not take, or after one that jumps."""
    for parent in module.ancestors(node):
        if isinstance(parent, ast.If | ast.IfExp) and node is not parent.test:
            in_body = node in parent.body if isinstance(parent, ast.If) else node is parent.body
            if value_on_tpu(parent.test) is (not in_body):
                return True
        if isinstance(node, ast.stmt):
            block = module.block_of(node)
            if any(map(ends_on_tpu, block[: block.index(node)])):
                return True
        node = parent
    return False
