import tensorflow as tf
from tensorflow.contrib import factorization


class Scorer(factorization.KMeans):
    def score(self, x):
        return tf.log(x)
