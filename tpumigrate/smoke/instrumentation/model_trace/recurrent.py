"""Read `dynamic_rnn` as one step for each standard cell in it."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf

from .call_tree import LibraryCall
from .steps import Step, Steps, plain

_LAYERS = {
    "BasicRNNCell": "SimpleRNN",
    "GRUCell": "GRU",
    "BasicLSTMCell": "LSTM",
    "LSTMCell": "LSTM",
}
_WEIGHTS = ("kernel", "bias", "gate_kernel", "gate_bias", "candidate_kernel", "candidate_bias")
_NOT_IN_KERAS = ("_use_peepholes", "_cell_clip", "_num_proj", "_variational_recurrent")


class _NoStockLayer(Exception):
    pass


def read_dynamic_rnn(call: LibraryCall, steps: Steps) -> None:
    given, (outputs, state) = call.arguments, call.result
    try:
        if tf.nest.is_nested(given["inputs"]):
            raise _NoStockLayer("several inputs")
        x = steps.of(given["inputs"])
        if given["time_major"]:
            x = _like(steps.add("Transpose", [x, [1, 0, 2]]), x)
        x = _Cells(steps, given["sequence_length"]).run(
            given["cell"], x, given["initial_state"], state
        )
        if given["time_major"]:
            x = steps.add("Transpose", [x, [1, 0, 2]])
        steps.stands_for(outputs, x)
    except _NoStockLayer as reason:
        unknown = steps.add(f"dynamic_rnn with {reason}", [])
        steps.stands_for(tf.nest.flatten(call.result), unknown)


def _like(step: Step, other: Step) -> Step:
    """A sequence that was never a tensor: it exists only step by step, inside the loop."""
    step.shape, step.dtype = [None] * 3, other.dtype
    return step


class _Cells:
    def __init__(self, steps: Steps, lengths: Any) -> None:
        self._steps = steps
        self._lengths = [] if lengths is None else [lengths]

    def run(self, cell: Any, x: Step, initial: Any, final: Any) -> Step:
        """The sequence that `cell` makes of `x`. `final` holds the tensors of its last state."""
        kind = type(cell).__name__
        for option in _NOT_IN_KERAS:
            if vars(cell).get(option):
                raise _NoStockLayer(option.strip("_"))
        if not type(cell).__module__.startswith(("tensorflow", "tf_keras")):
            raise _NoStockLayer(f"the cell {kind}")
        if not vars(cell).get("_state_is_tuple", True):
            raise _NoStockLayer("state_is_tuple=False")
        if kind == "MultiRNNCell":
            for index, inner in enumerate(cell._cells):
                x = self.run(inner, x, initial and initial[index], final[index])
            return x
        if kind == "DropoutWrapper":
            if plain(cell._state_keep_prob) != 1:
                raise _NoStockLayer("state_keep_prob")
            x = self.run(cell.cell, self._dropout(x, cell._input_keep_prob), initial, final)
            return self._dropout(x, cell._output_keep_prob)
        if kind == "ResidualWrapper" and cell._residual_fn is None and not self._lengths:
            return _like(self._steps.add("AddV2", [x, self.run(cell.cell, x, initial, final)]), x)
        if kind not in _LAYERS:
            raise _NoStockLayer(f"the cell {kind}")
        return self._layer(cell, x, initial, tf.nest.flatten(final))

    def _dropout(self, x: Step, keep_prob: Any) -> Step:
        keep = plain(keep_prob)
        if keep is None:
            raise _NoStockLayer("a keep_prob that is computed")
        step = self._steps.add("Dropout", [x], rate=1 - keep, shared_axes=[], training=True)
        return _like(step, x)

    def _layer(self, cell: Any, x: Step, initial: Any, final: list[Any]) -> Step:
        activation = getattr(cell._activation, "__name__", "")
        if activation not in ("tanh", "relu", "sigmoid"):
            raise _NoStockLayer(f"the activation {activation}")
        # TensorFlow 1 puts an LSTM's carry first, and Keras puts it last.
        states = [] if initial is None else tf.nest.flatten(initial)[::-1]
        layer = self._steps.add(
            _LAYERS[type(cell).__name__],
            [x, *states, *self._lengths],
            {role: vars(cell).get(f"_{role}") for role in _WEIGHTS},
            units=cell._num_units,
            activation=activation,
            forget_bias=vars(cell).get("_forget_bias"),
            initial_states=len(states),
        )
        count = 1 + len(final)
        sequence = _like(self._steps.item(layer, 0, count), x)
        for index, tensor in enumerate(final[::-1], 1):
            self._steps.stands_for(tensor, self._steps.item(layer, index, count))
        return sequence
