"""Where a new import goes: beside TensorFlow's own, so that it is just as lazy or optional."""

import ast
from collections.abc import Container

from tpumigrate.analysis.feature_checks import is_feature_checked
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.tree import position
from tpumigrate.names.spelling import is_tensorflow

Place = tuple[ast.stmt, bool]
"""A statement, and whether the import goes after it or before."""


def tensorflow_imports(module: Module) -> list[ast.Import | ast.ImportFrom]:
    """The statements that import from TensorFlow, outside class bodies, in source order."""
    found = {module.parents[a] for a, name in module.imported_names.items() if is_tensorflow(name)}
    return [
        statement
        for statement in module.imports()
        if statement in found and not isinstance(module.scope_of(statement), ast.ClassDef)
    ]


def end_of_imports(module: Module, statement: ast.stmt, stop: Container[ast.AST] = ()) -> ast.stmt:
    """The last of the run of imports that starts here."""
    block = module.block_of(statement)
    for following in block[block.index(statement) + 1 :]:
        if not isinstance(following, ast.Import | ast.ImportFrom) or following in stop:
            break
        statement = following
    return statement


def place_for(module: Module, use: ast.AST, last: bool = False) -> Place:
    """With `last`, at the end of the run of imports, where a project's own modules go."""
    around = [use, *module.ancestors(use)]
    own = module.function_of(use)
    anchors = [
        anchor
        for anchor in tensorflow_imports(module)
        for function in [module.function_of(anchor)]
        if (position(anchor) < position(use) if function is own else function in (None, *around))
    ]
    certain = [a for a in anchors if any(node in module.block_of(a) for node in around)]
    if certain:
        anchor = min(certain, key=lambda anchor: len(list(module.ancestors(anchor))))
    elif len(anchors) == 1 and not is_feature_checked(module, anchors[0].names[0]):
        anchor = anchors[0]  # conditional, but the use cannot work without it either
    elif anchors:
        choices = [n for n in module.ancestors(anchors[0]) if n not in around]
        statements = (node for node in reversed(choices) if isinstance(node, ast.stmt))
        return next(statements, module.statement_of(use)), False
    else:
        body = module.root.body
        top = module.statement_of(around[-2])
        earlier = [s for s in body[: body.index(top)] if isinstance(s, ast.Import | ast.ImportFrom)]
        return (earlier[-1], True) if earlier else (top, False)
    if anchor in around:
        return anchor, False
    return end_of_imports(module, anchor, around) if last else anchor, True


def first_per_block(module: Module, places: set[Place]) -> list[Place]:
    first: dict[int, Place] = {}
    for statement, after in sorted(places, key=lambda place: (position(place[0]), place[1])):
        first.setdefault(id(module.block_of(statement)), (statement, after))
    return list(first.values())
