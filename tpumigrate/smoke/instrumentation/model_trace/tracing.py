"""Trace one call of model_fn, and write it as JSON."""

from __future__ import annotations

import contextlib
from typing import Any, Callable, Iterator

import tensorflow.compat.v1 as tf

from ..stack import is_own_file
from . import constants, initial_values, norms, packing, training
from .call_tree import Block, CallTree, Site
from .library_calls import READERS
from .original import Built, Original
from .steps import GET_VARIABLE, Step, Steps, plain

_HOOKS = ("training_hooks", "training_chief_hooks", "evaluation_hooks", "prediction_hooks")
_EXTRAS = ("host_call", "eval_metrics", "eval_metric_ops", "scaffold_fn", *_HOOKS)  # Of a spec.


def trace(original: Original, mode: str, batch_size: int, shapes: dict[str, Any]) -> Any:
    harness = original.call.harness

    def is_followed(path: str) -> bool:
        return is_own_file(path, harness.config)

    def is_watched(function: tuple[str, str]) -> bool:
        return function in READERS or function == GET_VARIABLE or training.is_watched(function)

    initial: dict[str, Any] = {}

    def remember_initial_value(create: Callable[..., Any], **arguments: Any) -> Any:
        variable = create(**arguments)  # A warm start replaces its initial value later.
        initial[variable.op.name] = variable.initial_value
        return variable

    @contextlib.contextmanager
    def watching() -> Iterator[None]:
        creating = tf.variable_creator_scope(remember_initial_value)
        with harness.setting("in_trainer", True), creating, tree.following():
            yield

    with original.new_graph() as graph:
        tree = CallTree(graph, is_followed, is_watched, norms.SLIM_READERS)
        built = original.build(mode, batch_size, shapes, watching)
        return _Writer(tree, built, initial).as_json(batch_size)


class _Writer:
    def __init__(self, tree: CallTree, built: Built, initial: dict[str, Any]) -> None:
        self._tree, self._built, self._initial = tree, built, initial
        self._blocks: dict[Block, int] = {}

    def as_json(self, batch_size: int) -> dict[str, Any]:
        built, tree = self._built, self._tree
        unpacked = packing.unpacked(built, batch_size)
        steps = Steps(tree, {**built.fed, **unpacked})
        steps.read(built.outputs.values(), READERS)
        outputs = {name: steps.of(tensor) for name, tensor in built.outputs.items()}
        needed = steps.needed_by(outputs.values())
        constants.evaluate(needed)
        numbers = {step: number for number, step in enumerate(needed)}
        weights = {name for step in needed for name in step.weights.values()}
        weights |= {step.attrs["name"] for step in needed if step.op == "Weight"}
        return {
            "batch_size": batch_size,
            "steps": [self._step(step, numbers) for step in needed],
            "outputs": {name: numbers[step] for name, step in outputs.items()},
            "unpacked": {name: [each.name, plain(each.shape)] for name, each in unpacked.items()},
            "variables": self._variables(weights),
            **self._training(),
            "blocks": [self._block(block) for block in list(self._blocks)],
        }

    def _number(self, block: Block | None) -> int | None:
        if block and block not in self._blocks:
            self._number(block.parent)
            self._blocks[block] = len(self._blocks)
        return self._blocks[block] if block else None

    def _site(self, site: Site) -> dict[str, Any]:
        return {"block": self._number(site.block), "line": site.line}

    def _step(self, step: Step, numbers: dict[Step, int]) -> dict[str, Any]:
        return {
            "op": step.op,
            "inputs": [numbers[source] for source in step.inputs],
            "attrs": step.attrs,
            "weights": step.weights,
            "shape": step.shape,
            "dtype": step.dtype,
            "value": None if step.value is None else constants.as_json(step.value),
            "tensors": step.aliases,
            **self._site(step.site),
        }

    def _block(self, block: Block) -> dict[str, Any]:
        copied = ("kind", "name", "file", "first_line", "called_at", "scope", "sizes", "names")
        fields = {name: getattr(block, name) for name in (*copied, "ordinal")}
        return {**fields, "parent": self._number(block.parent)}

    def _variables(self, weights: set[str]) -> dict[str, Any]:
        every = {v.op.name: v for v in [*tf.global_variables(), *tf.local_variables()]}
        trainable = {variable.op.name for variable in tf.trainable_variables()}
        return {
            name: {
                "shape": plain(variable.shape),
                "dtype": plain(variable.dtype),
                "trainable": name in trainable,
                "initial": initial_values.describe(self._initial.get(name, variable.initial_value)),
                "attribute": self._tree.attributes.get(name),
                "averaged": f"{name}/ExponentialMovingAverage" in every,
                "partitioned": bool(getattr(variable, "_save_slice_info", None)),
            }
            for name, variable in every.items()
            if name in weights
        }

    def _training(self) -> dict[str, Any]:
        spec, tree = self._built.spec, self._tree
        optimization = training.optimization(tree)
        effects = training.side_effects(tree, self._built.outputs.get("loss"))
        return {
            "optimization": [
                {"name": name, "settings": settings, **self._site(site)}
                for name, settings, site in optimization
            ],
            "side_effects": [
                {"kind": kind, "subject": subject, **self._site(site)}
                for kind, subject, site in effects
            ],
            "updated": sorted(training.updated_by(spec)),
            "extras": _extras(spec),
        }


def _extras(spec: Any) -> list[str]:
    """Its parts that a Keras model has no place for. Any StepSpec has a scaffold, mostly empty."""
    initializes = getattr(getattr(spec, "scaffold", None), "init_fn", None)
    return [name for name in _EXTRAS if getattr(spec, name, None)] + ["init_fn"] * bool(initializes)
