"""Fits a small network to a curve with TPUEstimator, as TensorFlow 1 code did."""

import tempfile

import numpy as np
import tensorflow as tf

tf.flags.DEFINE_string("tpu", None, "The TPU to train on. Without it, the CPU is used.")
tf.flags.DEFINE_string("model_dir", None, "Where checkpoints go.")
FLAGS = tf.flags.FLAGS


def input_fn(params):
    x = np.linspace(-2, 2, 200, dtype=np.float32).reshape(-1, 1)
    rows = tf.data.Dataset.from_tensor_slices((x, np.sin(x))).repeat()
    return rows.apply(tf.contrib.data.batch_and_drop_remainder(params["batch_size"]))


def model_fn(features, labels, mode, params):
    start = tf.random_normal_initializer(stddev=0.5, seed=1)
    hidden = tf.layers.dense(features, 16, tf.tanh, kernel_initializer=start)
    guess = tf.layers.dense(tf.contrib.layers.layer_norm(hidden), 1, kernel_initializer=start)
    loss = tf.losses.mean_squared_error(labels, guess)
    optimizer = tf.train.AdamOptimizer(0.01)
    if FLAGS.tpu:
        optimizer = tf.contrib.tpu.CrossShardOptimizer(optimizer)
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=train_op)


def main(_):
    config = tf.contrib.tpu.RunConfig(
        cluster=tf.contrib.cluster_resolver.TPUClusterResolver(FLAGS.tpu) if FLAGS.tpu else None,
        model_dir=FLAGS.model_dir or tempfile.mkdtemp(),
        tpu_config=tf.contrib.tpu.TPUConfig(iterations_per_loop=50),
    )
    estimator = tf.contrib.tpu.TPUEstimator(
        model_fn, config=config, use_tpu=bool(FLAGS.tpu), train_batch_size=40, eval_batch_size=40
    )
    estimator.train(input_fn, max_steps=100)
    print("loss %.4f" % estimator.evaluate(input_fn, steps=5)["loss"])


if __name__ == "__main__":
    tf.app.run()
