import numpy as np
import os
os.environ.setdefault("TF_USE_LEGACY_KERAS", "1")  # before TensorFlow is imported
import tensorflow.compat.v1 as tf
from vision.tpu_support.hparams import HParams
from vision.tpu_support.contrib import layers as contrib_layers
from vision.tpu_support import slim_fixes  # noqa: F401 (imported for its effect)

tf.disable_v2_behavior()

import tf_slim as slim


def defaults():
    return HParams(depth=2, decay=0.9)


def ramp(shape, dtype=None, partition_info=None):
    sizes = [int(size) for size in shape]
    return np.sin(np.arange(np.prod(sizes))).reshape(sizes).astype(np.float32)


def pool(layers, net):
    return layers.flatten(layers.avg_pool2d(net, 4))


def build(images, settings):
    with slim.arg_scope([slim.conv2d], weights_initializer=ramp, normalizer_fn=slim.batch_norm):
        net = slim.conv2d(images, settings.depth, 3, normalizer_params={"decay": settings.decay})
    return pool(contrib_layers, net) / tf.compat.dimension_value(images.shape[-1])
