import inspect

import numpy as np
import tensorflow.compat.v1 as tf
from helpers import digest, numbers, run, session, tensor, train, variable_names

IMAGE, VOLUME, ROWS = (2, 6, 6, 4), (1, 4, 4, 4, 2), (3, 4)
LAYERS = {
    "avg_pool2d": (IMAGE, 2), "avg_pool3d": (VOLUME, 2), "bias_add": (IMAGE,),
    "conv1d": ((2, 5, 3), 2, 3), "conv2d": (IMAGE, 3, 3, 2), "conv2d_in_plane": (IMAGE, 2),
    "conv2d_transpose": (IMAGE, 2, 3, 2), "conv3d": (VOLUME, 2, 2),
    "conv3d_transpose": (VOLUME, 2, 2), "flatten": (IMAGE,),
    "fully_connected": (IMAGE, 3), "group_norm": (IMAGE, 2),
    "images_to_sequence": (IMAGE,), "instance_norm": (IMAGE,),
    "legacy_fully_connected": ((2, 3, 4), 2),
    "linear": (ROWS, 2), "max_pool2d": (IMAGE, 3, 2, "SAME"), "max_pool3d": (VOLUME, 2),
    "maxout": (IMAGE, 2), "relu6": (ROWS, 2), "separable_conv2d": (IMAGE, 3, 3, 2),
    "softmax": (IMAGE,), "spatial_softmax": (IMAGE,), "unit_norm": (ROWS, 1),
}  # fmt: skip
LOSSES = [
    "absolute_difference", "hinge_loss", "log_loss", "mean_pairwise_squared_error",
    "mean_squared_error", "sigmoid_cross_entropy", "softmax_cross_entropy",
]  # fmt: skip
METRICS = """accuracy auc covariance curve_points dynamic_auc false_negative_rate false_negatives
    false_positives_at_thresholds mean mean_absolute_error mean_relative_error mean_squared_error
    mean_tensor pearson_correlation percentage_less precision precision_at_thresholds recall
    root_mean_squared_error sensitivity_at_specificity true_positives concat"""


def case_layers(contrib):
    return run({
        name: digest(getattr(contrib.layers, name)(tensor(*shape), *arguments))
        for name, (shape, *arguments) in LAYERS.items()
    })  # fmt: skip


def case_composed_layers(contrib):
    slim, on = contrib.slim, tf.placeholder_with_default(False, [])
    with slim.arg_scope(
        [slim.conv2d], weights_regularizer=slim.l2_regularizer(0.1), outputs_collections="ends"
    ):
        net = slim.repeat(tensor(*IMAGE), 2, slim.conv2d, 2, 3, rate=2, scope="repeated")
    net = slim.separable_conv2d(net, None, 3, depth_multiplier=1)
    net = slim.stack(slim.flatten(net), slim.fully_connected, [3, 2], activation_fn=None)
    ends = list(slim.utils.convert_collection_to_dict("ends"))
    names = [each.op.name for each in slim.get_variables_to_restore(exclude=["repeated"])]
    extra = [
        slim.one_hot_encoding([1], 3),
        slim.local_variable([1.0]),
        slim.scale_gradient(net, 2.0),
    ]
    return [
        ends,
        names,
        run([slim.dropout(net, is_training=on), tf.losses.get_regularization_loss(), extra]),
    ]


def case_batch_norm(contrib):
    slim, on = contrib.slim, tf.placeholder_with_default(True, [])
    variants = [
        {}, {"fused": False, "scale": True}, {"is_training": False}, {"is_training": on},
        {"updates_collections": None}, {"zero_debias_moving_mean": True}, {"renorm": True},
        {"is_training": on, "updates_collections": None, "fused": False},
        {"param_regularizers": {"beta": slim.l2_regularizer(0.1)}},
        {"variables_collections": ["kept"]},
    ]  # fmt: skip
    outputs = [
        digest(slim.batch_norm(tensor(*IMAGE), decay=0.5, **options)) for options in variants
    ]
    outputs.append(digest(slim.conv2d(tensor(*IMAGE), 2, 1, normalizer_fn=slim.batch_norm)))
    outputs.append(digest(slim.batch_norm(tensor(*ROWS), scope="rows")))
    outputs.append(
        digest(slim.batch_norm(tensor(*ROWS), scope="rows", reuse=True, is_training=False))
    )
    updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
    counts = [
        len(tf.get_collection(key)) for key in ("kept", "model_variables", "regularization_losses")
    ]
    return [len(updates), counts, run(outputs), train([outputs, updates], 2)]


