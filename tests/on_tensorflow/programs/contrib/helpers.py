"""Inputs and weights that are the same on every TensorFlow."""

import zlib

import numpy as np
import tensorflow.compat.v1 as tf


def numbers(*shape, seed=0):
    return np.random.RandomState(seed).uniform(-1, 1, shape).astype(np.float32)


def tensor(*shape, seed=0):
    return tf.constant(numbers(*shape, seed=seed))


def variable_names():
    return sorted(
        f"{each.op.name} {each.shape.as_list()}{' trainable' * each.trainable}"
        for each in tf.global_variables()
    )


def session():
    """A session in which each trainable variable holds numbers drawn from its name."""
    opened = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=1))
    opened.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    opened.run(tf.tables_initializer())
    drawn = {
        each.initializer.inputs[1]: numbers(
            *each.shape.as_list(), seed=zlib.crc32(each.op.name.encode())
        )
        for each in tf.trainable_variables()
    }
    opened.run([each.initializer for each in tf.trainable_variables()], drawn)
    return opened


def run(fetches):
    with session() as opened:
        return {"values": opened.run(fetches), "variables": variable_names()}


def train(update, steps=3):
    """Every global variable after some steps."""
    with session() as opened:
        for _ in range(steps):
            opened.run(update)
        return opened.run({each.op.name: each for each in tf.global_variables()})


def digest(values):
    """A few numbers that depend on each element and its place."""
    flat = tf.reshape(tf.cast(values, tf.float32), [-1])
    weights = tf.sin(tf.cast(tf.range(tf.size(flat)), tf.float32))
    return [tf.shape(values), tf.reduce_mean(tf.abs(flat)), tf.reduce_mean(flat * weights)]


def outcome(action, *args, **kwargs):
    try:
        return action(*args, **kwargs)
    except (ValueError, TypeError, KeyError, RuntimeError, tf.errors.OpError) as error:
        return type(error).__name__
