"""Replace nodes with Keras's own layers, which then own the variables that they use."""

from typing import Any

from tpumigrate.keras_model.graph.nodes import Graph, Node, Variable, common_prefix
from tpumigrate.keras_model.translation import initializers, recurrent_layers
from tpumigrate.keras_model.translation.code import POLICY, Construction
from tpumigrate.keras_model.translation.layer_patterns import PATTERNS, StockLayer, weight_in

_ACTIVATIONS = {op: op.lower() for op in ("Relu", "Relu6", "Tanh", "Sigmoid", "Elu", "Selu")}
_DEFAULT_INITIALIZERS = {
    **dict.fromkeys(("kernel", "depthwise", "pointwise"), "glorot_uniform"),
    **dict.fromkeys(("bias", "beta", "moving_mean"), "zeros"),
    **dict.fromkeys(("gamma", "moving_variance"), "ones"),
    "embeddings": None,
}


def recognize(graph: Graph) -> None:
    """Such a node's op becomes `Layer`. Other readers of its variables get a `LayerWeight`."""
    users, masks = graph.users(), dict[Node, Node]()
    owners: dict[Variable, Node] = {}
    read_already: set[Variable] = set()
    absorbed: dict[Node, Node] = {}
    for node in list(graph.nodes):
        if node in absorbed or node.op == "Weight" or (node.op == "Cast" and weight_in(node)):
            continue
        layer = PATTERNS[node.op](node) if node.op in PATTERNS else None
        if node.op in recurrent_layers.OPS:
            layer = recurrent_layers.recurrent_layer(node, [*filter(None, users[node])], masks)
        following = _absorb_following(node, layer, users) if layer else []
        if layer and _can_own(layer, node, owners, read_already):
            forget_bias = node.attrs.get("forget_bias")
            construction = _construction(layer, node)
            was = {"fused": node.attrs.get("fused"), "forget_bias": forget_bias}
            node.become("Layer", layer.inputs, layer=construction, keywords=layer.keywords, **was)
            node.weights = layer.weights
            node.names = {} if following else node.names
            absorbed.update(dict.fromkeys(following, node))
            owners = {**dict.fromkeys(layer.weights.values(), node), **owners}
        elif node.weights:
            node.refuse("shares its variables with something that is not the same layer")
        read_already.update(v for s in node.inputs for v in _variables_in(s) if v not in owners)
    graph.replace(absorbed)
    _read_weights_from_layers(graph, owners)
    _place_weights(graph)


def _variables_in(node: Node) -> list[Variable]:
    node = node.inputs[0] if node.op == "Cast" else node
    return [*node.weights.values()] if node.op == "Weight" else []


def _can_own(
    layer: StockLayer, node: Node, owners: dict[Variable, Node], read_already: set[Variable]
) -> bool:
    """A layer makes its weights in its first call, so nothing may read them before that."""
    variables = layer.weights.values()
    earlier = [owners[variable] for variable in variables if variable in owners]
    if earlier:
        same = earlier[0].attrs["layer"].identity == _construction(layer, node).identity
        return same and earlier[0].weights == layer.weights
    return not read_already.intersection(variables)


def _absorb_following(node: Node, layer: StockLayer, users: dict[Node, Any]) -> list[Node]:
    """The addition of a bias and the activation, which become arguments of the layer."""
    if layer.bias_shape is None:
        return []
    absorbed, last = [], node
    is_first = layer.arguments.get("data_format") == "channels_first"
    adds = users[last][0] if len(users[last]) == 1 else None
    if adds and adds.op in ("BiasAdd", "AddV2") and adds.path == node.path:
        bias = weight_in(adds.inputs[1] if adds.inputs[0] is node else adds.inputs[0])
        on_channels = (adds.attrs.get("data_format") == "NCHW") == is_first
        if bias and bias.shape == layer.bias_shape and on_channels:
            layer.weights = {**layer.weights, "bias": bias}
            absorbed.append(last := adds)
    activation = users[last][0] if len(users[last]) == 1 else None
    if activation and activation.op in _ACTIVATIONS:
        if (activation.path, activation.line) == (node.path, node.line):
            absorbed.append(activation)
    name = _ACTIVATIONS.get(absorbed[-1].op) if absorbed else None
    layer.arguments |= {"activation": name, "use_bias": "bias" in layer.weights}
    layer.defaults = {**layer.defaults, "activation": None, "use_bias": True}
    return absorbed


def _construction(layer: StockLayer, node: Node) -> Construction:
    arguments, defaults = dict(layer.arguments), dict(layer.defaults)
    for role, variable in layer.weights.items() if layer.name not in recurrent_layers.OPS else ():
        role = "depthwise" if (layer.name, role) == ("DepthwiseConv2D", "kernel") else role
        role = role.removesuffix("_kernel")
        default = _DEFAULT_INITIALIZERS[role]
        chosen = (
            initializers.plain(variable) if layer.name == "EinsumDense" else variable.initializer
        )
        arguments[f"{role}_initializer"] = chosen or default or initializers.UNKNOWN
        defaults[f"{role}_initializer"] = default
        if regularizer := initializers.regularizer(variable):
            arguments[f"{role}_regularizer"], defaults[f"{role}_regularizer"] = regularizer, None
    learned = [v for role, v in layer.weights.items() if not role.startswith("moving")]
    if learned and not any(variable.trainable for variable in learned):
        arguments["trainable"], defaults["trainable"] = False, True
    if "bfloat16" in (node.dtype, layer.inputs[0].dtype):
        arguments["dtype"], defaults["dtype"] = POLICY, None
    return Construction(f"layers.{layer.name}", arguments, defaults)


def _read_weights_from_layers(graph: Graph, owners: dict[Variable, Node]) -> None:
    """As where the output layer is tied to the embeddings."""
    reads: dict[Variable, Node] = {}
    tied = [n for n in graph.nodes if n.op == "Weight" and n.weights[""] in owners]
    for node in tied:
        variable = node.weights[""]
        owner = owners[variable]
        if owner.attrs["layer"].callee.removeprefix("layers.") in recurrent_layers.OPS:
            node.refuse("of a recurrent cell is also read outside the cell")
        if variable not in reads:
            role = next(role for role, each in owner.weights.items() if each is variable)
            reads[variable] = owner.beside("LayerWeight", [owner], role=role)
            reads[variable].shape, reads[variable].dtype = node.shape, node.dtype
            graph.nodes.insert(graph.nodes.index(owner) + 1, reads[variable])
    # Its cast was made along with the variable, which is before the layer. It is listed anew.
    graph.nodes = [n for n in graph.nodes if not (n.op == "Cast" and n.inputs[0] in tied)]
    graph.replace({node: reads[node.weights[""]] for node in tied})


def _place_weights(graph: Graph) -> None:
    """A weight belongs where it is used, though the user's `__init__` or a helper made it."""
    users, moved = graph.users(), set()
    for node in graph.nodes:
        readers = [*filter(None, users[node])]
        if node.op == "Weight" and readers:
            if not any(reader.path[: len(node.path)] == node.path for reader in readers):
                node.path = common_prefix(reader.path for reader in readers)
                is_direct = readers[0].path == node.path
                node.line = (
                    readers[0].line if is_direct else readers[0].path[len(node.path)].called_at
                )
                moved.add(node)
    ordered = [node for node in graph.nodes if node not in moved]
    for weight in (node for node in graph.nodes if node in moved):
        depth = len(weight.path)
        ordered.insert(
            next(i for i, n in enumerate(ordered) if n.path[:depth] == weight.path), weight
        )
    graph.nodes = ordered
