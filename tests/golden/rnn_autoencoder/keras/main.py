# Recurrent encoder and decoder under TPUEstimator; the loop length must not change the result.
import tempfile
import numpy as np
import os
os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")  # before TensorFlow is imported
import tensorflow.compat.v1 as tf
import tf_slim
from tpu_support import slim_fixes  # noqa: F401 (imported for its effect)
from tpu_support import training

ON_TPU = False
WAVES = np.sin(np.arange(26 * 6 * 2).reshape(26, 6, 2) / 5.0).astype(np.float32)


def fixed(shape, dtype=None, partition_info=None):
    return np.random.RandomState(int(np.prod(shape))).normal(0, 0.3, shape).astype(np.float32)


def waves(params):
    rows = tf.data.Dataset.from_tensor_slices(WAVES)
    return rows.batch(params["batch_size"], drop_remainder=True).repeat()


def model_fn(features, mode, params):
    with tf.variable_scope("read"):
        cell = tf.nn.rnn_cell.GRUCell(params["width"], kernel_initializer=fixed)
        _, code = tf.nn.dynamic_rnn(cell, features, dtype=tf.float32)
    with tf.variable_scope("write"):
        cell = tf.nn.rnn_cell.GRUCell(params["width"], kernel_initializer=fixed)
        blank = tf.zeros([params["batch_size"], tf.compat.dimension_value(features.shape[1]), 1])
        steps, _ = tf.nn.dynamic_rnn(cell, blank, initial_state=code)
    guess = tf_slim.fully_connected(steps, 2, None, weights_initializer=fixed)
    loss = tf.losses.mean_squared_error(features, guess)
    optimizer = tf.train.AdamOptimizer(0.02)
    if ON_TPU:
        optimizer = tf.tpu.CrossShardOptimizer(optimizer)

    def score(truth, guess):
        return {"mae": tf.metrics.mean_absolute_error(truth, guess)}

    return training.TPUStepSpec(
        mode,
        loss=loss,
        train_op=optimizer.minimize(loss, tf.train.get_global_step()),
        eval_metrics=(score, [features, guess]),
    )


for loop in (1, 5):
    with tempfile.TemporaryDirectory() as out:
        config = training.TPURunConfig(
            model_dir=out, tpu_config=training.TPUConfig(steps_per_execution=loop)
        )
        model = training.TPUTrainer(
            model_fn, config=config, params={"width": 5}, strategy=training.tpu_strategy if ON_TPU else training.default_strategy,
            train_batch_size=8, eval_batch_size=8,
        )
        model.train(waves, steps=12)
        result = model.evaluate(waves, steps=3)
        print(int(result["global_step"]), "%.5f %.5f" % (result["loss"], result["mae"]))
