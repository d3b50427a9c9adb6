"""Whether TensorFlow 1's behaviour can make any difference to a file."""

import ast
import re
import sys

from tpumigrate.analysis.module import Module
from tpumigrate.analysis.project import Project
from tpumigrate.names.replacements import api_name
from tpumigrate.names.spelling import is_tensorflow, support_name

_NO_TENSORS = re.compile(
    r"tf\.(app|flags|logging|get_logger|gfile|io\.gfile|errors|python_io|__version__"
    r"|io\.(TFRecord\w+|tf_record_iterator)|compat\.as_\w+|disable_v2_behavior"
    r"|train\.((Sequence)?Example|Feature\w*|\w+List)|test\.(main|TestCase|get_temp_dir))\b"
)
_METHODS_THAT_RUN_TENSORS = {"session", "test_session", "cached_session", "evaluate"}
# Any other package may be built on TensorFlow.
_NOT_ON_TENSORFLOW = {
    *sys.stdlib_module_names,
    *("PIL", "absl", "cv2", "h5py", "matplotlib", "nltk", "numpy", "pandas", "regex", "requests"),
    *("scipy", "sentencepiece", "six", "sklearn", "tqdm", "yaml"),
} - {"importlib", "imp", "runpy"}


def may_make_tensors(module: Module, project: Project) -> bool:
    if not all(_NO_TENSORS.match(api_name(name)) for name in module.referenced_names):
        return True
    if not _METHODS_THAT_RUN_TENSORS.isdisjoint(module.method_calls) and module.references:
        return True
    names = project.facts[module.path].imported_names
    outside = (n for n in names if support_name(n) or not project.locate(module.path, n))
    return module.mentions("__import__") or any(
        not is_tensorflow(name) and name.partition(".")[0] not in _NOT_ON_TENSORFLOW
        for name in outside
    )


def has_switch(module: Module) -> bool:
    """Whether it switches TensorFlow 2's behaviour off as soon as it is imported."""
    statements = (module.parents[call] for call in module.calls.get("tf.disable_v2_behavior", ()))
    return any(isinstance(s, ast.Expr) and s in module.root.body for s in statements)
