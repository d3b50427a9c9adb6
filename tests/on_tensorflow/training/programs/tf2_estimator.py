"""Already on TensorFlow 2's Estimator: Keras layers, optimizer and metric, amid eager code."""

import numpy as np
import tensorflow as tf

X = np.arange(24, dtype=np.float32).reshape(8, 3) / 10


def input_fn():
    return tf.data.Dataset.from_tensor_slices((X, X.sum(1, keepdims=True))).repeat().batch(4)


def model_fn(features, labels, mode):
    layer = tf.keras.layers.Dense(1, kernel_initializer="ones", use_bias=False)
    guess = layer(features) / 2
    loss = tf.reduce_mean(tf.math.squared_difference(guess, labels))
    error = tf.keras.metrics.MeanAbsoluteError()
    error.update_state(labels, guess)
    optimizer = tf.keras.optimizers.legacy.Adam(0.1)
    optimizer.iterations = tf.compat.v1.train.get_or_create_global_step()
    (train_op,) = optimizer.get_updates(loss, layer.trainable_variables)
    return tf.estimator.EstimatorSpec(mode, None, loss, train_op, {"error": error})


model = tf.estimator.Estimator(model_fn)
model.train(input_fn, steps=5, hooks=[tf.estimator.StopAtStepHook(last_step=4)])
result = model.evaluate(input_fn, steps=2)
print(result["global_step"], f"{tf.square(result['error']).numpy():.3f}")
