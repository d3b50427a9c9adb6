"""Sets up the graph in which input_fn and model_fn are called.

Keras can only run TensorFlow 2's control flow, where each branch or loop body is a graph of its
own. On TensorFlow 1 it was part of the main graph, and so shared its names and its random seeds.
Both are restored here.
"""

from __future__ import annotations

import contextlib
import itertools
import random
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import tensorflow.compat.v1 as tf

from . import internals

T = TypeVar("T")

_OP_SEEDS_PER_BODY = 100_003
# A branch of tf.switch_case, which was a graph of its own on TensorFlow 1 too.
_SWITCH_BRANCH = re.compile(r"branch\d+_\d+$")


@contextlib.contextmanager
def built_in_new_graph(build: Callable[[], T], seed: int | None, checkpoint: Any) -> Iterator[T]:
    """Yields the result of `build`, called in a new graph that stays the default.

    A variable that is made in a branch or loop gets its TensorFlow 1 name, such as
    `cond/beta1_power`. If `checkpoint` has no such name, it may have TensorFlow 2's, such as
    `beta1_power`. Then `build` is called again, in a graph that uses those.
    """
    with _new_graph(seed, tf1_names=True) as scopes:
        result = build()
        if not (checkpoint and _lacks_variables_within(tuple(scopes), checkpoint)):
            yield result
            return
    tf.logging.info("Rebuilding the graph with TensorFlow 2's variable names for %s.", checkpoint)
    with _new_graph(seed, tf1_names=False):
        yield build()


def _lacks_variables_within(scopes: tuple[str, ...], checkpoint: Any) -> bool:
    """Whether the graph has variables in these name scopes, and the checkpoint has none."""
    if not any(variable.name.startswith(scopes) for variable in tf.global_variables()):
        return False
    return not any(name.startswith(scopes) for name, _ in tf.train.list_variables(checkpoint))


@contextlib.contextmanager
def _new_graph(seed: int | None, tf1_names: bool) -> Iterator[list[str]]:
    """Enters a graph with a global step. Yields the growing list of its bodies' name scopes."""
    graph = tf.Graph()
    sharing_names, scopes = {graph}, []
    first_op_seeds = itertools.count(_OP_SEEDS_PER_BODY, _OP_SEEDS_PER_BODY)

    def prepare(body: Any) -> None:
        # Each graph counts its op seeds from 0, so two bodies would draw the same numbers.
        internals.set_next_op_seed(body, next(first_op_seeds))
        if tf1_names and body.outer_graph in sharing_names and not _SWITCH_BRANCH.search(body.name):
            internals.share_names(body)
            sharing_names.add(body)
            scopes.append(f"{body.get_name_scope()}/")

    with contextlib.ExitStack() as stack:
        stack.enter_context(graph.as_default())
        stack.enter_context(tf.variable_creator_scope(_as_resource))
        stack.enter_context(internals.on_new_body(prepare))
        stack.enter_context(internals.keras_seeds_from(_next_seeded_generator))
        # Other code in the process may have called disable_v2_behavior.
        if not tf.control_flow_v2_enabled():
            tf.enable_control_flow_v2()
            stack.callback(tf.disable_control_flow_v2)
        tf.set_random_seed(seed)
        tf.train.create_global_step()
        yield scopes


def _as_resource(create: Callable[..., Any], **arguments: Any) -> Any:
    return create(**{**arguments, "use_resource": True})


def _next_seeded_generator() -> random.Random | None:
    """A generator that follows from the graph's seed, as Keras initializers did on TensorFlow 1."""
    if tf.get_default_graph().seed is None:
        return None
    return random.Random(str(tf.random.get_seed(None)))
