"""The ops that have a translation and no layer, each in a prediction of its own."""

import numpy as np
import tensorflow as tf
import training

SIGNED = """abs ceil cos cosh erf exp expm1 floor round sigmoid sign sin sinh square tan tanh
    atan asin acos negative zeros_like ones_like stop_gradient is_finite is_nan is_inf"""
POSITIVE = "log log1p reciprocal rsqrt sqrt"
BINARY = """maximum minimum atan2 equal not_equal less less_equal greater greater_equal divide
    div_no_nan squared_difference subtract floordiv floormod div"""
ACTIVATIONS = "elu selu softplus relu relu6 softsign swish leaky_relu log_softmax"


def batch(size):
    random = np.random.RandomState(size)
    features = {"x": random.rand(size, 4, 6).astype("f"), "ids": random.randint(4, size=(size, 2))}
    return features, random.randint(6, size=size).astype("i")


def elementwise(x, y):
    found = {name: getattr(tf, name)(x) for name in SIGNED.split()}
    found.update({name: getattr(tf, name)(y) for name in POSITIVE.split()})
    found.update({name: getattr(tf, name)(x, y) for name in BINARY.split()})
    found.update({name: getattr(tf.nn, name)(x) for name in ACTIVATIONS.split()})
    found["pow"] = tf.add_n([tf.pow(y, x), x, y])
    found["clip"] = tf.clip_by_value(x, -0.1, 0.2) + tf.nn.l2_normalize(x, -1)
    found["logic"] = tf.logical_or(tf.logical_and(x > 0, y > 1.5), tf.logical_not(x < 0.3))
    found["where"] = tf.where(x[:, 0, 0] > 0, x, y) + tf.where_v2(x > 0, x, 2.0)
    return found


def reductions(x, ids):
    names = ("sum", "mean", "max", "min", "prod")
    found = {name: getattr(tf, f"reduce_{name}")(x, [1], keepdims=name == "max") for name in names}
    found["any"] = tf.logical_and(tf.reduce_any(x > 0, 1), tf.reduce_all(x < 0.4, 1))
    found["arguments"] = tf.argmax(x, 1) - tf.argmin(x, 1) + ids[:, :1]
    found["cumsum"] = tf.cumsum(x, 1) + tf.cumsum(x, 2, exclusive=True, reverse=True)
    mean, variance = tf.nn.moments(x, [1], keep_dims=True)
    found["moments"] = tf.nn.softmax((x - mean) * variance, axis=1) + tf.nn.l2_loss(x)
    found["top"], found["top_places"] = tf.nn.top_k(x, 2)
    found["matrices"] = tf.matmul(x[:, 0], x[0], transpose_b=True)
    found["products"] = tf.tensordot(tf.matmul(x, x, transpose_b=True), x[0], [[1], [0]])
    return found


def indexing(x, ids, scales):
    size = x.shape.as_list()[0]
    first, rest = tf.split(x, [1, -1], 1)
    return {
        "slices": x[:, ::-2, None, 1:-1][..., 0] + tf.slice(x, [0, 1, 2], [-1, 2, 1]),
        "moved": tf.slice(x, [0, tf.cast(ids[0, 0], tf.int32), 0], [size, 1, 6]),
        "splits": tf.add_n(tf.split(rest, 3, 1)) + first,
        "halves": tf.concat(tf.split(x, 2)[::-1], 0),
        "stacked": tf.stack(tf.unstack(x, axis=1)[::2], -1),
        "gather": tf.gather(x, ids[0], axis=2) + tf.gather(x, [0, 5], axis=2),
        "batch_gather": tf.gather(x, ids, batch_dims=1),
        "gather_nd": tf.gather_nd(x, tf.stack([tf.range(size, dtype=tf.int64), ids[:, 0]], 1)),
        "scatter": tf.scatter_nd(ids[:, :1], x[:, 0], [4, 6])[None] + x,
        "picked": tf.gather(scales, ids),
        "one_hot": tf.one_hot(ids, 4, 0.9, 0.1, axis=1),
        "pads": tf.pad(x, [[0, 0], [1, 2], [0, 0]], "REFLECT")[:, 1:]
        + tf.pad(x, [[0, 0], [1, 1], [0, 0]], constant_values=2),
        "band": tf.matrix_band_part(x, 1, 2) * np.tril(np.ones((1, 4, 6), "f")),
        "diagonals": tf.matrix_diag(x[:, 0]) - tf.eye(6) + tf.eye(size)[:, :1, None],
        "flipped": tf.reverse(tf.tile(x, [1, 2, 1]), [1]),
        "broadcast": tf.broadcast_to(tf.squeeze(first)[:, None], [size, 3, 6]) + tf.fill([6], 3.0),
        "by_batch": x / size + np.ones((size, 1, 1), "f") + [1.0, 2.0, 4.0, 8.0, 1.0, 0.5],
    }


