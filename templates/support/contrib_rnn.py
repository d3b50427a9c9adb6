"""Cells and stacks of tf.contrib.rnn, with its variable names.

A cell's class name gives its variable scope, so renaming a class breaks checkpoints.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

LSTMStateTuple = tf.nn.rnn_cell.LSTMStateTuple


def _linear(inputs: tf.Tensor, units: int, use_bias: bool, bias_initializer: Any) -> tf.Tensor:
    kernel = tf.get_variable("kernel", [int(inputs.shape[-1]), units], inputs.dtype)
    product = tf.matmul(inputs, kernel)
    if not use_bias:
        return product
    return product + tf.get_variable("bias", [units], inputs.dtype, bias_initializer)


class LayerNormBasicLSTMCell(tf.nn.rnn_cell.RNNCell):
    """An LSTM with layer normalization, and dropout on the candidate state."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        input_size: Any = None,
        activation: Any = tf.tanh,
        layer_norm: bool = True,
        norm_gain: float = 1.0,
        norm_shift: float = 0.0,
        dropout_keep_prob: Any = 1.0,
        dropout_prob_seed: int | None = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(_reuse=reuse)
        self._num_units = num_units
        self._forget_bias = forget_bias
        self._activation = activation
        self._layer_norm = layer_norm
        self._norm_gain = norm_gain
        self._norm_shift = norm_shift
        self._keep_prob = dropout_keep_prob
        self._seed = dropout_prob_seed

    @property
    def state_size(self) -> Any:
        return LSTMStateTuple(self._num_units, self._num_units)

    @property
    def output_size(self) -> int:
        return self._num_units

    def _normalized(self, values: tf.Tensor, scope: str) -> tf.Tensor:
        if not self._layer_norm:
            return values
        with tf.variable_scope(scope):
            gain, shift = (
                tf.get_variable(name, [self._num_units], values.dtype, tf.constant_initializer(at))
                for name, at in (("gamma", self._norm_gain), ("beta", self._norm_shift))
            )
        mean, variance = tf.nn.moments(values, [1], keep_dims=True)
        epsilon = 1e-3 if values.dtype == tf.float16 else 1e-12
        return tf.nn.batch_normalization(values, mean, variance, shift, gain, epsilon)

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        memory, output = state
        joined = tf.concat([inputs, output], 1)
        # As on TensorFlow 1.15, the bias takes the scope's initializer, not zeros.
        gates = _linear(joined, 4 * self._num_units, not self._layer_norm, bias_initializer=None)
        names = ("input", "transform", "forget", "output")
        write, candidate, forget, read = map(self._normalized, tf.split(gates, 4, axis=1), names)
        candidate = self._activation(candidate)
        if not isinstance(self._keep_prob, float) or self._keep_prob < 1:
            candidate = tf.nn.dropout(candidate, rate=1 - self._keep_prob, seed=self._seed)
        memory = memory * tf.sigmoid(forget + self._forget_bias) + tf.sigmoid(write) * candidate
        memory = self._normalized(memory, "state")
        output = self._activation(memory) * tf.sigmoid(read)
        return output, LSTMStateTuple(memory, output)


class LSTMBlockCell(tf.nn.rnn_cell.LSTMCell):
    """An ordinary LSTMCell with the arguments and variable names of contrib's fused cell."""

    def __init__(
        self,
        num_units: int,
        forget_bias: float = 1.0,
        cell_clip: float | None = None,
        use_peephole: bool = False,
        dtype: Any = None,
        reuse: Any = None,
        name: str = "lstm_cell",
    ) -> None:
        clip = cell_clip if cell_clip is not None and cell_clip > 0 else None
        super().__init__(
            num_units,
            use_peephole,
            clip,
            forget_bias=forget_bias,
            reuse=reuse,
            name=name,
            dtype=dtype,
        )


