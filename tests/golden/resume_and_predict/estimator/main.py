# Batch norm updates, a learning-rate schedule, resuming from a checkpoint, then prediction.
import tempfile
import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

X = np.random.RandomState(0).normal(1.0, 2.0, (12, 3)).astype(np.float32)
Y = (X.sum(1) > 3).astype(np.int32)


def rows(params):
    data = tf.data.Dataset.from_tensor_slices(({"x": X}, Y))
    return data.batch(params["batch_size"], drop_remainder=True)


def model_fn(features, labels, mode, params):
    training = mode == tf.estimator.ModeKeys.TRAIN
    hidden = tf.layers.batch_normalization(features["x"], momentum=0.5, training=training)
    logits = tf.layers.dense(hidden, 2, kernel_initializer=tf.zeros_initializer())
    if mode == tf.estimator.ModeKeys.PREDICT:
        return tf.estimator.tpu.TPUEstimatorSpec(mode, predictions={"p": tf.nn.softmax(logits)[:, 1]})
    loss = tf.losses.sparse_softmax_cross_entropy(labels, logits)
    step = tf.train.get_or_create_global_step()
    optimizer = tf.train.MomentumOptimizer(tf.train.exponential_decay(0.5, step, 2, 0.5), 0.9)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        return tf.estimator.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=optimizer.minimize(loss, step))


with tempfile.TemporaryDirectory() as out:
    for _ in range(2):
        model = tf.estimator.tpu.TPUEstimator(
            model_fn, config=tf.estimator.tpu.RunConfig(model_dir=out), use_tpu=False,
            train_batch_size=4, predict_batch_size=4,
        )
        model.train(rows, steps=3)
    print([name for name, _ in tf.train.list_variables(out)])
    print(int(tf.train.load_variable(out, "global_step")))
    print(" ".join("%.4f" % row["p"] for row in model.predict(rows)))
