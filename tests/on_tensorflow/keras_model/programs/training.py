"""Trains a network on TensorFlow 1. Given a folder, it also records a checkpoint and outputs."""

import json
import os
import sys
import tempfile

import tensorflow as tf

Modes = tf.estimator.ModeKeys


def run(network, batch):
    """`network(features, labels, training)` gives predictions and, if it has labels, a loss."""

    def model_fn(features, labels, mode, params):
        predictions, loss = network(features, labels, mode == Modes.TRAIN)
        if mode == Modes.PREDICT:
            return tf.contrib.tpu.TPUEstimatorSpec(mode, predictions=predictions)
        optimizer = tf.train.MomentumOptimizer(0.01, 0.9)
        if params["use_tpu"]:
            optimizer = tf.contrib.tpu.CrossShardOptimizer(optimizer)
        with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
            train_op = optimizer.minimize(loss, tf.train.get_global_step())
        return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=train_op)

    def input_fn(params):
        return tf.data.Dataset.from_tensors(batch(params["batch_size"])).repeat()

    folder = sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp()
    config = tf.contrib.tpu.RunConfig(model_dir=folder)
    sizes = {"train_batch_size": 8, "eval_batch_size": 2, "predict_batch_size": 2}
    estimator = tf.contrib.tpu.TPUEstimator(model_fn, config=config, use_tpu=False, **sizes)
    estimator.train(input_fn, steps=2)
    if sys.argv[1:]:
        features, labels = batch(2)
        predictions = next(estimator.predict(input_fn, yield_single_examples=False))
        values = {
            "features": {name: [x.tolist(), x.dtype.name] for name, x in features.items()},
            "labels": labels.tolist(),
            "predictions": {name: x.tolist() for name, x in predictions.items()},
            "loss": float(estimator.evaluate(input_fn, steps=1)["loss"]),
        }
        with open(os.path.join(folder, "values.json"), "w") as file:
            json.dump(values, file)
