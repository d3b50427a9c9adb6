"""tf.contrib.tfprof, on top of tf.profiler."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import tensorflow.compat.v1 as tf

_Options = tf.profiler.ProfileOptionBuilder
FLOAT_OPS_OPTIONS = _Options.float_operation()
PRINT_ALL_TIMING_MEMORY = _Options.time_and_memory()
TRAINABLE_VARS_PARAMS_STAT_OPTIONS = _Options.trainable_variables_parameter()

_VIEWS = {
    "code": "profile_python",
    "graph": "profile_graph",
    "op": "profile_operations",
    "scope": "profile_name_scope",
}


def print_model_analysis(
    graph: tf.Graph,
    run_meta: Any = None,
    op_log: Any = None,
    tfprof_cmd: str = "scope",
    tfprof_options: Any = None,
) -> Any:
    options = tfprof_options or TRAINABLE_VARS_PARAMS_STAT_OPTIONS
    return tf.profiler.profile(graph, run_meta, op_log, tfprof_cmd, options)


class ProfileContext:
    """Inside the `with` block, traces the chosen calls of Session.run, counted from 0."""

    def __init__(
        self,
        profile_dir: str,
        trace_steps: Iterable[int] | None = None,
        dump_steps: Iterable[int] | None = None,
        enabled: bool = True,
        debug: bool = False,
    ) -> None:
        self._folder = profile_dir
        self._trace_steps = set(range(10, 101, 10) if trace_steps is None else trace_steps)
        self._dump_steps = set([100] if dump_steps is None else dump_steps)
        self._enabled = enabled
        self._step = 0
        self._reports: list[tuple[str, Any, set[int]]] = []
        self._profiles: dict[str, dict[int, Any]] = {view: {} for view in _VIEWS}
        self.profiler: Any = None

    def trace_next_step(self) -> None:
        self._trace_steps.add(self._step)

    def dump_next_step(self) -> None:
        self._dump_steps.add(self._step)

    def add_auto_profiling(self, cmd: str, options: Any, profile_steps: Iterable[int]) -> None:
        steps = set(profile_steps)
        self._reports.append((cmd, options, steps))
        self._trace_steps |= steps

    def get_profiles(self, cmd: str) -> dict[int, Any]:
        return self._profiles[cmd]

    def _run(
        self,
        session: Any,
        fetches: Any,
        feed_dict: Any = None,
        options: Any = None,
        run_metadata: Any = None,
    ) -> Any:
        step, self._step = self._step, self._step + 1
        if step in self._trace_steps:
            traced = tf.RunOptions()
            traced.MergeFrom(options or tf.RunOptions())
            traced.trace_level = tf.RunOptions.FULL_TRACE
            options, run_metadata = traced, run_metadata or tf.RunMetadata()
        result = self._plain_run(session, fetches, feed_dict, options, run_metadata)
        if self.profiler is None and step in self._trace_steps | self._dump_steps:
            self.profiler = tf.profiler.Profiler(session.graph)
        if step in self._trace_steps:
            self.profiler.add_step(step, run_metadata)
        if step in self._dump_steps:
            tf.io.gfile.makedirs(self._folder)
            with tf.io.gfile.GFile(os.path.join(self._folder, f"profile_{step}"), "wb") as file:
                file.write(self.profiler.serialize_to_string())
        for view, view_options, steps in self._reports:
            if step in steps:
                self._profiles[view][step] = getattr(self.profiler, _VIEWS[view])(view_options)
        return result

    def __enter__(self) -> ProfileContext:
        self._plain_run = tf.Session.run
        if self._enabled:
            tf.Session.run = lambda *args, **kwargs: self._run(*args, **kwargs)
        return self

    def __exit__(self, *exception: object) -> None:
        tf.Session.run = self._plain_run
