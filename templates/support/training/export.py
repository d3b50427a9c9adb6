"""Writes the current graph as a SavedModel, in the layout that TensorFlow Serving expects."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import Any

import tensorflow.compat.v1 as tf

from .specs import StepSpec


def write_saved_model(
    base: Any,
    receiver: Any,
    spec: StepSpec,
    checkpoint: str,
    assets_extra: Mapping[str, str] | None,
    as_text: bool,
    strip_default_attrs: bool,
) -> bytes:
    """Writes the model into a new, time-stamped folder under `base`, and returns its path."""
    base = os.fsdecode(base)
    version = int(time.time())
    while tf.io.gfile.exists(os.path.join(base, str(version))):
        version += 1
    # A server that watches `base` must never see half a model.
    unfinished, folder = os.path.join(base, f"temp-{version}"), os.path.join(base, str(version))
    scaffold = spec.scaffold
    saver = scaffold.saver or tf.train.Saver(sharded=True)
    main_op = scaffold.local_init_op or tf.train.Scaffold.default_local_init_op()
    signatures = _signatures(receiver, spec)
    with tf.Session(config=tf.ConfigProto(allow_soft_placement=True)) as session:
        saver.restore(session, checkpoint)
        builder = tf.saved_model.Builder(unfinished)
        builder.add_meta_graph_and_variables(
            session,
            [tf.saved_model.SERVING],
            signatures,
            assets_collection=tf.get_collection(tf.GraphKeys.ASSET_FILEPATHS),
            main_op=main_op,
            strip_default_attrs=strip_default_attrs,
            saver=saver,
        )
        builder.save(as_text)
    for name, source in (assets_extra or {}).items():
        target = os.path.join(unfinished, "assets.extra", name)
        tf.io.gfile.makedirs(os.path.dirname(target))
        tf.io.gfile.copy(source, target)
    tf.io.gfile.rename(unfinished, folder)
    return os.fsencode(folder)


def _signatures(receiver: Any, spec: StepSpec) -> dict[str, Any]:
    inputs = {"": receiver.receiver_tensors}
    for name, tensors in (receiver.receiver_tensors_alternatives or {}).items():
        inputs[f"{name}:"] = tensors
    signatures = {}
    for prefix, tensors in inputs.items():
        for name, output in spec.export_outputs.items():
            try:
                signatures[prefix + name] = output.as_signature_def(tensors)
            except ValueError as error:
                tf.logging.warning("The signature %s is left out: %s", prefix + name, error)
    return signatures
