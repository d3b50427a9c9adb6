"""Projective transforms of tf.contrib.image.

A transform is the first eight entries of the 3x3 matrix that takes an output pixel to its input
pixel. Images are HW, HWC or NHWC, and pixels from outside them are zero.
"""

from __future__ import annotations

import functools
from typing import Any

import tensorflow.compat.v1 as tf


def _as_rows(values: Any, rank: int, what: str) -> tf.Tensor:
    """`values` as float32 with a leading batch axis, making `rank` axes in all."""
    values = tf.convert_to_tensor(values, tf.float32)
    if values.shape.ndims not in (rank - 1, rank):
        raise TypeError(f"{what} should have rank {rank - 1} or {rank}.")
    return values if values.shape.ndims == rank else values[None]


def _as_batch(images: tf.Tensor) -> tf.Tensor:
    if images.shape.ndims not in (2, 3, 4):
        raise TypeError("Images should have a known rank between 2 and 4.")
    if images.shape.ndims == 2:
        images = images[:, :, None]
    return images if images.shape.ndims == 4 else images[None]


def transform(
    images: Any,
    transforms: Any,
    interpolation: str = "NEAREST",
    output_shape: Any = None,
    name: str | None = None,
) -> tf.Tensor:
    with tf.name_scope(name, "transform"):
        images = tf.convert_to_tensor(images)
        batch = _as_batch(images)
        result = tf.raw_ops.ImageProjectiveTransformV2(
            images=batch,
            transforms=_as_rows(transforms, 2, "Transforms"),
            output_shape=tf.shape(batch)[1:3] if output_shape is None else output_shape,
            interpolation=interpolation.upper(),
        )
        if output_shape is None:
            result.set_shape(batch.shape)
        if images.shape.ndims == 2:
            return result[0, :, :, 0]
        return result if images.shape.ndims == 4 else result[0]


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> tf.Tensor:
    """Counterclockwise turns, in radians, about the centre of the image."""
    with tf.name_scope(name, "angles_to_projective_transforms"):
        angles = _as_rows(angles, 1, "Angles")
        cos, sin, zero = tf.cos(angles), tf.sin(angles), tf.zeros_like(angles)
        right, bottom = image_width - 1, image_height - 1
        x_shift = (right - (cos * right - sin * bottom)) / 2
        y_shift = (bottom - (sin * right + cos * bottom)) / 2
        return tf.stack([cos, -sin, x_shift, sin, cos, y_shift, zero, zero], axis=1)


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> tf.Tensor:
    with tf.name_scope(name, "translations_to_projective_transforms"):
        translations = _as_rows(translations, 2, "Translations")
        dx, dy = translations[:, 0], translations[:, 1]
        zero, one = tf.zeros_like(dx), tf.ones_like(dx)
        return tf.stack([one, zero, -dx, zero, one, -dy, zero, zero], axis=1)


def rotate(
    images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None
) -> tf.Tensor:
    with tf.name_scope(name, "rotate"):
        images = tf.convert_to_tensor(images)
        size = tf.cast(tf.shape(_as_batch(images)), tf.float32)
        turns = angles_to_projective_transforms(angles, size[1], size[2])
        return transform(images, turns, interpolation)


def translate(
    images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None
) -> tf.Tensor:
    with tf.name_scope(name, "translate"):
        return transform(images, translations_to_projective_transforms(translations), interpolation)


def flat_transforms_to_matrices(transforms: Any) -> tf.Tensor:
    rows = tf.reshape(transforms, [-1, 8])
    return tf.reshape(tf.pad(rows, [[0, 0], [0, 1]], constant_values=1), [-1, 3, 3])


def matrices_to_flat_transforms(transform_matrices: Any) -> tf.Tensor:
    rows = tf.reshape(transform_matrices, [-1, 9])
    return rows[:, :8] / rows[:, 8:]


def compose_transforms(*transforms: Any) -> tf.Tensor:
    matrices = map(flat_transforms_to_matrices, transforms)
    return matrices_to_flat_transforms(functools.reduce(tf.matmul, matrices))
