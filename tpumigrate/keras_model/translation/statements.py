"""Make one statement of each node."""

import re
from collections.abc import Iterable

from tpumigrate.keras_model.graph.batch_size import with_batch_sizes
from tpumigrate.keras_model.graph.nodes import RANDOM_OPS, Node, common_prefix
from tpumigrate.keras_model.translation import arithmetic, indexing, initializers, network_ops
from tpumigrate.keras_model.translation.code import Construction, Member, Statement
from tpumigrate.keras_model.translation.operands import Operands

TRANSLATIONS = {**arithmetic.TRANSLATIONS, **indexing.TRANSLATIONS, **network_ops.TRANSLATIONS}
_USERS_NAMES = {
    **dict.fromkeys(("If", "StatelessIf"), "tf.cond"),
    **dict.fromkeys(("While", "StatelessWhile"), "tf.while_loop"),
    **dict.fromkeys(("PyFunc", "PyFuncStateless", "EagerPyFunc"), "tf.py_func"),
    **dict.fromkeys(("PartitionedCall", "StatefulPartitionedCall"), "a compiled function"),
    "Placeholder": "tf.gradients, or a value that a hook feeds",
}
# The scopes that TensorFlow gives a layer that was not named.
_DEFAULT_SCOPE = re.compile(
    r"dense|(separable_?|depthwise_)?conv(\dd)?(_transpose)?|fully_connected|.*norm(alization)?"
    r"|embedding|.*_cell|variable|",
    re.IGNORECASE,
)


def translate(nodes: list[Node], outputs: Iterable[Node]) -> list[Statement]:
    """Leaves out the nodes that are written into others, as the items of a shape are."""
    nodes = with_batch_sizes(nodes)
    items: dict[Node, list[Node]] = {}
    for node in nodes:
        if node.op == "Item":
            unread = [node.beside("Item", []) for _ in range(node.attrs["count"])]
            items.setdefault(node.inputs[0], unread)[node.attrs["index"]] = node
    _refuse_first_unknown(nodes)
    members = {node: member for node in nodes if (member := _member(node))}
    needed, statements = set(outputs), []
    for node in reversed(nodes):
        results = items.get(node, [node])
        if node.op != "Item" and needed.intersection(results):
            operands = Operands(node)
            code = operands.keep_only_those_in(_code(operands))
            member = members.get(node.inputs[0] if node.op == "LayerWeight" else node)
            inputs, literals = operands.inputs, operands.literals
            statements.append(
                Statement(code, inputs, literals, results, node.path, node.line, member)
            )
            needed.update(inputs, node.inputs if node.op == "LayerWeight" else ())
    return statements[::-1]


def _refuse_first_unknown(nodes: list[Node]) -> None:
    own = ("Item", "Layer", "LayerWeight", "Weight")
    unknown = [node for node in nodes if node.op not in TRANSLATIONS and node.op not in own]
    # A loop's or a branch's plumbing comes first, and says less than the loop itself.
    for node in unknown:
        if node.op in _USERS_NAMES:
            node.refuse(f"({_USERS_NAMES[node.op]}) has no translation to Keras")
    if unknown:
        others = ", ".join(sorted({node.op for node in unknown} - {unknown[0].op}))
        unknown[0].refuse("has no translation to Keras" + f", like {others}" * bool(others))


def _code(o: Operands) -> str:
    node = o.node
    if node.op == "Weight":
        return "@"
    if node.op == "LayerWeight":
        return f"@.{node.attrs['role']}"
    if node.op == "Layer":
        x, *others = map(o.tensor, node.inputs)
        keywords = re.sub(r"\$(\d+)", lambda match: others[int(match[1]) - 1], o.attrs["keywords"])
        return f"@({x}, {keywords})" if keywords else f"@({x})"
    return TRANSLATIONS[node.op](o)


def _member(node: Node) -> Member | None:
    if node.op in RANDOM_OPS:
        return Member("seed_generator", Construction("keras.random.SeedGenerator"))
    if node.op == "Weight":
        variable = node.weights[""]
        arguments = {
            "shape": variable.shape,
            "initializer": variable.initializer or initializers.UNKNOWN,
            "regularizer": initializers.regularizer(variable),
            "dtype": variable.dtype,
            "trainable": variable.trainable,
        }
        defaults = {"regularizer": None, "dtype": "float32", "trainable": True}
        construction = Construction("self.add_weight", arguments, defaults)
        name, is_named = _name(node, variable.name.split("/"), "weight")
        return Member(name, construction, is_named, node.weights)
    if node.op != "Layer":
        return None
    construction = node.attrs["layer"]
    scope = common_prefix((*v.name.split("/"),) for v in node.weights.values())
    scope = scope[:-1] if len(node.weights) == 1 and "embeddings" not in node.weights else scope
    kind = construction.callee.removeprefix("layers.").replace("Normalization", "Norm")
    name, is_named = _name(node, scope, kind)
    return Member(name, construction, is_named, node.weights)


def _name(node: Node, scope: Iterable[str], kind: str) -> tuple[str, bool]:
    """What the user called a layer or a weight, and whether they called it anything."""
    for variable in node.weights.values():
        if variable.attribute and node.op == "Layer":
            return variable.attribute, True
    *_, last = "", *scope
    is_own_scope = not any(block.scope.rpartition("/")[2] == last for block in node.path)
    if is_own_scope and not _DEFAULT_SCOPE.fullmatch(re.sub(r"_\d+$", "", last)):
        return last, True
    given = next((names[0] for names in node.names.values() if node.op == "Weight"), None)
    return given or kind, bool(given)
