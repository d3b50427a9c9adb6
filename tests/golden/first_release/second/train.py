if __package__:
    from .tpu_support import dead_ends
else:
    from tpu_support import dead_ends
# TODO(tpumigrate): `tf.contrib.gan` has no replacement. Use the tensorflow-gan
# package (tfgan), which continues this module: tfgan.losses.wargs,
# tfgan.estimator, tfgan.eval.
GANLoss = dead_ends.unavailable("tf.contrib.gan.GANLoss")

from lib import model

print("second", "shared" if type(GANLoss) is type(model.GANModel) else "separate")
