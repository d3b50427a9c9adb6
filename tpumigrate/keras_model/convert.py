"""From the traces of a model_fn to the source of a Keras 3 module."""

from dataclasses import dataclass
from typing import Any

from tpumigrate.keras_model.graph import batch_size, modes, regularizers, simplify
from tpumigrate.keras_model.graph.interface import drop_other_metric_inputs, split
from tpumigrate.keras_model.graph.traces import Traces
from tpumigrate.keras_model.structure.model import fold_model
from tpumigrate.keras_model.translation import initializers, stock_layers, strided_pointwise
from tpumigrate.keras_model.writing import notes
from tpumigrate.keras_model.writing.module import write_module


@dataclass(frozen=True)
class Conversion:
    source: str
    interface: dict[str, Any]  # Which of the original's tensors the model takes and returns.
    differences: tuple[str, ...]  # What the model does not do as the original did.
    variables: int


def convert(recorded: dict[str, Any], name: str, locate: notes.Locate) -> Conversion:
    """`name` is the module's. Raises `CannotConvert`."""
    traces = Traces(recorded)
    graphs = {mode: batch_size.for_any_batch(*traces.graphs(mode)) for mode in traces.modes}
    for each in graphs.values():
        simplify.simplify(each)
    graph = modes.merge(graphs)
    drop_other_metric_inputs(graph)
    regularizers.move_to_variables(graph)
    initializers.choose(graph.variables.values())
    strided_pointwise.subsample_first(graph)
    stock_layers.recognize(graph)
    interface = split(graph)
    differences = notes.differences(traces, graph, interface, locate)
    about = notes.About(
        notes.origin(traces, locate), notes.optimization(traces, locate), differences
    )
    source = write_module(fold_model(graph, interface), interface, name, about)
    return Conversion(source, interface.as_json(), differences, len(graph.variables))
