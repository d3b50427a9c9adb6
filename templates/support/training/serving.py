"""The inputs and outputs of an exported model."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping
from typing import Any

import tensorflow.compat.v1 as tf


def _named(tensors: Any, default_name: str) -> dict[str, Any]:
    return tensors if isinstance(tensors, dict) else {default_name: tensors}


class TensorServingInputReceiver:
    """What a request feeds, and the features that model_fn gets from it."""

    def __init__(
        self, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None
    ) -> None:
        self.features = features
        self.receiver_tensors = _named(receiver_tensors, "input")
        self.receiver_tensors_alternatives = receiver_tensors_alternatives and {
            name: _named(tensors, "input")
            for name, tensors in receiver_tensors_alternatives.items()
        }


class ServingInputReceiver(TensorServingInputReceiver):
    """A receiver whose features are a dict: a single tensor becomes `{"feature": tensor}`."""

    def __init__(
        self, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None
    ) -> None:
        features = _named(features, "feature")
        super().__init__(features, receiver_tensors, receiver_tensors_alternatives)


def build_parsing_serving_input_receiver_fn(
    feature_spec: Mapping[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """A serving input function for requests that hold serialized tf.train.Examples."""

    def receive() -> ServingInputReceiver:
        examples = tf.placeholder(tf.string, [default_batch_size], name="input_example_tensor")
        features = tf.io.parse_example(examples, feature_spec)
        return ServingInputReceiver(features, {"examples": examples})

    return receive


def build_raw_serving_input_receiver_fn(
    features: Mapping[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """A serving input function for requests that hold tensors like those in `features`."""

    def placeholder(like: Any) -> tf.Tensor:
        shape = tf.TensorShape([default_batch_size]).concatenate(like.shape[1:])
        name = like.op.name if tf.is_symbolic_tensor(like) else None
        return tf.placeholder(like.dtype, shape, name=name)

    def receive() -> ServingInputReceiver:
        tensors = {name: placeholder(like) for name, like in features.items()}
        return ServingInputReceiver(tensors, dict(tensors))

    return receive


class ExportOutput(abc.ABC):
    @abc.abstractmethod
    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        """Raises ValueError if this kind of output cannot be served from those inputs."""


class PredictOutput(ExportOutput):
    def __init__(self, outputs: Any) -> None:
        self.outputs = _named(outputs, "output")

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        return tf.saved_model.predict_signature_def(receiver_tensors, self.outputs)


class ClassificationOutput(ExportOutput):
    def __init__(self, scores: Any = None, classes: Any = None) -> None:
        self.scores, self.classes = scores, classes

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        examples = _examples(receiver_tensors)
        return tf.saved_model.classification_signature_def(examples, self.classes, self.scores)


class RegressionOutput(ExportOutput):
    def __init__(self, value: Any) -> None:
        self.value = value

    def as_signature_def(self, receiver_tensors: dict[str, Any]) -> Any:
        return tf.saved_model.regression_signature_def(_examples(receiver_tensors), self.value)


def with_default_output(outputs: dict[str, Any] | None, predictions: Any) -> dict[str, Any]:
    """A spec's `export_outputs`, including the one that serves requests which name none."""
    default = tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY
    outputs = outputs or {default: PredictOutput(predictions)}
    if default not in outputs:
        if len(outputs) > 1:
            raise ValueError(f"One of several export_outputs must be named {default!r}.")
        (outputs[default],) = outputs.values()
    return outputs


def _examples(receiver_tensors: dict[str, Any]) -> tf.Tensor:
    tensors = list(receiver_tensors.values())
    if [tensor.dtype for tensor in tensors] != [tf.string]:
        raise ValueError("Classification and regression take one string tensor of examples.")
    return tensors[0]
