"""A bfloat16 scope, over batches that are transposed for a TPU's infeed."""

import importlib

import numpy as np
import tensorflow as tf

gelu = importlib.import_module("tensorflow").nn.gelu  # Only TensorFlow 2 has it.


def input_fn(params):
    size = params["batch_size"]
    images = np.random.RandomState(0).rand(6, 6, 3, size)
    batch = tf.constant(images.ravel(), tf.bfloat16), np.arange(size, dtype="i") % 3
    return tf.data.Dataset.from_tensors(batch).repeat()


def model_fn(features, labels, mode, params):
    is_training = mode == tf.estimator.ModeKeys.TRAIN
    if mode != tf.estimator.ModeKeys.PREDICT:
        features = tf.transpose(tf.reshape(features, [6, 6, 3, -1]), [3, 0, 1, 2])
    with tf.contrib.tpu.bfloat16_scope():
        x = tf.layers.conv2d(features, 4, 3)
        x = tf.layers.batch_normalization(x, training=is_training)
        gain = tf.get_variable("gain", [4], tf.bfloat16, partitioner=tf.fixed_size_partitioner(2))
        x = tf.layers.dense(tf.reduce_mean(x, [1, 2]) * gain, 3, bias_constraint=tf.abs)
        logits = gelu(tf.cast(x, tf.float32))
    if mode == tf.estimator.ModeKeys.PREDICT:
        return tf.contrib.tpu.TPUEstimatorSpec(mode, predictions=logits)
    seen = tf.get_variable("seen", [], initializer=tf.ones_initializer(), trainable=False)
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    loss *= 1 if is_training else seen  # Training only assigns to it.
    optimizer = tf.contrib.tpu.CrossShardOptimizer(tf.train.AdamOptimizer())
    objective = loss + tf.reduce_mean(logits) / params["context"].num_replicas
    step = optimizer.minimize(objective, tf.train.get_global_step())
    train_op = tf.group(step, seen.assign_add(1))
    return tf.contrib.tpu.TPUEstimatorSpec(
        mode, loss=loss, train_op=train_op, scaffold_fn=tf.train.Scaffold
    )


config = tf.contrib.tpu.RunConfig(master="grpc://tpu", model_dir="madeup://bucket/run")
estimator = tf.contrib.tpu.TPUEstimator(model_fn, config=config, train_batch_size=16)
estimator.train(input_fn, steps=2)
