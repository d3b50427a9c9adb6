"""One place for the TensorFlow imports; the other modules take them from here."""
import tensorflow.compat.v1 as tf
from tpu_support.contrib import tpu
from tpu_support.hparams import HParams

tf.disable_v2_behavior()
