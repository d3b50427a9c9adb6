"""TensorFlow 1: a small model. The argument chooses what is done with it, or wrong with it."""

import sys
import time

import tensorflow as tf

case = sys.argv[1]


def rows(params):
    values = tf.reshape(tf.range(64.0), [16, 4]) / 6400
    data = tf.data.Dataset.from_tensor_slices(values).shuffle(16).repeat()
    return data.batch(params["batch_size"], drop_remainder=True)


def layer_norm(x):
    mean, variance = tf.nn.moments(x, [1], keep_dims=True)
    return (x - mean) * tf.rsqrt(variance + 1e-12) * tf.get_variable("gamma", [4])


def model_fn(features, mode, params):
    if case == "py_func":
        features = tf.reshape(tf.py_func(abs, [features], tf.float32), features.shape)
    if case == "outside":
        features += tf.tpu.outside_compilation(
            lambda x: tf.reshape(tf.py_func(abs, [x], tf.float32), x.shape), features
        )
    outputs = layer_norm(features) + tf.get_variable("beta", [4])
    if mode == "infer":
        return tf.contrib.tpu.TPUEstimatorSpec(mode, predictions={"outputs": outputs})
    loss = tf.reduce_mean(tf.square(outputs - 1))
    if case == "nan":
        loss = tf.log(-loss)
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    (gamma, beta) = optimizer.compute_gradients(loss)
    updates = [(tf.tpu.cross_replica_sum(gamma[0]), gamma[1]), beta]
    if case != "half_summed":
        updates[1] = tf.tpu.cross_replica_sum(beta[0]), beta[1]
    train_op = optimizer.apply_gradients(updates, tf.train.get_global_step())
    return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=train_op)


sizes = {"train_batch_size": 8, "eval_batch_size": 8, "predict_batch_size": 8}
config = tf.contrib.tpu.RunConfig(master="grpc://tpu.invalid:8470")
model = tf.contrib.tpu.TPUEstimator(model_fn, config=config, **sizes)
model.train(rows, max_steps=10**6)
if case == "everything":
    for checkpoint in tf.train.checkpoints_iterator(model.model_dir):
        model.evaluate(rows, steps=10**6, checkpoint_path=checkpoint)
    predictions = list(model.predict(rows))
    tf.app.run(lambda _: predictions[1000], ["linear.py"])
if case == "until":
    while model.get_variable_value("global_step") < 10**6:
        model.train(rows, steps=1000)
if case == "poll":
    while True:
        time.sleep(600)
