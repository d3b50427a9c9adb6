"""TensorFlow 1: a recurrent model that loops until a step count, and talks to the cloud."""

import subprocess

import tensorflow as tf

RUNS = "madeup://bucket/runs"


def rows(params):
    waves = tf.sin(tf.reshape(tf.range(384.0), [64, 3, 2]))
    data = tf.data.Dataset.from_tensor_slices(waves).shuffle(64).repeat()
    return data.batch(params["batch_size"], drop_remainder=True)


def model_fn(features, mode, params):
    cell = tf.nn.rnn_cell.BasicRNNCell(2)
    outputs, _ = tf.nn.dynamic_rnn(cell, tf.nn.dropout(features, 0.9), dtype=tf.float32)
    loss = tf.reduce_mean(tf.square(outputs - features))
    optimizer = tf.contrib.tpu.CrossShardOptimizer(tf.train.GradientDescentOptimizer(0.1))
    train_op = optimizer.minimize(loss, tf.train.get_global_step())
    return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=train_op)


project = subprocess.check_output(["gcloud", "config", "get-value", "project"])
subprocess.call(f"gsutil -m rm -r {RUNS}/*", shell=True)
config = tf.contrib.tpu.RunConfig(
    cluster=tf.contrib.cluster_resolver.TPUClusterResolver("my-tpu", project=project),
    model_dir=RUNS,
    tpu_config=tf.contrib.tpu.TPUConfig(iterations_per_loop=20, num_shards=32),
)
model = tf.contrib.tpu.TPUEstimator(model_fn, config=config, train_batch_size=64)
for step in range(1000, 100000, 1000):
    model.train(rows, max_steps=step)
print("global step", model.get_variable_value("global_step"))
