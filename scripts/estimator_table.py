"""Write tpumigrate/data/estimator.json. Run it on TensorFlow 2.15.

Successors are listed once, by public name. Every other path to the same object, in Estimator's
private modules too, is found by identity.
"""

from __future__ import annotations

import functools
import importlib
import json
import pkgutil
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

import tensorflow as tf
import tensorflow_estimator
from tensorflow_estimator.python.estimator import estimator as estimator_module
from tensorflow_estimator.python.estimator.tpu import tpu_context

TABLE = Path(__file__).resolve().parent.parent / "tpumigrate" / "data" / "estimator.json"

RENAMED = {
    "Estimator": "Trainer",
    "EstimatorSpec": "StepSpec",
    "tpu.RunConfig": "TPURunConfig",
    "tpu.TPUEstimator": "TPUTrainer",
    "tpu.TPUEstimatorSpec": "TPUStepSpec",
}
SAME_NAME = """
    BestExporter EvalSpec Exporter FinalExporter LatestExporter ModeKeys RunConfig TrainSpec
    WarmStartSettings add_metrics train_and_evaluate
    tpu.InputPipelineConfig tpu.TPUConfig inputs.numpy_input_fn inputs.pandas_input_fn
    export.ClassificationOutput export.ExportOutput export.PredictOutput export.RegressionOutput
    export.ServingInputReceiver export.TensorServingInputReceiver
    export.build_parsing_serving_input_receiver_fn export.build_raw_serving_input_receiver_fn
    experimental.make_early_stopping_hook experimental.stop_if_higher_hook
    experimental.stop_if_lower_hook experimental.stop_if_no_decrease_hook
    experimental.stop_if_no_increase_hook
"""

GONE = "It left TensorFlow with Estimator. Port it by hand, or use --target estimator."
CANNED = (
    "Canned estimators left TensorFlow with Estimator. Write the model as a model_fn or in Keras, "
    "or use --target estimator."
)
HEAD = "Heads left TensorFlow with Estimator. Compute the loss and the metrics in model_fn."
ADVICE_BY_WORD = {
    "Head": HEAD,
    "Embedding": "Port TPU embedding columns to tf.tpu.experimental.embedding.TPUEmbedding.",
    "InMemory": "Call `evaluate` from a CheckpointSaverListener, or use `train_and_evaluate`.",
    "parse_example_spec": "Use tf.feature_column.make_parse_example_spec, and add the label.",
    **dict.fromkeys(["Baseline", "DNN", "KMeans", "Linear", "RNN", "logit_fn"], CANNED),
}
# Names outside tf.estimator that only the keras target has to replace.
OUTSIDE_ESTIMATOR = {
    "tensorflow.feature_column.shared_embedding_columns": {
        "to": "tpu_support.feature_columns:shared_embedding_columns"
    },
    "tensorflow.keras.estimator.model_to_estimator": {
        "advice": "Call the Keras model's own `fit`, `evaluate` and `predict`."
    },
    **{
        f"tensorflow.contrib.tpu.{module}{name}": {"to": f"tpu_support.tpu_strategies:{name}"}
        for module in ("", "python.tpu.keras_support.")
        for name in ("TPUDistributionStrategy", "keras_to_tpu_model")
    },
}


def members(module: ModuleType, prefix: str) -> Iterator[tuple[str, Any]]:
    """A public module's names, and those of the modules in it."""
    for name in dir(module):
        if not name.startswith("_"):
            value = getattr(module, name)
            yield f"{prefix}.{name}", value
            if isinstance(value, ModuleType):
                yield from members(value, f"{prefix}.{name}")


def private_modules() -> Iterator[tuple[str, ModuleType]]:
    root = f"{tensorflow_estimator.__name__}.python.estimator"
    package = importlib.import_module(root)
    yield root, package
    for found in pkgutil.walk_packages(package.__path__, f"{root}."):
        if not found.name.startswith(f"{root}.api."):
            yield found.name, importlib.import_module(root if "test" in found.name else found.name)


def successors() -> dict[int, str]:
    """The place of each replacement, keyed by the `id` of the object that it replaces."""
    names = {**{path: path.rpartition(".")[2] for path in SAME_NAME.split()}, **RENAMED}
    found = {
        id(functools.reduce(getattr, path.split("."), tf.compat.v1.estimator)): name
        for path, name in names.items()
    }
    found[id(tf.estimator.Estimator)] = "Trainer"
    found[id(estimator_module._load_global_step_from_checkpoint_dir)] = "saved_global_step"
    found[id(tpu_context.TPUContext)] = "TPUContext"
    found = {identity: f"tpu_support.training:{name}" for identity, name in found.items()}
    for name in dir(tf.compat.v1.estimator):
        if not name.startswith("_") and hasattr(tf.compat.v1.train, name):
            value = getattr(tf.compat.v1.estimator, name)
            if not isinstance(value, ModuleType):
                found[id(value)] = f"tf:train.{name}"
    return found


def main() -> None:
    known = successors()
    module_entry = {"module": True, "advice": GONE}
    table: dict[str, dict[str, Any]] = dict(OUTSIDE_ESTIMATOR)
    for prefix in ("tensorflow.estimator", "tensorflow_estimator.estimator"):
        table[prefix] = module_entry
        for api in (tf.compat.v1.estimator, tf.estimator):
            for name, value in members(api, prefix):
                advice = [text for word, text in ADVICE_BY_WORD.items() if word in name]
                if isinstance(value, ModuleType):
                    table[name] = {"module": True}
                elif id(value) in known:
                    table[name] = {"to": known[id(value)]}
                elif advice:
                    table[name] = {"advice": advice[0]}
    table["tensorflow_estimator"] = table["tensorflow_estimator.python"] = module_entry
    for path, module in private_modules():
        for prefix in (path, path.replace("tensorflow_estimator", "tensorflow")):
            table[prefix] = {"module": True, "advice": CANNED if ".canned" in path else GONE}
            for name, value in vars(module).items():
                if id(value) in known and ".canned" not in path:
                    table[f"{prefix}.{name}"] = {"to": known[id(value)]}
    lines = [f"{json.dumps(name)}: {json.dumps(table[name])}" for name in sorted(table)]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
