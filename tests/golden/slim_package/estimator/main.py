# A package with slim passed around, a dead end that is never used, and an old NumPy alias.
import numpy as np
import tensorflow.compat.v1 as tf
from vision import extras, network

tf.disable_v2_behavior()

images = tf.constant(np.linspace(-1, 1, 2 * 4 * 4 * 3, dtype=float).reshape(2, 4, 4, 3), tf.float32)
settings = network.defaults().parse("depth=3")
logits = network.build(images, settings)
with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    print(sorted(variable.op.name for variable in tf.global_variables()))
    print(" ".join("%.4f" % value for value in session.run(logits).ravel()))
print(extras.Scorer.__name__)
