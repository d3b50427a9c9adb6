"""Which files share a process with Keras training, and which need a default graph or tf-keras."""

import ast
from pathlib import Path
from typing import NamedTuple

from tpumigrate.analysis.keras_era import runs_as_tf1
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.project import Project, reachable
from tpumigrate.analysis.project_analysis import ProjectAnalysis
from tpumigrate.analysis.versions import Versions
from tpumigrate.names import tables
from tpumigrate.names.replacements import api_name, dotted
from tpumigrate.names.spelling import is_tensorflow, is_within, short, support_name


def spellings(*successors: str) -> tuple[str, ...]:
    """The `api_name`s of these classes of the trainer, and of all that they replace."""
    targets = {f"tpu_support.training:{name}" for name in successors}
    old = (name for name, entry in tables.load("estimator").items() if entry.get("to") in targets)
    return (*map(short, old), *map(dotted, sorted(targets)))


TRAINERS = spellings("Trainer", "TPUTrainer")
TPU_STRATEGY = "tf.distribute.experimental.TPUStrategy"
_KERAS_ON_TPU = (TPU_STRATEGY, "tf.contrib.tpu.keras_to_tpu_model", "tpu_support.tpu_strategies")

_SESSIONS = (
    "tf.InteractiveSession",
    "tf.Session",
    "tf.get_default_session",
    "tf.keras.backend.get_session",
    "tf.python.client.session",
    "tf.train.MonitoredSession",
    "tf.train.MonitoredTrainingSession",
    "tf.train.SingularMonitoredSession",
    "tf.train.Supervisor",
    "tf_slim.evaluation",
    "tf_slim.learning.train",
)
# These fail or change in eager mode, unless they are inside a model_fn or an input_fn.
_GRAPH_ONLY = (
    "tf.data.make_initializable_iterator",
    "tf.get_variable",
    "tf.placeholder",
    "tf.placeholder_with_default",
    "tf.train.Saver",
    "tf.train.import_meta_graph",
    "tensorflow_hub.Module",
    "tpu_support.tf1_hub.Module",
)
_WRITE_EVENTS = ("tf.summary.FileWriter", "tf.summary.FileWriterCache")
_NEED_DEFAULT_GRAPH = (*_SESSIONS, *_WRITE_EVENTS, "tf.test.TestCase")
_MAKE_NO_TENSORS = (
    *(
        f"tf.{name}"
        for name in ("app", "compat", "errors", "flags", "gfile", "io.gfile", "logging")
    ),
    *(f"tf.{name}" for name in ("python_io", "io.TFRecordWriter", "get_logger", "estimator")),
    *(f"tf.train.{name}" for name in ("Example", "Feature", "Features", "BytesList")),
    *(f"tf.train.{name}" for name in ("FloatList", "Int64List")),
    *(f"tf.disable_{name}" for name in ("v2_behavior", "eager_execution")),
    "tf.keras.layers.disable_v2_dtype_behavior",
    "tf.test.main",
    "tpu_support.hparams",
    "tpu_support.training",
    "tpu_support.unavailable",
    "tpu_support.dead_ends",  # its name in trees that were migrated by an earlier release
)
_BUILT_ON_TENSORFLOW = ("tensorflow_hub", "tf_slim", "tpu_support")
_V1_LAYERS = ("tf.layers", "tf.nn.rnn_cell")
_BUILT_ON_KERAS = (
    "tf.keras",
    *_V1_LAYERS,
    "tf_slim",
    *(f"tpu_support.contrib_{name}" for name in ("crf", "cudnn_rnn", "layers", "rnn", "seq2seq")),
    "tpu_support.keras_rnn_names",
    "tpu_support.seq2seq",
)
_KERAS_LAYERS = ("tf.keras.layers", "tf.keras.models", "tf.keras.Model", "tf.keras.Sequential")
# Matched as text, since a dtype is as often a flag's value as a name. NumPy's default is float64.
_OTHER_FLOATS = ("float16", "float64", "tf.half", "tf.double", "numpy_input_fn", "pandas_input_fn")
_DTYPE_POLICIES = (
    *("set_policy(", "set_global_policy(", "mixed_float16", "mixed_bfloat16"),
    "enable_v2_dtype_behavior",
)


class Uses(NamedTuple):
    trains: bool
    """It makes an Estimator, or puts a Keras model on a TPU."""
    opens_session: bool
    needs_default_graph: bool
    makes_tensors: bool
    makes_tensors_at_import: bool
    needs_keras: bool
    needs_v1_layers: bool
    makes_keras_layers: bool
    has_other_floats: bool
    sets_dtype_policy: bool


class Programs(NamedTuple):
    uses: dict[Path, Uses]
    with_trainer: set[Path]
    """Files that share a process with Keras training."""
    with_default_graph: set[Path]
    """Files that share a process with code that builds on the default graph."""
    selecting_tf_keras: set[Path]
    """Files that need tf-keras, and the entry points that load them."""
    inferring_dtypes: set[Path]
    """Files whose Keras layers may get other floats than float32 under the trainer."""


def _any_within(name: str, prefixes: tuple[str, ...]) -> bool:
    return name.startswith(prefixes) and any(is_within(name, prefix) for prefix in prefixes)


def _has_any(names: set[str], prefixes: tuple[str, ...]) -> bool:
    return any(_any_within(name, prefixes) for name in names)


