"""Small projects, and ways to run the command on them."""

import contextlib
import os
import subprocess
import sys

from click.testing import CliRunner

from tpumigrate.cli import main

COMMAND = [sys.executable, "-m", "tpumigrate"]
FIXABLE = "import tensorflow as tf\n\nconfig = tf.contrib.tpu.TPUConfig(100)\n"
NEEDS_SUPPORT = "import tensorflow as tf\n\nsettings = tf.contrib.training.HParams(depth=2)\n"
BY_HAND = "import tensorflow.compat.v1 as tf\n\nx = tf.no_such_function(1)\n"
HAZARD = """import tensorflow as tf

def model_fn(features, mode, params):
    loss = tf.get_variable("w", [], use_resource=False)
    return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss)

tf.contrib.tpu.TPUEstimator(model_fn, use_tpu=True)
"""
NOTED = "import tensorflow as tf\n\ntf.set_random_seed(1)\nx = tf.random_normal([2])\n"


def run(*arguments, **options):
    """In this process, which has libcst loaded already."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def git(*arguments, **options):
    alone = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *arguments], check=True, capture_output=True, env=alone, **options)


def on_terminal(*arguments, **environment):
    """All that a terminal receives from the command."""
    import pty

    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        received = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 65536):
                received += chunk
    os.close(ours)
    return received.decode()
