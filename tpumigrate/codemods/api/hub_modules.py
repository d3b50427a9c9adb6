"""TensorFlow Hub's TensorFlow 1 interface, which left in tensorflow-hub 0.16."""

import ast
import re

from tpumigrate.analysis.facts import Facts
from tpumigrate.analysis.keras_programs import KERAS_PROGRAMS
from tpumigrate.analysis.scopes import imported_name
from tpumigrate.analysis.syntax import is_in_with
from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor
from tpumigrate.names.spelling import is_within

RULE = Rule(
    "hub-module",
    "api",
    "Keep `hub.Module`, `create_module_spec` and the rest of TensorFlow Hub's old interface.",
    "tensorflow-hub 0.15 is the last release that has it. On the estimator target that release is "
    "enough, and a note says so. On the keras target it fails to import, for want of Estimator, "
    "so every file of a project that uses the old interface imports it through "
    "`tpu_support.tf1_hub`. Modules are then read, fine-tuned and exported as before, with the "
    "same variable names. The trainer cannot run a module that holds TensorFlow 1's control flow, "
    "so a module that it may be given gets a note.",
    before='import tensorflow_hub as hub\n\nbert = hub.Module("bert")\n',
    after='from tpu_support import tf1_hub as hub\n\nbert = hub.Module("bert")\n',
    errors=(
        "module 'tensorflow_hub' has no attribute",
        "cannot import name 'estimator' from 'tensorflow.compat.v1'",
    ),
    targets=("keras", "estimator"),
)

_PACKAGE, _SUPPORT = "tensorflow_hub", "tpu_support.tf1_hub"
# What 0.15 has and 0.16 lacks: first the public names, then the submodules.
_ONLY_IN_OLD = """
    ImageModuleInfo LatestModuleExporter Module ModuleSpec add_signature attach_image_module_info
    attach_message create_module_spec create_module_spec_from_saved_model eval_function_for_module
    get_expected_image_size get_num_image_channels image_embedding_column load_module_spec
    register_module_for_export sparse_text_embedding_column text_embedding_column
    text_embedding_column_v2
    estimator feature_column feature_column_v2 image_module_info_pb2 image_util meta_graph_lib
    module module_attachment_pb2 module_def_pb2 module_impl module_spec native_module
    saved_model_lib saved_model_module tensor_info
"""
# `utils.hub.Module` is a use through another module's import.
_OLD_NAME = re.compile(rf"(^{_PACKAGE}|\.hub|\.tf1_hub)\.({'|'.join(_ONLY_IN_OLD.split())})\b")
_APPLY_MODULES = ("Module", "image_embedding_column", "text_embedding_column")
_NEEDS = "TensorFlow Hub's old interface needs `tensorflow-hub==0.15.0` and `setuptools<82`"


@RULE.on(ast.Module)
def keep_old_interface(file: Editor, _root: ast.Module) -> None:
    module = file.module
    if _PACKAGE not in module.imported_packages or file.project.locate(module.path, _PACKAGE):
        return
    imports = {
        alias: name
        for statement in module.imports()
        for alias in statement.names
        if is_within(name := imported_name(statement, alias), _PACKAGE)
    }
    if file.target == "estimator":
        if imports and _uses_old_interface(file.project.facts[module.path]):
            file.note(RULE, next(iter(imports)), f"{_NEEDS}.")
    # One environment serves the whole project, so one use decides the release for every file.
    elif imports and any(map(_uses_old_interface, file.project.facts.values())):
        _import_through_support(file, imports)


@RULE.on_call(*(f"{package}.{name}" for package in (_PACKAGE, _SUPPORT) for name in _APPLY_MODULES))
def note_old_control_flow(file: Editor, call: ast.Call) -> None:
    module = file.module
    if file.target != "keras" or module.path not in file.answer(KERAS_PROGRAMS).with_trainer:
        return
    if not any(is_in_with(module, call, manager) for manager in ("as_default", "Session")):
        file.note(
            RULE,
            call,
            "The trainer refuses a module that TensorFlow 1 exported with `tf.cond` or "
            "`tf.while_loop` in it. For such a module, use --target estimator.",
        )


def _import_through_support(file: Editor, imports: dict[ast.alias, str]) -> None:
    problem = f"{_NEEDS}. Without Estimator, it imports only through `{_SUPPORT}`."
    for alias, name in imports.items():
        if alias.name == "*":
            file.manual(RULE, alias, f"{problem} Import the names that this file uses from there.")
        elif file.fix(RULE, alias, problem):
            binding = file.module.binding_of(alias)
            member = (binding.imported or name).partition(".")[2]
            file.imports.rebind(binding, f"{_SUPPORT}:{member}")


def _uses_old_interface(facts: Facts) -> bool:
    names = (name for name in facts.other_imported_names if "hub" in name)
    return any(_OLD_NAME.search(name) or name == f"{_PACKAGE}.*" for name in names)
