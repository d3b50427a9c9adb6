"""TensorFlow Hub's TensorFlow 1 interface, which left in tensorflow-hub 0.16."""

import ast

from tpumigrate.codemods.rule import Rule
from tpumigrate.editing.editor import Editor

RULE = Rule(
    "hub-module",
    "api",
    "Report `hub.Module` and the rest of TensorFlow Hub's old interface.",
    "tensorflow-hub 0.15 is the last release that has it, and that release imports Estimator. So "
    "on the estimator target a pin is enough, and on the keras target the code must change.",
    before='import tensorflow_hub as hub\n\nbert = hub.Module("bert")\n',
    errors=("module 'tensorflow_hub' has no attribute",),
)

_STILL_THERE = ("KerasLayer", "load", "resolve")


@RULE.on(ast.Module)
def report_old_interface(file: Editor, _root: ast.Module) -> None:
    for name, calls in file.module.calls.items():
        package, _, member = name.partition(".")
        if package != "tensorflow_hub" or "." in member or member in _STILL_THERE:
            continue
        for call in calls:
            if file.target == "estimator":
                file.note(RULE, call, f"`hub.{member}` needs `tensorflow-hub<0.16`.")
            else:
                advice = "Use `hub.load` or `hub.KerasLayer`, or stay on --target estimator."
                file.manual(RULE, call, f"`hub.{member}` is gone from tensorflow-hub. {advice}")
