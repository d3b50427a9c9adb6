import numpy as np
import tensorflow as tf
from tensorflow.contrib.training import HParams

slim = tf.contrib.slim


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
    return pool(tf.contrib.layers, net) / images.shape[-1].value
