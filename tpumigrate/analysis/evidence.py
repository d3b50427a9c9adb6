"""What one file shows about the TensorFlow version that it was written for."""

import ast
from dataclasses import dataclass, field

from tpumigrate.analysis.feature_checks import depends_on_version
from tpumigrate.analysis.module import Module, Reference
from tpumigrate.config.settings import Version
from tpumigrate.names import public_api
from tpumigrate.names.spelling import compat_version, is_tensorflow, is_within, without_compat

_ENABLES_EAGER = ("tf.enable_eager_execution", "tf.enable_v2_behavior")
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
    for reference in module.references:
        if reference.certain:
            _add_reference(module, reference, evidence)
    for name in _ENABLES_EAGER:
        for call in module.calls.get(name, ()):
            if evidence.eager_line is None or call.lineno < evidence.eager_line:
                evidence.eager_line = call.lineno
                evidence.eager_in_function = module.function_of(call) is not None
    if module.references:
        if any(_reads_dimension(node) for node in module.nodes(ast.Attribute)):
            evidence.versions = evidence.versions or (
                set() if evidence.keeps_v1_behavior else {"tf1"}
            )
        evidence.looks_like_tf2 |= "numpy" in module.method_calls and not evidence.eager_line
    return evidence


def _add_reference(module: Module, reference: Reference, evidence: Evidence) -> None:
    name, node = reference.name, reference.nodes[-1]
    shown = {public_api.version_of_name(name)}
    call = module.parents[node]
    if isinstance(call, ast.Call) and call.func is node:
        shown.update(public_api.version_of_keyword(name, k.arg or "") for k in call.keywords)
    plain = without_compat(name)
    if plain == "tensorflow.enable_v2_behavior":
        shown = {"tf2"}
    elif plain == "tensorflow.disable_v2_behavior" and compat_version(reference.held) == "v1":
        evidence.keeps_v1_behavior = True
    elif plain in _USUAL_IN_TF2 or (compat_version(name) and not compat_version(reference.held)):
        evidence.looks_like_tf2 = True
    if is_within(name, "tensorflow.contrib"):
        evidence.uses_contrib = evidence.uses_contrib or not depends_on_version(module, node)
    elif shown - {None} - evidence.versions and not depends_on_version(module, node):
        evidence.versions.update(version for version in shown if version)


def _reads_dimension(node: ast.Attribute) -> bool:
    """`x.shape[0].value`, which fails on TensorFlow 2's plain integers."""
    if node.attr != "value" or not isinstance(node.value, ast.Subscript):
        return False
    shape = node.value.value
    shape = shape.func if isinstance(shape, ast.Call) else shape
    return isinstance(shape, ast.Attribute) and shape.attr in ("shape", "get_shape")
