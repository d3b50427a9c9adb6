"""Run the trainer of tpu_support, which the keras target uses, on the fake TPU."""

from __future__ import annotations

import copy
import sys
from dataclasses import dataclass
from typing import Any, Callable

from . import calls, dry_run, estimator_calls, fake_tpu, patching
from .config import config
from .model_fn import MODES, record_spec_frames
from .stack import is_support_file


@dataclass
class _Connection:
    """Replaces the strategy that `connect` returns, so that each stage can choose its own."""

    cores: int
    connect: Any


def _connect(original: Any, resolver: Any, num_cores: int | None = None) -> _Connection:
    return _Connection(num_cores or fake_tpu.CORES_PER_HOST, lambda: original(resolver, num_cores))


def _cores(trainer: Any, kind: str) -> int:
    chosen = trainer.strategy_for(MODES[kind])
    return chosen.cores if isinstance(chosen, _Connection) else 0


def _with_strategy(bound: Any, chosen: Any) -> Any:
    """The same bound arguments, with `self` a copy of the trainer that uses `chosen`."""
    trainer = copy.copy(bound.args[0])
    trainer._strategy = chosen
    placed = copy.copy(bound)
    placed.arguments = {**bound.arguments, "self": trainer}
    return placed


def _dry_run(call: calls.Call, original: Any, bound: Any) -> None:
    def trace(_original: Any, run: Any, request: Any, iterator: Any, _fed: Any, steps: int) -> None:
        run.step_function(request, iterator, looped=steps > 1)
        raise estimator_calls.GraphBuilt

    trainer = bound.args[0]
    run = sys.modules[original.__module__].Run
    with fake_tpu.real_ops(call.cores), dry_run.locating_errors(call):
        on_tpu = _with_strategy(bound, lambda _config: trainer._strategy.connect())
        with patching.wrapped(run, "_call", trace):
            if estimator_calls.builds_graph(call, original, on_tpu):
                dry_run.check_model_fn(call, call.cores)


def _run(call: calls.Call, original: Any, bound: Any) -> Any:
    if not call.cores:
        return estimator_calls.run_recorded(call, original, bound)
    trainer, tpu_config = bound.args[0], bound.args[0].config.tpu_config
    if config.mode == "graph":
        _dry_run(call, original, bound)
    placed = _with_strategy(bound, None)
    one_core, pipeline = placed.args[0], tpu_config.per_host_input_for_training
    one_core.jit_compile = trainer.jit_compile or config.mode == "graph"
    one_core._batch_sizes = {
        mode: estimator_calls.one_core_batch(size, call, pipeline)
        for mode, size in trainer._batch_sizes.items()
    }
    result = estimator_calls.run_recorded(call, original, placed)
    if call.built and call.kind == "train":
        dry_run.check_long_loop(call, tpu_config.iterations_per_loop)
    return trainer if call.kind == "train" else result


def _call_model_fn(original: Any, *args: Any, **kwargs: Any) -> Any:
    fake_tpu.in_trainer.append(True)
    try:
        return original(*args, **kwargs)
    finally:
        fake_tpu.in_trainer.pop()


def _patch_trainer(module: Any) -> None:
    estimator_calls.wrap_calls(module.Trainer, _cores, _run)
    patching.wrap(module.Trainer, "_call_model_fn", _call_model_fn)


def _patch_specs(module: Any) -> None:
    for name, spec in list(vars(module).items()):
        if name.endswith("Spec") and isinstance(spec, type):
            patching.wrap(
                spec, "__init__" if "__init__" in vars(spec) else "__new__", record_spec_frames
            )


def _patch_strategies(module: Any) -> None:
    patching.wrap(module, "connect", _connect)


def _when_imported(name: str, patch: Callable[[Any], None]) -> None:
    def patch_if_support(module: Any) -> None:
        if is_support_file(module.__file__):
            patch(module)

    for package in config.support_names:
        patching.when_imported(f".{package}.training.{name}", patch_if_support)


def install() -> None:
    _when_imported("strategies", _patch_strategies)
    _when_imported("specs", _patch_specs)
    _when_imported("trainer", _patch_trainer)
