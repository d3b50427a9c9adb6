"""Run a TPUStrategy program without a TPU.

The CPU run uses MirroredStrategy on eight logical CPUs. The dry run has two passes: one traces
with the real class and returns zeros from each step, and one compiles the steps with XLA.
"""

from __future__ import annotations

import weakref
from typing import Any

import tensorflow.compat.v2 as tf
from tensorflow.python.distribute import tpu_strategy
from tensorflow.python.eager import context

from . import calls, dry_run, event_log, fake_tpu, graphs, patching, step_limit
from .config import config
from .fake_tpu import CORES_PER_HOST as CORES

_loops: list[bool] = []  # For each graph loop being traced: whether it has been cut.
_splitting: list[bool] = []
_replicating: Any = weakref.WeakSet()  # Graphs in which strategy.run was traced.
_checked: Any = weakref.WeakSet()


class _LoopRepeatsTheStep(BaseException):
    pass


def _enclosing_graphs() -> list[Any]:
    graph, found = tf.compat.v1.get_default_graph(), []
    while getattr(graph, "building_function", False):
        found.append(graph)
        graph = graph.outer_graph
    return found


def _run(original: Any, fn: Any, args: Any = (), kwargs: Any = None, **options: Any) -> Any:
    if _loops and not _loops[-1]:
        raise _LoopRepeatsTheStep
    _replicating.update(_enclosing_graphs())
    if config.mode == "graph":
        # TPUStrategy pads a batch that is short.
        dry_run.check_static_shapes([args, kwargs], first_axis=1)
        with fake_tpu.real_ops(CORES):
            return original(fn, args, kwargs, **options)
    if config.mode != "xla":
        return original(fn, args, kwargs, **options)

    # Only tensors become arguments; the rest may be anything at all.
    flat = tf.nest.flatten([args, kwargs or {}])

    def step(tensors: dict[int, Any]) -> Any:
        given = [tensors.get(index, value) for index, value in enumerate(flat)]
        return original(fn, *tf.nest.pack_sequence_as([args, kwargs or {}], given), **options)

    tensors = {index: value for index, value in enumerate(flat) if isinstance(value, tf.Tensor)}
    return tf.function(step, jit_compile=True, autograph=False)(tensors)


def _on_cpus() -> Any:
    cpus = [cpu.name for cpu in tf.config.experimental.list_logical_devices("CPU")]
    if config.mode == "cpu":
        strategy = tf.distribute.MirroredStrategy(cpus, tf.distribute.ReductionToOneDevice())
    else:
        strategy = tf.distribute.OneDeviceStrategy(cpus[0])
    strategy.extended.num_hosts = 1
    name = "run" if hasattr(strategy, "run") else "experimental_run_v2"
    patching.wrap(strategy, name, _run)
    return strategy


def _new(cls: Any, *_args: Any, **_kwargs: Any) -> Any:
    fake_tpu.asks_for_tpu(CORES)
    event_log.emit("strategy")
    return object.__new__(cls) if config.mode == "graph" else _on_cpus()


def _construct_real(original: Any, strategy: Any, *args: Any, **kwargs: Any) -> None:
    """Build a real TPUStrategy, which can be traced if variables and inputs stay on the CPU."""
    tf.config.set_soft_device_placement(True)
    original(strategy, *args, **kwargs)
    strategy._enable_packed_variable_in_eager_mode = False
    patching.wrap(strategy, "run", _run)
    on_host = tf.distribute.InputOptions(experimental_fetch_to_device=False)
    for name in ("experimental_distribute_dataset", "distribute_datasets_from_function"):
        patching.wrap(strategy, name, patching.overriding(options=on_host))


def ran_in(graph: Any) -> bool:
    return graph in _replicating


def is_for_tpu(graph: Any) -> bool:
    return config.mode == "graph" and ran_in(graph)


def check_traced(function: Any) -> Any:
    """Check a function that was traced for the TPU, and return zeros for its results."""
    if function.graph not in _checked:
        _checked.add(function.graph)
        step_limit.fake_results.append(step_limit.ZEROS)
        graphs.check_gradients_are_summed(function.graph)
        call = calls.current()
        event_log.emit("built", call=call.label if call else function.graph.name, cores=CORES)

    outputs = function.graph.structured_outputs
    return tf.nest.map_structure(fake_tpu.zeros_for, outputs, expand_composites=True)


def _list_devices(original: Any, device_type: Any = None) -> Any:
    if device_type == "TPU":
        return (original("CPU") * CORES)[:CORES]
    return original(device_type)


def _short_loop(original: Any, over: Any, test: Any, body: Any, *args: Any, **kwargs: Any) -> Any:
    """If tracing a graph loop comes to strategy.run, trace it again with fewer turns."""
    distributed = type(over).__name__.startswith("Distributed")
    if tf.executing_eagerly() or not (distributed or isinstance(over, tf.Tensor)):
        return original(over, test, body, *args, **kwargs)
    get_state, set_state = args[:2]
    state = get_state()
    _loops.append(False)
    try:
        return original(over, test, body, *args, **kwargs)
    except _LoopRepeatsTheStep:
        set_state(state)
        _loops[-1] = True
        if not distributed:
            return original(over[: config.steps], test, body, *args, **kwargs)
        batches = iter(over)
        return original(
            tf.range(config.steps), test, lambda _: body(next(batches)), *args, **kwargs
        )
    finally:
        _loops.pop()


def _split_cpu(original: Any, *args: Any, **kwargs: Any) -> Any:
    """Make the logical CPUs, after the script's own settings and before the runtime starts."""
    if config.mode == "cpu" and context.context()._context_handle is None and not _splitting:
        _splitting.append(True)
        cpu = tf.config.experimental.list_physical_devices("CPU")[0]
        if not tf.config.experimental.get_virtual_device_configuration(cpu):
            parts = [tf.config.experimental.VirtualDeviceConfiguration()] * CORES
            tf.config.experimental.set_virtual_device_configuration(cpu, parts)
    return original(*args, **kwargs)


def install() -> None:
    from tensorflow.python.autograph import operators

    for name in ("TPUStrategy", "TPUStrategyV1", "TPUStrategyV2"):
        cls = getattr(tpu_strategy, name, None)
        if cls is not None:
            cls.__new__ = staticmethod(_new)
            patching.wrap(cls, "__init__", _construct_real)
    patching.wrap(context.Context, "ensure_initialized", _split_cpu)
    patching.wrap(tf.config, "list_logical_devices", _list_devices)
    patching.wrap(operators, "for_stmt", _short_loop)
