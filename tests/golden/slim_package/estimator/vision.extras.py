import tensorflow.compat.v1 as tf
from vision.tpu_support import unavailable
factorization = unavailable.unavailable("tf.contrib.factorization")

tf.disable_v2_behavior()


# TODO(tpumigrate): `tf.contrib.factorization.KMeans` has no replacement. For
# k-means use tf.estimator.experimental.KMeans; for mixtures and WALS use
# scikit-learn or TensorFlow Recommenders.
class Scorer(factorization.KMeans):
    def score(self, x):
        return tf.log(x)
