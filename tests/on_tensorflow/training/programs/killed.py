"""Trains into the folder given, and is killed in step 9."""

import os
import signal
import sys

import scenarios
import tensorflow.compat.v1 as tf
import tf_keras
from trainer_api import api


def kill(batch, logs):
    if batch == 8:
        os.kill(os.getpid(), signal.SIGKILL)


# The trainer must also work in a process where other code has done this.
tf.disable_v2_behavior()
config = {"save_checkpoints_steps": 7}
model = scenarios.tpu_model(api, scenarios.classifier(api), sys.argv[1], config=config)
callback = tf_keras.callbacks.LambdaCallback(on_train_batch_end=kill)
model.train(scenarios.rows, max_steps=11, callbacks=[callback])
