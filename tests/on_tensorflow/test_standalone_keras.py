"""A program for standalone Keras 2.2 trains to the same loss after migration."""

import pytest

from tests.helpers import migrate_in_place, run_python, write_tree

PROGRAM = """
    import numpy as np
    import tensorflow as tf
    from keras import backend as K
    from keras.engine.topology import Layer
    from keras.layers.core import Dense
    from keras.models import Sequential
    from keras.optimizers import SGD
    from keras.utils import np_utils

    class Double(Layer):
        def call(self, x):
            return 2 * x

    K.set_session(tf.Session())
    model = Sequential([Dense(2, kernel_initializer="identity", input_shape=(2,)), Double()])
    model.compile(SGD(lr=0.1, decay=0.5), "mse")
    x, y = np.array([[1.0, 0.0], [0.0, 2.0]]), np_utils.to_categorical([0, 1])
    print([model.train_on_batch(x, y) for _ in range(3)][-1])
"""
LOSS_ON_KERAS_2_2_4 = 0.1098222


def test_same_loss(target, tmp_path, monkeypatch):
    monkeypatch.delenv("TF_USE_LEGACY_KERAS", raising=False)
    migrate_in_place(write_tree(tmp_path, {"main.py": PROGRAM}), target=target)
    loss = float(run_python("main.py", cwd=tmp_path).split()[-1])
    assert loss == pytest.approx(LOSS_ON_KERAS_2_2_4, rel=1e-4)
