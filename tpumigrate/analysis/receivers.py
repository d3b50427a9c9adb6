"""What kind of object a method is called on, where the file itself shows that."""

import ast
from collections.abc import Callable

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.project import Project, reachable
from tpumigrate.analysis.syntax import called_name
from tpumigrate.analysis.tree import argument

_MAKE_ARRAYS = """
    arange array asarray ascontiguousarray clip concatenate empty expand_dims eye frombuffer
    fromfile fromstring full hstack linspace loadtxt ones ones_like pad reshape squeeze stack tile
    transpose vstack zeros zeros_like float16 float32 float64 int8 int16 int32 int64 uint8 uint16
    random.normal random.rand random.randn random.uniform
"""
_ARRAY_FUNCTIONS = {f"numpy.{name}" for name in _MAKE_ARRAYS.split()}
_KEEP_ARRAYS = {"astype", "clip", "copy", "flatten", "ravel", "reshape", "squeeze", "transpose"}
_DICTIONARIES = {f"collections.{name}" for name in ("Counter", "OrderedDict", "defaultdict")}


def values_of(module: Module, node: ast.expr) -> list[ast.expr | None]:
    """What is assigned to a variable, or to an attribute of `self`. None for an unknown value."""
    if isinstance(node, ast.Name):
        return [binding.value for binding in module.bindings(node)]
    if not (isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"):
        return []
    owner = next((up for up in module.ancestors(node) if isinstance(up, ast.ClassDef)), node)
    stores = (
        module.parents[other]
        for other in module.nodes(ast.Attribute)
        if other.attr == node.attr and isinstance(other.ctx, ast.Store)
        if module.contains(owner, other)
    )
    return [store.value if isinstance(store, ast.Assign) else None for store in stores]


def is_always(module: Module, node: ast.expr, test: Callable[[ast.expr], bool]) -> bool:
    """Whether the expression passes the test, or else every value that is assigned to it does."""

    def passes(value: ast.expr | None, seen: frozenset[ast.expr]) -> bool:
        if value is None or value in seen:
            return False
        values = values_of(module, value)
        return test(value) or (bool(values) and all(passes(v, seen | {value}) for v in values))

    return passes(node, frozenset())


def attributes_read_from(module: Module, node: ast.expr) -> set[str]:
    """Every `name` of a `variable.name` where the variable holds the same object as here."""
    bindings = module.bindings(node) if isinstance(node, ast.Name) else []
    uses = module.uses(bindings[0]) if len(bindings) == 1 else []
    parents = (module.parents[use] for use in uses if module.bindings(use) == bindings)
    return {parent.attr for parent in parents if isinstance(parent, ast.Attribute)}


def is_array(module: Module, node: ast.expr) -> bool:
    """Whether this is a NumPy array or scalar."""
    visited = set()

    def makes_array(value: ast.expr) -> bool:
        if value in visited:  # as in a loop with `x = x.reshape(...)`
            return False
        visited.add(value)
        match value:
            case ast.Call(func=function) if module.name_of(function) in _ARRAY_FUNCTIONS:
                return True
            case ast.Call(func=ast.Attribute(attr="numpy"), args=[]):
                return True
            case ast.Call(func=ast.Attribute(value=inner, attr=method)) if method in _KEEP_ARRAYS:
                return is_always(module, inner, makes_array)
            case ast.Subscript(value=inner) | ast.Attribute(value=inner, attr="T"):
                return is_always(module, inner, makes_array)
            case ast.BinOp(left=inner, right=ast.Constant()):
                return is_always(module, inner, makes_array)
        return False

    return is_always(module, node, makes_array)


def is_dictionary(module: Module, node: ast.expr) -> bool:
    def makes_dictionary(value: ast.expr) -> bool:
        match value:
            case ast.Dict() | ast.DictComp() | ast.Attribute(attr="__dict__"):
                return True
            case ast.Call(func=ast.Name() as function) if not module.bindings(function):
                return called_name(value) in ("dict", "vars", "locals", "globals")
            case ast.Call(func=function):
                return module.name_of(function) in (*_DICTIONARIES, "json.load", "json.loads")
            case ast.Name():
                nodes = [binding.node for binding in module.bindings(value)]
                return bool(nodes) and all(
                    getattr(module.parents[n], "kwarg", None) is n for n in nodes
                )
        return False

    return is_always(module, node, makes_dictionary)


def is_text(module: Module, node: ast.expr) -> bool:
    """Whether this is a `str`, or is named like one."""

    def makes_text(value: ast.expr) -> bool:
        match value:
            case ast.Constant(value=str()) | ast.JoinedStr():
                return True
            case ast.Call(func=ast.Name(id="str") | ast.Attribute(attr="decode" | "read_text")):
                return True
            case ast.Call(func=ast.Attribute(attr="read" | "readline", value=file)):
                return is_always(module, file, opens_text)
            case ast.Name(id=name) | ast.Attribute(attr=name):
                return name.endswith(("text", "sentence"))
        return False

    def opens_text(value: ast.expr) -> bool:
        if isinstance(value, ast.Name):
            holders = [module.parents[binding.node] for binding in module.bindings(value)]
            opened = (each.context_expr for each in holders if isinstance(each, ast.withitem))
            return any(isinstance(call, ast.Call) and opens_text(call) for call in opened)
        if not (isinstance(value, ast.Call) and getattr(value.func, "id", "") == "open"):
            return False
        mode = argument(value, 1, "mode")
        return mode is None or (isinstance(mode, ast.Constant) and "b" not in str(mode.value))

    return is_always(module, node, makes_text)


def defines(project: Project, module: Module, method: str) -> bool:
    """Whether the call may mean a function of this file, or a method in one that it imports."""
    if any(function.name == method for function in module.nodes(ast.FunctionDef)):
        return True
    imported = reachable(project.imports, [module.path])
    return any(method in project.facts[path].methods for path in imported)
