"""TensorFlow 1 code that uses an Estimator, the default graph and Keras in one process."""

import numpy as np
import tensorflow as tf

X = np.arange(24, dtype=np.float32).reshape(8, 3) / 10


def network(x):
    _, width = x.get_shape()
    return x * tf.get_variable("w", [width.value], initializer=tf.ones_initializer())


def model_fn(features, mode):
    loss = tf.reduce_mean(tf.square(network(features) - 1))
    train_op = tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=train_op)


model = tf.estimator.Estimator(model_fn)
model.train(tf.estimator.inputs.numpy_input_fn(X, batch_size=3, shuffle=False))

x = tf.placeholder(tf.float32, [None, 3])
y = network(x)
with tf.Session() as session:
    tf.train.Saver().restore(session, model.latest_checkpoint())
    hidden = session.run(y, {x: X})

head = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=[3])])
head.compile(tf.keras.optimizers.SGD(0.01), "mse")
losses = head.fit(hidden, X[:, 0], epochs=2, shuffle=False, verbose=0).history["loss"]
print(f"{hidden.sum():.3f} {losses[-1]:.3f}")
