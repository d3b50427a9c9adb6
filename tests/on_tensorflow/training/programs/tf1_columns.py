"""Feature columns that are defined outside any graph, and used in two."""

import tempfile

import tensorflow as tf

words = [
    tf.feature_column.categorical_column_with_vocabulary_list(name, ["a", "b"])
    for name in ("query", "title")
]
columns = tf.feature_column.shared_embedding_columns(
    words, 2, initializer=tf.constant_initializer(0.5)
)


def rows():
    return tf.data.Dataset.from_tensors({"query": ["a", "b"], "title": ["b", "b"]})


def model_fn(features, mode):
    loss = tf.reduce_sum(tf.square(tf.feature_column.input_layer(features, columns)))
    train_op = tf.train.GradientDescentOptimizer(0.1).minimize(loss, tf.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=train_op)


with tempfile.TemporaryDirectory() as folder:
    model = tf.estimator.Estimator(model_fn, folder).train(rows)
    print(model.get_variable_names()[-1], f"{model.evaluate(rows)['loss']:.3f}")
