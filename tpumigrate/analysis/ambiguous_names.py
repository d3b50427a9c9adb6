"""The uses of names that mean one thing in TensorFlow 1 and another in 2."""

import ast
from functools import cache

from tpumigrate.analysis.module import Module, Reference
from tpumigrate.analysis.tree import position, unpacks_arguments
from tpumigrate.names import public_api


def ambiguous_uses(module: Module) -> list[Reference]:
    """In source order."""
    found = []
    names = set(filter(_may_differ, module.referenced_names))
    for use in (use for use in module.references if use.name in names) if names else ():
        parent = module.parents[use.nodes[-1]]
        call = parent if isinstance(parent, ast.Call) and parent.func is use.nodes[-1] else None
        if not public_api.means_the_same(use.name, call):
            if not (
                call and (_opens_named_scope(use, call) or _tries_both_signatures(module, call))
            ):
                found.append(use)
    return sorted(found, key=lambda use: position(use.nodes[0]))


@cache
def _may_differ(name: str) -> bool:
    return not public_api.means_the_same(name, None)


def _opens_named_scope(use: Reference, call: ast.Call) -> bool:
    """The two `name_scope` classes differ only in their further parameters, and in `None`."""
    arguments = [*call.args, *call.keywords]
    is_text = len(arguments) == 1 and isinstance(getattr(arguments[0], "value", None), str)
    return is_text and use.name == "tensorflow.name_scope"


def _tries_both_signatures(module: Module, call: ast.Call) -> bool:
    """As in `try: f(**kwargs)`, with another call of `f` under `except TypeError`."""
    attempt = next((up for up in module.ancestors(call) if isinstance(up, ast.Try)), None)
    if attempt is None or not unpacks_arguments(call):
        return False
    same_function = module.calls.get(module.api_name(call.func) or "", [])
    return any(
        getattr(handler.type, "id", "") == "TypeError" and module.contains(handler, other)
        for handler in attempt.handlers
        for other in same_function
    )
