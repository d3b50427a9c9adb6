"""Keras's recurrent layers for `dynamic_rnn`. `load_checkpoint` lays their weights out anew."""

from typing import Any

from tpumigrate.keras_model.graph.nodes import Node, leaves, number_in
from tpumigrate.keras_model.translation import initializers
from tpumigrate.keras_model.translation.code import Construction, Source
from tpumigrate.keras_model.translation.layer_patterns import StockLayer

OPS = ("SimpleRNN", "GRU", "LSTM")
_DEFAULTS = {
    **dict.fromkeys(("return_sequences", "return_state", "zero_output_for_mask"), False),
    **dict.fromkeys(("kernel_regularizer", "recurrent_regularizer", "bias_regularizer")),
    "activation": "tanh",
    "reset_after": True,
    "unit_forget_bias": True,
    "kernel_initializer": None,
    "recurrent_initializer": None,
    "bias_initializer": "zeros",
}


def recurrent_layer(node: Node, items: list[Node], masks: dict[Node, Node]) -> StockLayer:
    """`items` are the results that are read. `masks` holds the one made for each `lengths`."""
    x, count = node.inputs[0], node.attrs["initial_states"]
    states, lengths = node.inputs[1 : 1 + count], node.inputs[1 + count :]
    states = [] if all(_filled_with(state) == 0 for state in states) else states
    steps = (x.shape or (None, None))[1]
    lengths = [each for each in lengths if steps is None or (_filled_with(each) or 0) < steps]
    used = {item.attrs["index"] for item in items}
    arguments: dict[str, Any] = {name: node.attrs[name] for name in ("units", "activation")}
    arguments |= {"return_sequences": 0 in used, "return_state": used != {0}}
    arguments |= {"zero_output_for_mask": bool(lengths) and 0 in used, **_weight_settings(node)}
    keywords = []
    if states:
        keywords.append(f"initial_state=[{', '.join(f'${1 + n}' for n in range(len(states)))}]")
    for each in lengths:
        keywords.append(f"mask=${1 + len(states)}")
        masks.setdefault(each, node.beside("LengthMask", [each, x]))
    if used == {0}:
        items[0].attrs["count"] = 1
    inputs = [x, *states, *(masks[each] for each in lengths)]
    return StockLayer(
        node.op, arguments, _DEFAULTS, inputs, node.weights, None, ", ".join(keywords)
    )


def _filled_with(node: Node) -> float | None:
    if node.op == "Cast":
        return _filled_with(node.inputs[0])
    if node.is_constant and len(numbers := {*leaves(node.value)}) == 1:
        return numbers.pop()
    return number_in(node.inputs[1]) if node.op == "Fill" else None


def _weight_settings(node: Node) -> dict[str, Any]:
    weights, units = node.weights, node.attrs["units"]
    kernel, bias = (weights.get(role) or weights[f"gate_{role}"] for role in ("kernel", "bias"))
    for role, variable in weights.items():
        if variable.penalties != (bias if "bias" in role else kernel).penalties:
            node.refuse("has different regularizers on its gates and its candidate")
    if node.op == "LSTM" and bias.penalties and node.attrs["forget_bias"]:
        node.refuse("has a regularizer on its bias, to which Keras adds the forget_bias")
    settings = {"bias_initializer": bias.initializer or "zeros"}
    for role in ("kernel", "recurrent"):
        settings[f"{role}_initializer"] = initializers.plain(kernel) or initializers.UNKNOWN
        settings[f"{role}_regularizer"] = initializers.regularizer(kernel)
    settings["bias_regularizer"] = initializers.regularizer(bias)
    if node.op == "LSTM":
        settings["unit_forget_bias"] = node.attrs["forget_bias"] == 1
    if node.op == "GRU":
        settings["reset_after"] = False
        if (bias.initializer, weights["candidate_bias"].initializer) == ("ones", "zeros"):
            value = Source(f"[1.0] * {2 * units} + [0.0] * {units}")
            settings["bias_initializer"] = Construction("initializers.Constant", {"value": value})
    return settings
