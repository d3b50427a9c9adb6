# TensorFlow 1 in eager mode: it needs eager execution and v1 shapes at once.
import tensorflow.compat.v1 as tf

tf.disable_v2_behavior()

tf.enable_eager_execution()
x = tf.to_float(tf.ones([2, 3], tf.int32))
print(tf.compat.dimension_value(x.shape[-1]), tf.nn.dropout(x, 1.0).numpy().sum())
