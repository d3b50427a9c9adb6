"""Say how the original was trained, and what the module does not do as the original did."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tpumigrate.keras_model.graph.interface import Interface
from tpumigrate.keras_model.graph.nodes import Graph, Node
from tpumigrate.keras_model.graph.traces import EVALUATE, PREDICT, TRAIN, Traces

Locate = Callable[[str, int], str]  # From a traced file and line to the user's own "path:line".

_SIDE_EFFECTS = {
    "objective": (
        "The gradients at {places} are not those of the loss that model_fn returns, which is what"
        " `fit` minimizes."
    ),
    "constraint": "The constraints on {subjects} are left out.",
    "cores": "model_fn asks for the number of cores at {places}, and was traced on one.",
    "assertion": "The assertions at {places} are not made.",
    "summary": "The summaries and prints at {places} are left out.",
    "update": "The updates at {places} are not made, so training does not assign to {subjects}.",
}
_HOOKS = ("training_hooks", "training_chief_hooks", "evaluation_hooks", "prediction_hooks")
_EXTRAS = {
    "host_call": "The host_call is left out: use a callback.",
    **dict.fromkeys(_HOOKS, "The hooks are left out: use callbacks."),
    **dict.fromkeys(("scaffold_fn", "init_fn"), "The scaffold is left out: load weights yourself."),
    "eval_metrics": "The metrics are left out: give `compile` yours.",
    "eval_metric_ops": "The metrics are left out: give `compile` yours.",
}
_MODE_NAMES = {TRAIN: "train", EVALUATE: "evaluate", PREDICT: "predict"}


class About(NamedTuple):
    origin: str
    optimization: list[str]
    differences: tuple[str, ...]


def _some(names: list[str], shown: int = 3) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:shown]) + f" and {len(distinct) - shown} more" * (
        len(distinct) > shown
    )


def _place(trace: dict[str, Any], site: dict[str, Any], locate: Locate) -> str:
    if site["block"] is None:
        return "a library"
    return locate(trace["blocks"][site["block"]]["file"], site["line"])


def _places(nodes: list[Node], locate: Locate) -> str:
    return _some([locate(*node.frames[0]) if node.frames else "a library" for node in nodes], 1)


def origin(traces: Traces, locate: Locate) -> str:
    blocks = traces.recorded[traces.modes[0]][0]["blocks"]
    if not blocks:
        return "a model_fn"
    return f"{blocks[0]['name']} at {locate(blocks[0]['file'], blocks[0]['first_line'])}"


def optimization(traces: Traces, locate: Locate) -> list[str]:
    found: dict[str, str] = {}
    for trace in traces.recorded.get(TRAIN, [])[:1]:
        for each in trace["optimization"]:
            settings = ", ".join(f"{name}={_short(v)}" for name, v in each["settings"].items())
            called = (
                f"{each['name']}({settings})"
                if each["name"]
                else "a learning rate schedule of its own"
            )
            place = _place(trace, each, locate)
            if each["name"] or place not in found:  # A library's schedule is named already.
                found[place] = f"{found.get(place, '')}{called}, "
    return [f"{calls}at {place}" for place, calls in found.items()]


def _short(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def differences(
    traces: Traces, graph: Graph, interface: Interface, locate: Locate
) -> tuple[str, ...]:
    found = [*_of_traces(traces, graph, locate), *_of_weights(traces, graph, locate)]
    if interface.reads_labels:
        found.append("A layer reads the labels, so the model takes them among its features.")
    return tuple(dict.fromkeys(found))


def _of_traces(traces: Traces, graph: Graph, locate: Locate) -> Iterator[str]:
    firsts = [pair[0] for pair in traces.recorded.values()]
    for mode, name in _MODE_NAMES.items():
        if mode in traces.refused_modes:
            place = traces.failed_at.get(mode)
            where = f", and fails at {locate(*place)}" if place else ""
            yield f"model_fn does not {name}{where}: {traces.refused_modes[mode]}"
    # Training may assign to a variable that only inference reads, such as a moving mean.
    subjects = {"", *graph.variables}
    felt = [(t, each) for t in firsts for each in t["side_effects"] if each["subject"] in subjects]
    for kind, text in _SIDE_EFFECTS.items():
        effects = [(trace, each) for trace, each in felt if each["kind"] == kind]
        if effects:
            places = _some([_place(trace, each, locate) for trace, each in effects])
            yield text.format(places=places, subjects=_some([e["subject"] for _, e in effects]))
    for trace in traces.recorded.get(PREDICT, [])[:1]:
        outputs = trace["outputs"].items()
        if texts := [name for name, at in outputs if trace["steps"][at]["dtype"] == "string"]:
            yield f"Strings are not returned, since only TensorFlow has them: {_some(texts)}."
    yield from (_EXTRAS[name] for trace in firsts for name in trace["extras"])
    if any(trace["unpacked"] for trace in firsts):
        yield "input_fn transposes its batches for a TPU. The model takes them batch first."
    sums = [(t, step) for t in firsts for step in t["steps"] if step["op"] == "CrossReplicaSum"]
    if sums:
        places = _some([_place(trace, step, locate) for trace, step in sums])
        yield f"The sums over all cores at {places} are taken on each core alone."


def _of_weights(traces: Traces, graph: Graph, locate: Locate) -> Iterator[str]:
    variables = graph.variables.values()
    norms = [node for node in graph.nodes if "moving_mean" in node.weights]
    training = [node for node in norms if node.attrs["keywords"] != "training=False"]
    if fused := [node for node in training if node.attrs["fused"]]:
        yield (
            f"The batch norm at {_places(fused, locate)} kept an unbiased moving variance. Keras's"
            " is smaller by (n - 1) / n, for n values per channel in a batch."
        )
    updated = traces.recorded[TRAIN][0]["updated"] if TRAIN in traces.modes else None
    if updated is not None:
        if stale := [node for node in training if node.weights["moving_mean"].name not in updated]:
            yield (
                f"The original's train_op never updated the batch norm at {_places(stale, locate)}."
                " Keras does."
            )
        if frozen := [v.name for v in variables if v.trainable and v.name not in updated]:
            yield f"The original's train_op left {_some(frozen)} alone. Here they are trainable."
    if "global_step" in graph.variables:
        yield "The model reads global_step, which is now a weight that nothing counts up."
    if unknown := [variable.name for variable in variables if variable.initializer is None]:
        yield f"Without a checkpoint, another initializer draws {_some(unknown)}."
    grus = [node for node in graph.nodes if "candidate_kernel" in node.weights]
    if any(n.weights["gate_kernel"].initial != n.weights["candidate_kernel"].initial for n in grus):
        yield "Without a checkpoint, a GRU's candidate starts from the initializer of its gates."
    if any(variable.averaged for variable in variables):
        yield (
            "The original kept moving averages of its weights. load_checkpoint takes them if it"
            " is given averaged=True, and Keras's optimizers keep them with use_ema=True."
        )