def _names(module: Module) -> dict[ast.expr, str]:
    names = {use.nodes[-1]: api_name(use.name) for use in module.references}
    if any(package in module.text for package in _BUILT_ON_TENSORFLOW):
        for identifier in module.import_roots:
            for _, nodes, _ in module.chains(identifier):
                written = module.name_of(nodes[-1]) or ""
                # A name in a shim has the `api_name` of the one that it stands for.
                if support_name(written) or _any_within(api_name(written), _BUILT_ON_TENSORFLOW):
                    names[nodes[-1]] = api_name(written)
    return names | _moving_into_tensorflow(module)


def _moving_into_tensorflow(module: Module) -> dict[ast.expr, str]:
    """Standalone Keras's names that the migration takes from `tf.keras`, such as `set_session`."""
    if "keras" not in module.text:
        return {}
    successors = tables.load("keras_paths")["names"]
    return {
        node: api_name(successor)
        for identifier in module.import_roots
        for _, nodes, _ in module.chains(identifier)
        for node in nodes
        if is_tensorflow(successor := successors.get(module.name_of(node)) or "")
    }


def _collect(module: Module) -> Uses:
    names = _names(module)
    distinct = set(names.values())

    def having(*prefixes: str) -> list[ast.expr]:
        found = {name for name in distinct if _any_within(name, prefixes)}
        return [node for node, name in names.items() if name in found] if found else []

    opens_session = bool(having(*_SESSIONS))
    trainers = having(*TRAINERS) + ([] if opens_session else having(*_KERAS_ON_TPU))
    drivers = {None, *map(module.function_of, trainers), *_named_main(module)}
    in_driver = any(module.function_of(node) in drivers for node in having(*_GRAPH_ONLY))
    harmless = set(having(*_MAKE_NO_TENSORS))
    others = [node for node in names if node not in harmless]
    called = [node for node in others if getattr(module.parents[node], "func", None) is node]
    return Uses(
        trains=bool(trainers),
        opens_session=opens_session,
        needs_default_graph=in_driver or bool(having(*_NEED_DEFAULT_GRAPH)),
        makes_tensors=bool(others),
        makes_tensors_at_import=any(module.function_of(node) is None for node in called),
        needs_keras=bool(having(*_BUILT_ON_KERAS)),
        needs_v1_layers=bool(having(*_V1_LAYERS)),
        makes_keras_layers=bool(having(*_KERAS_LAYERS)),
        has_other_floats=any(word in module.text for word in _OTHER_FLOATS),
        sets_dtype_policy=any(word in module.text for word in _DTYPE_POLICIES),
    )


def _named_main(module: Module) -> list[ast.AST]:
    return [function for function in module.nodes(ast.FunctionDef) if function.name == "main"]


def _with_reexported(project: Project, own: dict[Path, Uses]) -> dict[Path, Uses]:
    """Adds the uses of a `tf` from another module, which one file alone does not show."""
    uses = dict(own)
    for path, reached in project.uses_reexported.items():
        names, used = set(map(api_name, reached)), uses[path]
        uses[path] = used._replace(
            trains=used.trains or _has_any(names, TRAINERS),
            opens_session=used.opens_session or _has_any(names, _SESSIONS),
            needs_keras=used.needs_keras or _has_any(names, _BUILT_ON_KERAS),
            needs_v1_layers=used.needs_v1_layers or _has_any(names, _V1_LAYERS),
        )
        if all(name == "tf" or _any_within(name, _MAKE_NO_TENSORS) for name in names):
            continue
        needs_graph = _has_any(names, _NEED_DEFAULT_GRAPH)
        # Eager mode is switched off where TensorFlow is imported.
        for exporter in reachable(project.imports, [path]) & project.reexports_in_use.keys():
            uses[exporter] = uses[exporter]._replace(
                needs_default_graph=uses[exporter].needs_default_graph or needs_graph,
                makes_tensors=True,
            )
    return uses


def _conclude(project: Project, versions: Versions, own: dict[Path, Uses]) -> Programs:
    uses = _with_reexported(project, own)
    sharing_a_process = project.programs_with
    with_trainer = sharing_a_process([path for path in uses if uses[path].trains])
    # Other TensorFlow 2 code is free to move to Keras 3.
    need_tf_keras = {
        path
        for path, used in uses.items()
        if used.needs_v1_layers
        or (used.needs_keras and (path in with_trainer or runs_as_tf1(project, versions, path)))
    }
    entry_points = {
        path
        for path in reachable(project.importers, need_tf_keras)
        if project.facts[path].is_script
        or (path in project.tensorflow_files and not project.importers[path])
    }
    with_layers = {path for path in uses if uses[path].makes_keras_layers} & with_trainer
    with_other_floats = sharing_a_process([path for path in uses if uses[path].has_other_floats])
    with_policy = sharing_a_process([path for path in uses if uses[path].sets_dtype_policy])
    return Programs(
        uses,
        with_trainer,
        sharing_a_process([path for path in uses if uses[path].needs_default_graph]),
        need_tf_keras | entry_points,
        (with_layers & with_other_floats) - with_policy,
    )


KERAS_PROGRAMS = ProjectAnalysis("keras-programs", _collect, _conclude, targets=("keras",))
