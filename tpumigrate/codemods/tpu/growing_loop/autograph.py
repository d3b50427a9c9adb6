"""The fix for `for` and `while` statements."""

from __future__ import annotations

import ast

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.placement.queries import device_calls
from tpumigrate.analysis.syntax import called_name, integer, names_in, unused_name
from tpumigrate.analysis.tree import argument, is_none
from tpumigrate.codemods.tpu.growing_loop import RULE, pieces
from tpumigrate.codemods.tpu.growing_loop.growth import (
    CONCATS,
    READ_IN_LOOP,
    UNEVEN_PIECES,
    UNKNOWN_COUNT,
    Growth,
    growth_of,
    report,
)
from tpumigrate.codemods.tpu.growing_loop.loop_statements import (
    Loop,
    count_of,
    graph_loop_around,
    invariants_of,
    options_of,
    stores,
)
from tpumigrate.editing import cst
from tpumigrate.editing.editor import Editor
from tpumigrate.editing.wrapping import spell_in_both_versions

_MOST_UNSTACKED = 64


@RULE.on(ast.Module)
def collect_pieces(file: Editor, _root: ast.Module) -> None:
    by_loop: dict[Loop, list[Growth]] = {}
    for call in device_calls(file, CONCATS.__contains__):
        if (loop := graph_loop_around(file, call)) and (
            growth := _carried_growth(file, call, loop)
        ):
            by_loop.setdefault(loop, []).append(growth)
    for loop, growths in by_loop.items():
        _fix_loop(file, loop, growths)


def _fix_loop(file: Editor, loop: Loop, growths: list[Growth]) -> None:
    changing = {stored.id for stored in stores(loop)}
    plans = []
    for growth in growths:
        windows = pieces.windows_in(file.module, growth.pieces, loop, changing)
        obstacle = _obstacle(file, loop, growth) or (UNEVEN_PIECES if windows is None else None)
        plans.append((growth, windows, obstacle, pieces.risk_of(windows)))
    # The sure fixes come last, so that the edit of the invariants is recorded under a fix.
    plans.sort(key=lambda plan: (not plan[2], not plan[3]))
    fixed = set()
    for growth, windows, obstacle, risk in plans:
        if report(file, growth, obstacle, risk):
            pieces.make_static(file, windows)
            (_inline if _can_inline(file, loop, growth) else _with_helper)(file, loop, growth)
            fixed.add(growth.name.id)
    _drop_invariants(file, loop, fixed)


def _carried_growth(file: Editor, call: ast.Call, loop: Loop) -> Growth | None:
    """The name that comes back longer in the next iteration."""
    module = file.module
    declared = {name.id for name in names_in(invariants_of(loop) or ast.Pass())}
    for stored in stores(loop):
        growth = growth_of(module, call, stored.id)
        values = [module.binding_of(other).value for other in stores(loop, stored.id)]
        if growth is None or any(isinstance(value, ast.Subscript) for value in values):
            continue  # a window that slides is cut back again
        if _is_carried(module, growth.name, loop) and (values == [call] or stored.id in declared):
            return growth
    return None


def _is_carried(module: Module, name: ast.Name, loop: Loop) -> bool:
    """False if each iteration gives the name a new value before it is read here."""
    binders = (binding.node for binding in module.bindings(name))
    return any(
        not module.contains(loop, node) or isinstance(module.parents[node], ast.AugAssign)
        for node in binders
    )


def _obstacle(file: Editor, loop: Loop, growth: Growth) -> str | None:
    """Why the loop cannot be fixed, if it cannot."""
    module, name = file.module, growth.name.id
    statement = module.parents[growth.call]
    outer = graph_loop_around(file, loop)
    bindings = module.bindings(growth.name)
    if count_of(file, loop) is None or statement not in loop.body:
        return UNKNOWN_COUNT
    if outer and _is_carried(module, growth.name, outer):
        return "it grows through two graph loops"
    entries = getattr(invariants_of(loop), "elts", [])
    allowed = [growth.name, *(entry.elts[0] for entry in entries if getattr(entry, "elts", None))]
    targets = getattr(statement, "targets", [])
    function = module.function_of(loop)
    if (
        [getattr(target, "id", None) for target in targets] != [name]
        or any(n.id == name and n not in (*allowed, *targets) for n in names_in(loop))
        or (invariants_of(loop) and not entries)
        or any(binding.scope is not function for binding in bindings)
        or any(module.function_of(use) is not function for b in bindings for use in module.uses(b))
        or not growth.at_an_end
        or growth.axis is None
    ):
        return READ_IN_LOOP
    return None


