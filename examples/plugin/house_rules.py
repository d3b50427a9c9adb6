"""A plug-in for a team whose TensorFlow 1 code called a helper library that is gone."""

import ast

from tpumigrate.codemod import Editor, Rule

RULE = Rule(
    "house-tpu-config",
    "api",
    "Replace `house.tpu_config` with the class that it wrapped.",
    "It only passed its arguments on to `tf.contrib.tpu.TPUConfig`. The built-in rules take that "
    "name to either target in the next pass.",
)


@RULE.on_call("house.tpu_config")
def unwrap(file: Editor, call: ast.Call) -> None:
    if file.fix(RULE, call, "`house.tpu_config` only made a `TPUConfig`."):
        file.replace(call.func, file.spell("tf:contrib.tpu.TPUConfig", call))
