"""The ops whose result has a length that depends on the data."""

import ast
import re

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.tree import unpacks_arguments

MAY_DEPEND_ON_DATA = re.compile(
    r"tf\.(python\.ops\.array_ops\.)?(where(_v2)?|boolean_mask|unique\w*)"
)


def shape_depends_on_data(module: Module, call: ast.Call) -> bool:
    name = module.api_name(call.func) or ""
    if not MAY_DEPEND_ON_DATA.fullmatch(name):
        return False
    chooses = len(call.args) > 1 or any(given.arg in ("x", "y") for given in call.keywords)
    return "where" not in name or not (chooses or unpacks_arguments(call))
