# TensorFlow 1 in eager mode: it needs eager execution and v1 shapes at once.
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

tf.enable_eager_execution()
x = tf.to_float(tf.ones([2, 3], tf.int32))
print(x.shape[-1].value, tf.nn.dropout(x, 1.0).numpy().sum())
