"""Run the trainer of tpu_support, which the keras target uses, on the fake TPU."""

from __future__ import annotations

import contextlib
import copy
import sys
from dataclasses import dataclass
from functools import partial
from typing import Any, Iterator

from . import calls, dry_run, estimator_calls, fake_tpu, patching
from .harness import Harness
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


@contextlib.contextmanager
def _built_for_tpu(call: calls.Call, original: Any, bound: Any) -> Iterator[list[Any] | None]:
    """Gives what the host fetches from the step, if one was built."""

    def trace(_original: Any, run: Any, request: Any, iterator: Any, _fed: Any, steps: int) -> None:
        run.step_function(request, iterator, looped=steps > 1)
        results.extend([*request.targets, *request.gathered, *request.watched])
        raise estimator_calls.GraphBuilt

    results: list[Any] = []
    trainer = bound.args[0]
    run = sys.modules[original.__module__].Run
    with call.harness.setting("real_tpu_cores", call.cores), dry_run.locating_errors(call):
        on_tpu = _with_strategy(bound, lambda _config: trainer._strategy.connect())
        with patching.wrapped(run, "_call", trace):
            yield results if estimator_calls.builds_graph(call, original, on_tpu) else None


def _run(call: calls.Call, original: Any, bound: Any) -> Any:
    trainer = bound.args[0]
    if call.cores:
        support = sys.modules[original.__module__.rpartition(".")[0] + ".tpu_trainer"]
        call.context = support.TPUContext(support.Layout(), 0)  # It refuses what a TPU's does.
    if call.harness.config.mode == "trace":
        from .model_trace import capture

        capture.convert(call, trainer, bound.arguments["input_fn"])
    if not call.cores:
        return estimator_calls.run_recorded(call, original, bound)
    tpu_config = trainer.config.tpu_config
    if call.harness.config.mode == "graph":
        with _built_for_tpu(call, original, bound) as results:
            if results is not None:
                dry_run.check_model_fn(call, call.cores, results, on_tpu=True)
    call.build_for_tpu = partial(_built_for_tpu, call, original, bound)
    placed = _with_strategy(bound, None)
    one_core = placed.args[0]
    one_core.jit_compile = trainer.jit_compile or call.compiles
    one_core._batch_sizes = {
        mode: estimator_calls.one_core_batch(size, call, tpu_config)
        for mode, size in trainer._batch_sizes.items()
    }
    result = estimator_calls.run_recorded(call, original, placed)
    if call.built and call.kind == "train":
        dry_run.check_training(call, tpu_config)
    return trainer if call.kind == "train" else result


def _call_model_fn(harness: Harness, original: Any, *args: Any, **kwargs: Any) -> Any:
    with harness.setting("in_trainer", True):
        return original(*args, **kwargs)


def _patch(harness: Harness, module: Any) -> None:
    if not is_support_file(module.__file__, harness.config):
        return
    wrap, name = harness.patcher.wrap, module.__name__.rpartition(".")[2]
    if name == "strategies":
        wrap(module, "connect", _connect)
    elif name == "trainer":
        estimator_calls.wrap_calls(harness, module.Trainer, _cores, _run)
        wrap(module.Trainer, "_call_model_fn", partial(_call_model_fn, harness))
    else:
        for spec in list(vars(module).values()):
            if isinstance(spec, type) and spec.__name__.endswith("Spec"):
                constructor = "__init__" if "__init__" in vars(spec) else "__new__"
                wrap(spec, constructor, partial(record_spec_frames, harness))


def install(harness: Harness) -> None:
    for package in harness.config.support_names:
        for name in ("strategies", "specs", "trainer"):
            harness.patcher.when_imported(f".{package}.training.{name}", partial(_patch, harness))
