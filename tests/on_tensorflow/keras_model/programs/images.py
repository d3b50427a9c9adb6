"""Every common convolution, pooling and norm, from tf.layers, from slim and written by hand."""

import numpy as np
import tensorflow as tf
import training

slim = tf.contrib.slim


def batch(size):
    random = np.random.RandomState(size)
    return {"image": random.rand(size, 8, 8, 4).astype("f")}, random.randint(3, size=size).astype(
        "i"
    )


def drop_connect(x, keep):
    return x / keep * tf.floor(keep + tf.random_uniform([tf.shape(x)[0], 1, 1, 1]))


def unit(x, filters, strides, is_training):
    shortcut = x
    if strides > 1:
        shortcut = tf.layers.conv2d(x, filters, 1, strides, use_bias=False)
    x = tf.layers.separable_conv2d(x, 2 * filters, 3, strides, "same", activation=tf.nn.relu6)
    x = tf.layers.batch_normalization(x, momentum=0.5, training=is_training)
    x = tf.layers.conv2d(x, filters, 1, kernel_initializer=tf.variance_scaling_initializer(2.0))
    return shortcut + (drop_connect(x, 0.6) if is_training else x)


def stem(image, is_training):
    norm = {"is_training": is_training, "decay": 0.6, "scale": True, "updates_collections": None}
    with slim.arg_scope([slim.conv2d], weights_regularizer=slim.l2_regularizer(0.01)):
        x = slim.conv2d(image, 4, 3, rate=2, normalizer_fn=slim.batch_norm, normalizer_params=norm)
        x = slim.separable_conv2d(x, None, 3, depth_multiplier=2, activation_fn=None)
        x = tf.contrib.layers.group_norm(x, groups=2, activation_fn=tf.nn.elu)
        x = tf.contrib.layers.instance_norm(slim.conv2d(x, 4, [1, 3]))
    return slim.dropout(x, 0.8, is_training=is_training)


def head(x, is_training):
    x = tf.layers.conv2d_transpose(x, 3, 3, 2, "same")
    x = tf.layers.max_pooling2d(x, 3, 1, "same") + slim.avg_pool2d(x, 2, 1, "SAME")
    volume = tf.layers.conv3d(x[..., None], 2, 2, kernel_initializer=tf.orthogonal_initializer())
    volume = tf.layers.max_pooling3d(volume, 2, 1)
    sequence = tf.layers.conv1d(tf.reshape(volume, [-1, 4, 2]), 3, 2, dilation_rate=2)
    if is_training:
        sequence += tf.random_normal(tf.shape(sequence), stddev=0.1)
    flat = tf.contrib.layers.layer_norm(tf.layers.flatten(sequence))
    tf.summary.histogram("flat", flat)
    return tf.layers.dense(flat, 3, kernel_regularizer=slim.l1_regularizer(0.02), name="logits")


def network(features, labels, is_training):
    x = stem(features["image"], is_training)
    for index, (filters, strides) in enumerate([(4, 1), (6, 2), (6, 1), (8, 2)], 1):
        with tf.variable_scope(f"unit{index}"):
            x = unit(x, filters, strides, is_training)
    logits = head(x, is_training)
    if labels is None:
        return {"probabilities": tf.nn.softmax(logits), "classes": tf.argmax(logits, 1)}, None
    with tf.control_dependencies([tf.assert_non_negative(labels)]):
        tf.losses.softmax_cross_entropy(tf.one_hot(labels, 3), logits, label_smoothing=0.1)
    return None, tf.losses.get_total_loss()


if __name__ == "__main__":
    training.run(network, batch)