def any_length(x):
    x = tf.placeholder_with_default(x, [x.shape[0], None, 6])
    shape = tf.shape(x)
    rows = tf.reshape(x, tf.concat([shape[:1], [shape[1] * 2, 3]], 0))
    padded = tf.pad(
        tf.expand_dims(tf.transpose(rows, [0, 2, 1]), 1), [[0, 0], [1, 0], [0, 0], [0, 0]]
    )
    ones = tf.ones_like(x) + tf.zeros_like(x)
    return {"padded": padded, "per_element": ones / tf.cast(tf.size(x[0]), tf.float32)}


def images(x):
    image, kernel = x[..., None], x[0, :2, :2, None, None]
    scale, offset = x[0, 0, :1], x[0, 1, :1]
    size = x.shape.as_list()[0]
    return {
        "conv1d": tf.nn.conv1d(x, tf.reshape(x[0], [2, 6, 2]), 1, "VALID"),
        "conv3d": tf.nn.conv3d(image[..., None], kernel[:, :, None], [1] * 5, "SAME"),
        "separable": tf.nn.separable_conv2d(image, kernel, kernel[:1, :1], [1] * 4, "VALID"),
        "transposed": tf.nn.conv2d_transpose(image, kernel, [size, 8, 12, 1], 2),
        "conv": tf.nn.conv2d(image, kernel, 2, "SAME")
        + tf.nn.depthwise_conv2d(image, kernel, [1, 2, 2, 1], "SAME"),
        "nearest": tf.image.resize_nearest_neighbor(image, [8, 6]),
        "bilinear": tf.image.resize_bilinear(image, [6, 9], half_pixel_centers=True),
        "fused": tf.nn.fused_batch_norm(
            image, scale, offset, offset, scale * scale + 1, is_training=False
        )[0],
    }


def network(features, labels, is_training):
    weights = tf.get_variable("heads", [6, 2, 3], initializer=tf.random_normal_initializer(0, 0.5))
    x = tf.reshape(tf.einsum("btd,dhk->bthk", features["x"], weights), [-1, 4, 6])
    x, ids = 0.9 * tf.tanh(tf.layers.dense(x, 6)), features["ids"]
    x = tf.keras.layers.Dropout(0.5)(x)  # Without `training`, it never drops anything.
    scales = tf.get_variable("scales", [4], use_resource=True)
    if labels is None:
        return {
            **elementwise(x, features["x"] + 1),
            **reductions(x, ids),
            **indexing(x, ids, scales),
            **images(x),
            **any_length(x),
        }, None
    if is_training:
        x += 0.1 * tf.random_uniform([4, 6]) * tf.truncated_normal([6])
        x *= tf.one_hot(tf.random.categorical(x[:, 0], 4), 6)
    targets = tf.one_hot(labels, 6)
    loss = tf.losses.sigmoid_cross_entropy(targets, x[:, 0], features["x"][:, 0, :1])
    loss += tf.losses.huber_loss(targets, x[:, 1], reduction=tf.losses.Reduction.MEAN)
    loss += tf.losses.absolute_difference(targets, x[:, 2], 0.1, reduction=tf.losses.Reduction.SUM)
    return None, loss + 0.01 * tf.add_n([tf.nn.l2_loss(v) for v in tf.trainable_variables()])


if __name__ == "__main__":
    training.run(network, batch)
