"""Turns what input_fn returns into a batch for each replica."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from .config import InputPipelineConfig
from .replay import Replayer
from .session import LiveSession

tf1 = tf.compat.v1


@dataclasses.dataclass(frozen=True)
class Layout:
    """How a global batch is spread over the hosts and their replicas."""

    replicas: int = 1
    hosts: int = 1
    pipeline: int = InputPipelineConfig.PER_HOST_V2
    batch_size: int | None = None  # None if input_fn chooses it
    batch_axis: Any = None  # for the features and for the labels
    pad: bool = False  # fill up the last step, so that every row is predicted

    def __post_init__(self) -> None:
        if self.pipeline == InputPipelineConfig.BROADCAST:
            if self.hosts > 1:
                raise NotImplementedError("BROADCAST input is supported on one host only.")
        elif self.batch_size and self.batch_size % self.replicas:
            raise ValueError(
                f"The batch size {self.batch_size} is not divisible by {self.replicas} replicas."
            )

    @property
    def replicas_per_host(self) -> int:
        return self.replicas // self.hosts

    @property
    def calls(self) -> int:
        """How many times input_fn is called."""
        return self.replicas if self.pipeline == InputPipelineConfig.PER_SHARD_V1 else self.hosts

    @property
    def model_batch_size(self) -> int | None:
        if self.batch_size is None or self.pipeline == InputPipelineConfig.BROADCAST:
            return self.batch_size
        return self.batch_size // self.replicas

    @property
    def input_batch_size(self) -> int | None:
        if self.batch_size and self.pipeline == InputPipelineConfig.PER_HOST_V1:
            return self.batch_size // self.hosts
        return self.model_batch_size


class Input:
    """Calls input_fn in the current graph, where TensorFlow 1 input code means what it did."""

    def __init__(self, call_input_fn: Callable[[int], Any], layout: Layout) -> None:
        self._layout = layout
        self._sources = [call_input_fn(call) for call in range(layout.calls)]
        self._variants = [
            tf.data.experimental.to_variant(source) if _is_dataset(source) else None
            for source in self._sources
        ]
        self._initializers = tf1.get_collection(tf1.GraphKeys.TABLE_INITIALIZERS)
        first = self._sources[0]
        example = first if _is_dataset(first) else tf.data.Dataset.from_tensors(first)
        element = tf.nest.map_structure(
            lambda spec: tf1.placeholder(spec.dtype, spec.shape, name="batch"),
            self._for_replicas(example, host=0).element_spec,
            expand_composites=True,
        )
        self.placeholders = tf.nest.flatten(element, expand_composites=True)
        # With padding, `rows` counts the real rows of a replica's batch.
        self.rows = element[1] if layout.pad else None
        batch = element[0] if layout.pad else element
        is_pair = isinstance(batch, (tuple, list)) and len(batch) == 2
        self.features = batch[0] if is_pair else batch
        self.labels = batch[1] if is_pair else None

    def distribute(
        self, strategy: tf.distribute.Strategy, session: LiveSession, replayer: Replayer
    ) -> tf.distribute.DistributedDataset:
        def live(call: int) -> tf.data.Dataset:
            source = self._sources[call]
            if _is_dataset(source):
                (variant,) = session.compute([self._variants[call]], {})
                return tf.data.experimental.from_variant(variant, source.element_spec)

            def next_batch(_: tf.Tensor) -> Any:
                tensors = tf.nest.flatten(source, expand_composites=True)
                present = [tensor for tensor in tensors if tensor is not None]
                copies = iter(replayer.copy(present, {}, session.first_copies))
                values = [None if tensor is None else next(copies) for tensor in tensors]
                return tf.nest.pack_sequence_as(source, values, expand_composites=True)

            # This map, unlike TensorFlow 2's, ends when its function runs out of input.
            endless = tf1.data.Dataset.from_tensors(0).repeat()
            return endless.map(tf.autograph.experimental.do_not_convert(next_batch))

        def for_host(context: tf.distribute.InputContext) -> tf.data.Dataset:
            host, calls = context.input_pipeline_id, self._layout.calls // self._layout.hosts
            if host:  # every host has tables of its own
                session.run(self._initializers)
            datasets = [live(host * calls + call) for call in range(calls)]
            if calls == 1:
                return self._for_replicas(datasets[0], host)
            in_turn = tf.data.Dataset.range(calls).repeat()
            return tf.data.Dataset.choose_from_datasets(datasets, in_turn)

        # Stop when a replica has no batch; the default is to hand it an empty one.
        strategy.extended.experimental_enable_get_next_as_optional = False
        return strategy.distribute_datasets_from_function(for_host)

    def _for_replicas(self, dataset: tf.data.Dataset, host: int) -> tf.data.Dataset:
        layout, count = self._layout, self._layout.replicas_per_host
        if layout.pad:
            return _padded(dataset, layout, host)
        if count > 1 and layout.pipeline == InputPipelineConfig.BROADCAST:
            return dataset.flat_map(_whole(lambda b: tf.data.Dataset.from_tensors(b).repeat(count)))
        if count > 1 and layout.pipeline == InputPipelineConfig.PER_HOST_V1:
            return dataset.flat_map(_whole(lambda batch: _split(batch, count, layout.batch_axis)))
        return dataset


def _is_dataset(source: Any) -> bool:
    return isinstance(source, tf.data.Dataset)


def _whole(function: Callable[[Any], Any]) -> Callable[..., Any]:
    """tf.data passes a tuple as several arguments; `function` gets it in one piece."""
    return tf.autograph.experimental.do_not_convert(
        lambda *parts: function(parts if len(parts) > 1 else parts[0])
    )


def _split(batch: Any, count: int, axes: Any) -> tf.data.Dataset:
    def split(part: Any, axis: int) -> Any:
        return tf.nest.map_structure(lambda t: tf.stack(tf.split(t, count, axis)), part)

    if axes and isinstance(batch, tuple):
        return tf.data.Dataset.from_tensor_slices(tuple(map(split, batch, axes)))
    return tf.data.Dataset.from_tensor_slices(split(batch, axes[0] if axes else 0))


def _padded(dataset: tf.data.Dataset, layout: Layout, host: int) -> tf.data.Dataset:
    """Pairs of a full batch for one replica and the number of its rows that are real."""
    count, size = layout.replicas, layout.input_batch_size
    ways = layout.replicas_per_host if layout.pipeline == InputPipelineConfig.PER_HOST_V1 else 1

    def fill(tensor: tf.Tensor) -> tf.Tensor:
        if size is None:
            return tensor
        rows = tf.minimum(tf.range(size), tf.shape(tensor)[0] - 1)
        return tf.ensure_shape(
            tf.gather(tensor, rows), tf.TensorShape([size]).concatenate(tensor.shape[1:])
        )

    def pieces(batch: Any) -> tf.data.Dataset:
        rows = tf.shape(tf.nest.flatten(batch)[0])[0]
        real = rows - tf.range(ways) * ((size or 0) // ways)
        full = _split(tf.nest.map_structure(fill, batch), ways, None)
        return tf.data.Dataset.zip((full, tf.data.Dataset.from_tensor_slices(real)))

    def complete_step(batches: Any, real: tf.Tensor) -> tf.data.Dataset:
        # Every host reads all the input, and keeps its own replicas' part of each step.
        mine = host * layout.replicas_per_host + tf.range(layout.replicas_per_host)
        present = tf.minimum(mine, tf.size(real) - 1)
        batches = tf.nest.map_structure(lambda tensor: tf.gather(tensor, present), batches)
        real = tf.where(mine == present, tf.maximum(tf.gather(real, present), 0), 0)
        return tf.data.Dataset.from_tensor_slices((batches, real))

    steps = dataset.flat_map(_whole(pieces)).batch(count)
    return steps.flat_map(_whole(lambda step: complete_step(*step)))
