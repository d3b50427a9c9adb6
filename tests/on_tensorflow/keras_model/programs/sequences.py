"""dynamic_rnn over the standard cells, with tied embeddings and a tower that is used twice."""

import numpy as np
import tensorflow as tf
import training

cells = tf.nn.rnn_cell


def batch(size):
    random = np.random.RandomState(size)
    features = {"ids": random.randint(9, size=(size, 5)), "lengths": np.arange(size) % 4 + 2}
    return {name: x.astype("i") for name, x in features.items()}, features["ids"].astype("i")


def tower(x):
    with tf.variable_scope("tower", reuse=tf.AUTO_REUSE):
        x = tf.layers.dense(x, 6, tf.tanh, name="inner")
        return tf.layers.dense(x, 4, name="outer") * tf.get_variable("gain", [4])


def encode(x, lengths, keep):
    stack = [cells.DropoutWrapper(cells.LSTMCell(4), output_keep_prob=keep), cells.BasicLSTMCell(4)]
    x, states = tf.nn.dynamic_rnn(cells.MultiRNNCell(stack), x, lengths, dtype=tf.float32)
    forward, backward = cells.GRUCell(2), cells.BasicRNNCell(2, activation=tf.nn.relu)
    both, _ = tf.nn.bidirectional_dynamic_rnn(forward, backward, x, lengths, dtype=tf.float32)
    return tower(tf.concat(both, -1)), states[-1]


def network(features, labels, is_training):
    table = tf.get_variable("words", [9, 4], initializer=tf.random_uniform_initializer(-1, 1))
    x = tf.nn.embedding_lookup(table, features["ids"])
    with tf.variable_scope(tf.get_variable_scope()):
        x, state = encode(x, features["lengths"], 0.7 if is_training else 1.0)
    by_time = tf.transpose(tower(x), [1, 0, 2])
    decoder = cells.ResidualWrapper(cells.LSTMCell(4))
    x, last = tf.nn.dynamic_rnn(decoder, by_time, None, state, time_major=True, scope="decoder")
    logits = tf.einsum("tbd,vd->btv", x, table)
    if labels is None:
        return {"logits": logits, "carry": last.c}, None
    weights = tf.sequence_mask(features["lengths"], 5, tf.float32)
    return None, tf.losses.sparse_softmax_cross_entropy(labels, logits, weights)


if __name__ == "__main__":
    training.run(network, batch)