class ConvLSTMCell(tf.nn.rnn_cell.RNNCell):
    """An LSTM whose gates are convolutions (Shi and others, 2015)."""

    def __init__(
        self,
        conv_ndims: int,
        input_shape: Sequence[Any],
        output_channels: int,
        kernel_shape: Sequence[int],
        use_bias: bool = True,
        skip_connection: bool = False,
        forget_bias: float = 1.0,
        initializers: Any = None,
        name: str = "conv_lstm_cell",
    ) -> None:
        super().__init__(name=name)
        if conv_ndims != len(input_shape) - 1:
            raise ValueError(f"Invalid input_shape {input_shape} for conv_ndims={conv_ndims}.")
        self._grid = tf.TensorShape(input_shape[:-1])
        self._channels = output_channels
        self._skipped_channels = int(input_shape[-1]) if skip_connection else 0
        self._kernel_shape = tuple(kernel_shape)
        self._use_bias = use_bias
        self._forget_bias = forget_bias

    @property
    def state_size(self) -> Any:
        shape = self._grid.concatenate([self._channels])
        return LSTMStateTuple(shape, shape)

    @property
    def output_size(self) -> tf.TensorShape:
        return self._grid.concatenate([self._channels + self._skipped_channels])

    def call(self, inputs: tf.Tensor, state: Any, scope: Any = None) -> tuple[tf.Tensor, Any]:
        memory, output = state
        joined = tf.concat([inputs, output], -1)
        shape = [*self._kernel_shape, int(joined.shape[-1]), 4 * self._channels]
        gates = tf.nn.convolution(joined, tf.get_variable("kernel", shape, joined.dtype), "SAME")
        if self._use_bias:
            gates += tf.get_variable("biases", shape[-1:], joined.dtype, tf.zeros_initializer())
        write, candidate, forget, read = tf.split(gates, 4, axis=-1)
        memory *= tf.sigmoid(forget + self._forget_bias)
        memory += tf.sigmoid(write) * tf.tanh(candidate)
        output = tf.tanh(memory) * tf.sigmoid(read)
        if self._skipped_channels:
            output = tf.concat([output, inputs], -1)
        return output, LSTMStateTuple(memory, output)


class _Projection(tf.nn.rnn_cell.RNNCell):
    def __init__(self, cell: Any, units: int, activation: Any, reuse: Any) -> None:
        super().__init__(_reuse=reuse)
        self._cell = cell
        self._units = units
        self._activation = activation

    @property
    def state_size(self) -> Any:
        return self._cell.state_size

    def zero_state(self, batch_size: Any, dtype: Any) -> Any:
        return self._cell.zero_state(batch_size, dtype)

    def _projected(self, values: tf.Tensor) -> tf.Tensor:
        projected = _linear(values, self._units, True, tf.zeros_initializer())
        return self._activation(projected) if self._activation else projected


class OutputProjectionWrapper(_Projection):
    def __init__(self, cell: Any, output_size: int, activation: Any = None, reuse: Any = None):
        super().__init__(cell, output_size, activation, reuse)

    @property
    def output_size(self) -> int:
        return self._units

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        output, state = self._cell(inputs, state)
        return self._projected(output), state


class InputProjectionWrapper(_Projection):
    def __init__(
        self,
        cell: Any,
        num_proj: int,
        activation: Any = None,
        input_size: Any = None,
        reuse: Any = None,
    ) -> None:
        super().__init__(cell, num_proj, activation, reuse)

    @property
    def output_size(self) -> Any:
        return self._cell.output_size

    def call(self, inputs: tf.Tensor, state: Any) -> tuple[tf.Tensor, Any]:
        return self._cell(self._projected(inputs), state)


def stack_bidirectional_dynamic_rnn(
    cells_fw: Sequence[Any],
    cells_bw: Sequence[Any],
    inputs: tf.Tensor,
    initial_states_fw: Sequence[Any] | None = None,
    initial_states_bw: Sequence[Any] | None = None,
    dtype: Any = None,
    sequence_length: Any = None,
    parallel_iterations: int | None = None,
    time_major: bool = False,
    scope: Any = None,
    swap_memory: bool = False,
) -> tuple[tf.Tensor, tuple[Any, ...], tuple[Any, ...]]:
    """Each layer reads the joined forward and backward outputs of the one below."""
    if not cells_fw or len(cells_fw) != len(cells_bw):
        raise ValueError("Give as many backward cells as forward cells, and at least one.")
    states = []
    with tf.variable_scope(scope or "stack_bidirectional_rnn"):
        for layer, cells in enumerate(zip(cells_fw, cells_bw)):
            with tf.variable_scope(f"cell_{layer}"):
                outputs, state = tf.nn.bidirectional_dynamic_rnn(
                    *cells,
                    inputs,
                    sequence_length,
                    initial_states_fw[layer] if initial_states_fw else None,
                    initial_states_bw[layer] if initial_states_bw else None,
                    dtype,
                    parallel_iterations,
                    swap_memory,
                    time_major,
                )
                inputs = tf.concat(outputs, 2)
            states.append(state)
    forward, backward = zip(*states)
    return inputs, forward, backward
