"""The names that a program itself puts into TensorFlow's modules, as with `tf.log = ...`."""

import ast

from tpumigrate.analysis.module import Module
from tpumigrate.names import public_api
from tpumigrate.names.spelling import without_compat


def patched_names(module: Module) -> frozenset[str]:
    """Without `compat`. An attribute of a member, such as `tf.flags.FLAGS.size`, is no patch."""
    stored = set[ast.AST](module.stored_attributes)
    names = {use.name for use in module.references if use.nodes[-1] in stored} if stored else set()
    for use in module.loads.get("setattr", ()):
        match module.parents[use]:
            case ast.Call(args=[owner, ast.Constant(value=str(attribute)), _]):
                names.add(f"{module.name_of(owner)}.{attribute}")
    plain = map(without_compat, names)
    return frozenset(name for name in plain if public_api.is_module(name.rpartition(".")[0]))