def case_rev_block(contrib):
    def half(values):
        return tf.layers.dense(values, 4, tf.tanh)

    with tf.variable_scope("block", use_resource=True):
        inputs = tensor(*ROWS)
        outputs = contrib.layers.rev_block(inputs, inputs * 2, half, half, num_layers=1)
        outputs += (contrib.layers.recompute_grad(half)(inputs),)
    return run([digest(each) for each in [*outputs, *tf.gradients(outputs, inputs)]])


def case_losses(contrib):
    predictions, labels = tf.sigmoid(tensor(*ROWS)), tf.one_hot([0, 1, 3], 4)
    values = [getattr(contrib.losses, name)(predictions, labels) for name in LOSSES]
    learning = contrib.losses.metric_learning
    values.append(learning.triplet_semihard_loss(tf.constant([0, 0, 1]), tensor(*ROWS)))
    values.append(learning.npairs_loss(tf.constant([0, 0, 1]), tensor(*ROWS), predictions))
    return run([values, contrib.losses.get_total_loss()])


def case_metrics(contrib):
    scores = tf.sigmoid(tensor(6) * 3)
    known = {
        "labels": tf.constant([1.0, 0, 1, 1, 0, 0]), "predictions": scores, "values": scores,
        "normalizer": scores, "thresholds": [0.5], "threshold": 0.5, "specificity": 0.5,
    }  # fmt: skip
    pairs = {}
    for name in METRICS.split():
        metric = getattr(contrib.metrics, f"streaming_{name}")
        parameters = inspect.signature(metric).parameters
        pairs[name] = metric(**{key: value for key, value in known.items() if key in parameters})
    values, updates = contrib.metrics.aggregate_metric_map(pairs)
    with session() as opened:
        opened.run(updates)
        opened.run(updates)
        return opened.run({name: digest(value) for name, value in values.items()})


def case_example_decoder(contrib):
    decoders = contrib.slim.tfexample_decoder
    pixels = (numbers(2, 3, 3) * 99 + 99).astype(np.uint8)
    example = tf.train.Example()
    fields = example.features.feature
    fields["image/encoded"].bytes_list.value.append(session().run(tf.image.encode_png(pixels)))
    fields["image/format"].bytes_list.value.append(b"png")
    sides = ["ymin", "xmin", "ymax", "xmax"]
    for place, side in enumerate(sides):
        fields[side].float_list.value.extend([place, place + 0.5])
    features = {
        name: tf.FixedLenFeature([], tf.string) for name in ("image/encoded", "image/format")
    }
    features.update({side: tf.VarLenFeature(tf.float32) for side in sides})
    handlers = {
        "image": decoders.Image(),
        "boxes": decoders.BoundingBox(sides),
        "top": decoders.Tensor("ymin"),
    }
    decoder = decoders.TFExampleDecoder(features, handlers)
    return run(decoder.decode(example.SerializeToString(), sorted(handlers)))


def case_resnet(contrib):
    resnet = contrib.slim.nets.resnet_v2
    blocks = [resnet.resnet_v2_block("block", base_depth=2, num_units=2, stride=2)]
    with contrib.slim.arg_scope(resnet.resnet_arg_scope()):
        logits, ends = resnet.resnet_v2(tensor(2, 16, 16, 3), blocks, num_classes=3, scope="net")
    return [list(ends), run(logits)]


def case_inception_stem(contrib):
    inception = contrib.slim.nets.inception
    with contrib.slim.arg_scope(inception.inception_v3_arg_scope()):
        net, _ = inception.inception_v3_base(tensor(2, 43, 43, 3), "Mixed_5b", 2, 0.02)
    return run(digest(net))


def case_vgg_variables(contrib):
    contrib.slim.nets.vgg.vgg_a(tf.zeros([1, 224, 224, 3]), is_training=False)
    return variable_names()
