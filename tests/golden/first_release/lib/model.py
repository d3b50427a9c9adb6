from lib.tpu_support import dead_ends
# TODO(tpumigrate): `tf.contrib.gan` has no replacement. Use the tensorflow-gan
# package (tfgan), which continues this module: tfgan.losses.wargs,
# tfgan.estimator, tfgan.eval.
GANModel = dead_ends.unavailable("tf.contrib.gan.GANModel")
