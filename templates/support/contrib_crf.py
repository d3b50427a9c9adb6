"""The linear-chain conditional random field of tf.contrib.crf.

Scores are [batch, time, tags]; transition_params[i, j] scores tag j after tag i.
"""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
import tensorflow.compat.v1 as tf


def _masked_sum(scores: tf.Tensor, lengths: Any, skipped: int) -> tf.Tensor:
    mask = tf.sequence_mask(lengths, tf.shape(scores)[1] + skipped, scores.dtype)
    return tf.reduce_sum(scores * mask[:, skipped:], 1)


def crf_unary_score(tag_indices: Any, sequence_lengths: Any, inputs: Any) -> tf.Tensor:
    inputs = tf.convert_to_tensor(inputs)
    chosen = tf.one_hot(tag_indices, tf.shape(inputs)[2], True, False)
    scores = tf.reduce_sum(tf.where(chosen, inputs, tf.zeros_like(inputs)), 2)
    return _masked_sum(scores, sequence_lengths, 0)


def crf_binary_score(tag_indices: Any, sequence_lengths: Any, transition_params: Any) -> tf.Tensor:
    tags = tf.convert_to_tensor(tag_indices)
    pairs = tf.stack([tags[:, :-1], tags[:, 1:]], axis=2)
    return _masked_sum(
        tf.gather_nd(tf.convert_to_tensor(transition_params), pairs), sequence_lengths, 1
    )


def crf_sequence_score(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any
) -> tf.Tensor:
    unary = crf_unary_score(tag_indices, sequence_lengths, inputs)
    return unary + crf_binary_score(tag_indices, sequence_lengths, transition_params)


def _forward(
    scores: tf.Tensor, lengths: tf.Tensor, transitions: Any, combine: Callable[..., tf.Tensor]
) -> tf.Tensor:
    """[time, batch, tags]: the combined score of the paths to each tag.

    Past the end of a sequence, its last scores are repeated.
    """

    def step(before: tf.Tensor, now: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        time, score = now
        after = score + combine(before[:, :, None] + transitions, axis=1)
        return tf.where((time > 0) & (time < lengths), after, before)

    by_time = tf.transpose(scores, [1, 0, 2])
    return tf.scan(step, (tf.range(tf.shape(by_time)[0]), by_time), by_time[0])


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> tf.Tensor:
    lengths = tf.cast(sequence_lengths, tf.int32)
    totals = _forward(tf.convert_to_tensor(inputs), lengths, transition_params, tf.reduce_logsumexp)
    norm = tf.reduce_logsumexp(totals[-1], axis=1)
    return tf.where(lengths > 0, norm, tf.zeros_like(norm))


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any = None
) -> tuple[tf.Tensor, Any]:
    inputs = tf.convert_to_tensor(inputs)
    if transition_params is None:
        transition_params = tf.get_variable("transitions", [int(inputs.shape[2])] * 2)
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_decode(
    potentials: Any, transition_params: Any, sequence_length: Any
) -> tuple[tf.Tensor, tf.Tensor]:
    """The best tags, zero past each sequence's end, and their score."""
    potentials = tf.convert_to_tensor(potentials)
    lengths = tf.cast(sequence_length, tf.int32)
    best = _forward(potentials, lengths, transition_params, tf.reduce_max)
    into = tf.transpose(transition_params)

    def step_back(following: tf.Tensor, now: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        time, score = now
        score = tf.where(time < lengths - 1, score + tf.gather(into, following), score)
        return tf.argmax(score, axis=1, output_type=tf.int32)

    steps = tf.shape(best)[0]
    tags = tf.scan(step_back, (tf.range(steps), best), tf.zeros_like(lengths), reverse=True)
    tags = tf.transpose(tags) * tf.sequence_mask(tf.maximum(lengths, 1), steps, tf.int32)
    tags.set_shape(potentials.shape[:2])
    return tags, tf.reduce_max(best[-1], axis=1)


def viterbi_decode(score: Any, transition_params: Any) -> tuple[list[int], float]:
    """crf_decode for one NumPy sequence of shape [time, tags]."""
    best = [score[0]]
    for now in score[1:]:
        best.append(now + np.max(best[-1][:, None] + transition_params, axis=0))
    tags = [np.argmax(best[-1])]
    for before in reversed(best[:-1]):
        tags.append(np.argmax(before + transition_params[:, tags[-1]]))
    return tags[::-1], np.max(best[-1])
