"""What one file shows about the TensorFlow version that it was written for."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field

from tpumigrate.analysis.feature_checks import depends_on_version
from tpumigrate.analysis.module import Module
from tpumigrate.config.settings import Version
from tpumigrate.names import public_api
from tpumigrate.names.spelling import compat_version, is_tensorflow, is_within, without_compat

_ENABLES_EAGER = ("tf.enable_eager_execution", "tf.enable_v2_behavior")
_ENABLES_V2 = "tensorflow.enable_v2_behavior"
_USUAL_IN_TF2 = {"tensorflow.function", "tensorflow.GradientTape", "tensorflow.Module"}


@dataclass
class Evidence:
    versions: set[Version] = field(default_factory=set)
    """From names and keywords that only one version has, contrib apart."""
    uses_contrib: bool = False
    keeps_v1_behavior: bool = False
    """It takes its names from `compat.v1` and switches v2 behaviour off, as after a migration."""
    looks_like_tf2: bool = False
    """It has habits that TensorFlow 1 allowed but seldom had."""
    eager_line: int | None = None
    """Where it switches eager execution on."""
    eager_in_function: bool = False

    def add_name(self, name: str) -> None:
        if is_within(name, "tensorflow.contrib"):
            self.uses_contrib = True
        elif version := public_api.version_of_name(name):
            self.versions.add(version)

    @property
    def version(self) -> Version | None:
        if len(self.versions) == 1:
            return next(iter(self.versions))
        return "tf1" if self.uses_contrib and not self.versions else None


def gather_evidence(module: Module) -> Evidence:
    evidence = Evidence()
    for statement in module.imports():
        for alias in statement.names:
            base = getattr(statement, "module", None)
            name = f"{base}.{alias.name}" if base else alias.name
            relative = getattr(statement, "level", 0)
            if is_tensorflow(name) and not relative and not depends_on_version(module, alias):
                evidence.add_name(name)
                evidence.looks_like_tf2 |= compat_version(name) == "v2"
    uses = defaultdict(list)
    for reference in module.references:
        if reference.certain:
            uses[reference.name, reference.base].append(reference.nodes[-1])
    for (name, base), nodes in uses.items():
        _add_name_as_written(name, base, evidence)
        _add_uses(module, name, nodes, evidence)
    for name in _ENABLES_EAGER:
        for call in module.calls.get(name, ()):
            if evidence.eager_line is None or call.lineno < evidence.eager_line:
                evidence.eager_line = call.lineno
                evidence.eager_in_function = module.function_of(call) is not None
    if module.references:
        if any(n.attr == "value" and _is_dimension(n.value) for n in module.nodes(ast.Attribute)):
            evidence.versions = evidence.versions or (
                set() if evidence.keeps_v1_behavior else {"tf1"}
            )
        evidence.looks_like_tf2 |= "numpy" in module.method_calls and not evidence.eager_line
    return evidence


def _add_name_as_written(name: str, base: str, evidence: Evidence) -> None:
    """Habits, which count wherever they stand. `base` is what the name's first part stands for."""
    plain = without_compat(name)
    if plain == "tensorflow.disable_v2_behavior" and compat_version(base) == "v1":
        evidence.keeps_v1_behavior = True
    elif plain != _ENABLES_V2 and (
        plain in _USUAL_IN_TF2 or (compat_version(name) and not compat_version(base))
    ):
        evidence.looks_like_tf2 = True


def _add_uses(module: Module, name: str, nodes: list[ast.expr], evidence: Evidence) -> None:
    """What the uses of one name show, leaving out those inside a version check."""
    if is_within(name, "tensorflow.contrib"):
        if not (evidence.uses_contrib or all(depends_on_version(module, node) for node in nodes)):
            evidence.uses_contrib = True
        return
    by_name = "tf2" if without_compat(name) == _ENABLES_V2 else public_api.version_of_name(name)
    for node in nodes:
        shown = {by_name}
        call = module.parents[node]
        if type(call) is ast.Call and call.keywords and call.func is node:
            shown.update(public_api.version_of_keyword(name, k.arg or "") for k in call.keywords)
        new = {version for version in shown if version and version not in evidence.versions}
        if new and not depends_on_version(module, node):
            evidence.versions |= new


def _is_dimension(node: ast.expr) -> bool:
    """As in `x.shape[0].value`, which fails on TensorFlow 2's plain integers."""
    if not isinstance(node, ast.Subscript):
        return False
    shape = node.value
    shape = shape.func if isinstance(shape, ast.Call) else shape
    return isinstance(shape, ast.Attribute) and shape.attr in ("shape", "get_shape")