def _can_inline(file: Editor, loop: Loop, growth: Growth) -> bool:
    """Whether the loop surely runs, as `tf.range(4)` does, and the first value has a dtype."""
    module = file.module
    match loop:
        case ast.For(target=ast.Name(id=index), iter=ast.Call(args=[stop], keywords=[]) as over):
            first = [b.value for b in module.bindings(growth.name) if b.value is not growth.call]
            makers = [isinstance(v, ast.Call) and module.api_name(v.func) for v in first]
            return (
                module.api_name(over.func) == "tf.range"
                and 0 < (integer(stop) or 0) <= _MOST_UNSTACKED
                and len(stores(loop, index)) == 1
                and all(maker and maker.startswith("tf.") for maker in makers)
                and not growth.prepends
                and len(growth.pieces) == 1
                and _has_new_axis(growth.pieces[0], growth.axis or 0)
            )
    return False


def _has_new_axis(piece: ast.expr, axis: int) -> bool:
    """Whether the piece is like `[x]` or `x[None]`, and so cannot vary in length."""
    if isinstance(piece, ast.Subscript):
        indexes = getattr(piece.slice, "elts", [piece.slice])
        return axis in range(len(indexes)) and is_none(indexes[axis])
    if isinstance(piece, ast.Call) and called_name(piece) == "expand_dims":
        return integer(argument(piece, 1, "axis")) == axis
    return isinstance(piece, ast.List) and axis == 0


def _inline(file: Editor, loop: Loop, growth: Growth) -> None:
    """Write the pieces to a `TensorArray`, and join them after the loop."""
    assert isinstance(loop, ast.For) and isinstance(loop.iter, ast.Call)
    name, size = growth.name.id, file.source(loop.iter.args[0])
    array = unused_name(file.module, f"{name}_pieces")
    make, concat = (
        spell_in_both_versions(file, "TensorArray", loop),
        spell_in_both_versions(file, "concat", loop),
    )
    file.statements.insert_before(loop, f"{array} = {make}({name}.dtype, size={size})")
    file.replace(file.module.parents[growth.call].targets[0], array)  # type: ignore[attr-defined]
    _call_instead(file, growth, f"{array}.write", file.source(loop.target))
    joined = f"*{spell_in_both_versions(file, 'unstack', loop)}({array}.stack())"
    file.statements.insert_after(loop, f"{name} = {concat}([{name}, {joined}], axis={growth.axis})")


def _with_helper(file: Editor, loop: Loop, growth: Growth) -> None:
    """Let a `tpu_support.loops.Growth` collect the pieces."""
    name, helpers = growth.name.id, file.spell("tpu_support.loops", loop)
    helper = unused_name(file.module, f"{name}_growth")
    function, count = count_of(file, loop) or (None, "")
    if function == "trips":
        count = f"{helpers}.trips{count}"
    elif function:
        count = spell_in_both_versions(file, function, loop) + count
    more = (f", axis={growth.axis}" if growth.axis else "") + ", prepend=True" * growth.prepends
    start = f"{helper} = {helpers}.Growth({name}, {count}{more})\n{name} = {helper}.start()"
    file.statements.insert_before(loop, start)
    _call_instead(file, growth, f"{helper}.add", name)
    file.statements.insert_after(loop, f"{name} = {helper}.result({name})")


def _call_instead(file: Editor, growth: Growth, function: str, first: str) -> None:
    """Turn the concat into `function(first, *pieces)`."""
    at = 0 if growth.call.args else [k.arg for k in growth.call.keywords].index("values")

    def change(concat: cst.Call) -> cst.Call:
        items = concat.args[at].value.elements  # type: ignore[attr-defined]
        added = [cst.Arg(item.value) for item in (items[:-1] if growth.prepends else items[1:])]
        return cst.Call(cst.parse_expression(function), [cst.Arg(cst.Name(first)), *added])

    file.claim(growth.call.func)
    file.rewrite(growth.call, change)


def _drop_invariants(file: Editor, loop: Loop, names: set[str]) -> None:
    """Remove the shape invariants of variables that no longer grow."""
    options, invariants = options_of(loop), invariants_of(loop)
    if not (names and options and isinstance(invariants, ast.List | ast.Tuple)):
        return
    stay = [next(names_in(entry), ast.Name("")).id not in names for entry in invariants.elts]
    if not any(stay) and len(options.keywords) == 1:
        file.claim(options)
        file.statements.replace(file.module.statement_of(options), [])
    elif not all(stay):

        def change(old: cst.List | cst.Tuple) -> cst.List:
            kept = [entry for entry, stays in zip(old.elements, stay, strict=True) if stays]
            return cst.List([cst.Element(entry.value) for entry in kept])

        file.rewrite(invariants, change)
