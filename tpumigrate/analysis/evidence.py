"""What one file shows about the TensorFlow version that it was written for."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from tpumigrate.analysis.ambiguous_names import ambiguous_uses
from tpumigrate.analysis.feature_checks import depends_on_version
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.syntax import called_name
from tpumigrate.analysis.version_checks import conditions
from tpumigrate.config.settings import Version
from tpumigrate.names import public_api
from tpumigrate.names.spelling import (
    V1,
    compat_version,
    is_tensorflow,
    is_within,
    short,
    without_compat,
)

_ENABLES_EAGER = ("tf.enable_eager_execution", "tf.enable_v2_behavior")
_ENABLES_V2 = "tensorflow.enable_v2_behavior"
DIMENSION_VALUE = "shape[i].value"
EAGER_HABIT = ".numpy()"
# These have tensors with a `numpy` method beside TensorFlow 1 too.
_OWN_EAGER_TENSORS = ("torch", "paddle", "py_function", "executing_eagerly")
_GRAPH_CALLS = {"tf.Session", "tf.placeholder", "test_session", "cached_session"}
_USUAL_IN_TF2 = {"tensorflow.function", "tensorflow.GradientTape", "tensorflow.Module"}


@dataclass
class Evidence:
    """Each string is an example from the file, as it is shown to the user."""

    versions: dict[Version, str] = field(default_factory=dict)
    """Names and keywords that only one version has, apart from contrib."""
    contrib: str | None = None
    is_ambiguous: bool = False
    """Beside a name of TensorFlow 1, it has one that means something else in each version."""
    imports_compat: set[str] = field(default_factory=set)
    """`v1` for `import tensorflow.compat.v1`, and `v2` likewise."""
    keeps_v1_behavior: bool = False
    """It takes its names from `compat.v1` and switches v2 behaviour off, as after a migration."""
    tf2_habits: set[str] = field(default_factory=set)
    """What TensorFlow 1 allowed but seldom had, such as `tf.function`."""
    imports_both: bool = False
    """It imports `tensorflow` under one name and `compat.v1` under another, to tell them apart."""
    tf2_hint: str | None = None
    """Weaker than a habit, as `tf.compat.v1.`, which late TensorFlow 1 code also wrote."""
    needs_a_graph: bool = False
    """It takes its names from `compat.v1`, and uses a Session or placeholders on any version."""
    eager_line: int | None = None
    """Where it switches eager execution on."""
    eager_in_function: bool = False

    def add_name(self, name: str) -> None:
        if is_within(name, "tensorflow.contrib"):
            self.contrib = self.contrib or short(name)
        elif version := public_api.version_of_name(name):
            self.versions.setdefault(version, short(name))

    @property
    def exclusive(self) -> dict[Version, str]:
        """contrib counts only alone: TensorFlow 2 code often has a use of it left over."""
        return self.versions or ({"tf1": self.contrib} if self.contrib else {})


def gather_evidence(module: Module) -> Evidence:
    evidence = Evidence()
    for statement in module.imports():
        for alias in statement.names:
            name = module.imported_names[alias]
            if is_tensorflow(name) and not depends_on_version(module, alias):
                evidence.add_name(name)
                evidence.imports_compat.update(filter(None, [compat_version(name)]))
    aliases = {alias.name: alias.asname for alias in module.nodes(ast.alias)}
    if aliases.get("tensorflow") and aliases.get(V1):
        evidence.imports_both = aliases["tensorflow"] != aliases[V1]
    elif aliases.get("tensorflow") and evidence.imports_compat == {"v1"}:
        # As in `from tensorflow.compat.v1 import ConfigProto`: its other names are not from there.
        evidence.imports_compat, evidence.tf2_hint = set(), "tf.compat"
    uses = defaultdict(list)
    for reference in module.references:
        if reference.certain:
            uses[reference.name, reference.base].append(reference.nodes[-1])
    for (name, base), nodes in uses.items():
        _add_habits(name, base, evidence)
        _add_uses(module, name, nodes, evidence)
    for name in _ENABLES_EAGER:
        for call in module.calls.get(name, ()):
            if evidence.eager_line is None or call.lineno < evidence.eager_line:
                evidence.eager_line = call.lineno
                evidence.eager_in_function = module.function_of(call) is not None
    if module.is_native:
        _see_through_native_spelling(module, evidence)
    if module.references:
        if not (evidence.versions or evidence.keeps_v1_behavior):
            reads = (n for n in module.nodes(ast.Attribute) if n.attr == "value")
            if any(_is_size(n.value) and not _allows_integers(module, n) for n in reads):
                evidence.versions["tf1"] = DIMENSION_VALUE
        if "tf1" in evidence.exclusive:
            evidence.is_ambiguous = bool(ambiguous_uses(module))
        if "numpy" in module.method_calls:
            if any(word in module.text for word in _OWN_EAGER_TENSORS):
                evidence.tf2_hint = EAGER_HABIT
            else:
                evidence.tf2_habits.add(EAGER_HABIT)
    if evidence.eager_line:  # TensorFlow 2 is eager without being asked
        evidence.tf2_habits, evidence.tf2_hint = set(), None
    elif evidence.imports_compat == {"v1"} and EAGER_HABIT not in evidence.tf2_habits:
        evidence.tf2_habits.clear()  # the others also work in a graph
        called = module.calls.keys() | module.method_calls.keys()
        evidence.needs_a_graph = bool(called & _GRAPH_CALLS) and "executing_eagerly" not in called
    return evidence


def _see_through_native_spelling(module: Module, evidence: Evidence) -> None:
    """Such a file shows what it did while it took its names from `compat.v1`."""
    evidence.versions.clear()
    evidence.imports_compat, evidence.imports_both, evidence.tf2_hint = {"v1"}, False, None
    evidence.keeps_v1_behavior = "tf.disable_v2_behavior" in module.calls


def _add_habits(name: str, base: str, evidence: Evidence) -> None:
    """`base` is what the name's first part stands for."""
    plain = without_compat(name)
    if plain == "tensorflow.disable_v2_behavior" and compat_version(base) == "v1":
        evidence.keeps_v1_behavior = True
    elif plain in _USUAL_IN_TF2:
        evidence.tf2_habits.add(short(plain))
    elif compat_version(name) and not compat_version(base):
        evidence.tf2_hint = "tf.compat"


def _add_uses(module: Module, name: str, nodes: list[ast.expr], evidence: Evidence) -> None:
    """What the uses of one name show, leaving out those inside a version check."""
    if is_within(name, "tensorflow.contrib"):
        if not (evidence.contrib or all(_is_one_arm(module, node) for node in nodes)):
            evidence.add_name(name)
        return
    by_name = "tf2" if without_compat(name) == _ENABLES_V2 else public_api.version_of_name(name)
    keywords = public_api.changed_keywords(name)
    if not keywords and (by_name is None or by_name in evidence.versions):
        return
    for node in nodes:
        shown = [(by_name, "")]
        call = module.parents[node]
        if type(call) is ast.Call and call.keywords and call.func is node:
            for keyword in (each.arg or "" for each in call.keywords):
                shown.append((keywords.get(keyword), keyword))
        for version, keyword in shown:
            if version and version not in evidence.versions:
                if not _is_one_arm(module, node):
                    evidence.versions[version] = short(name) + (keyword and f"({keyword}=...)")


def _is_one_arm(module: Module, node: ast.AST) -> bool:
    """Whether the file has another way, for another version or for the other mode."""
    asked = map(called_name, _parts_of_conditions(module, node))
    return depends_on_version(module, node) or "executing_eagerly" in asked


def _allows_integers(module: Module, read: ast.Attribute) -> bool:
    """Whether `size.value` is read only if the size turns out to be a `Dimension`."""
    return _is_one_arm(module, read) or any(
        called_name(part) in ("hasattr", "isinstance")
        and ast.unparse(read.value) in ast.unparse(part)
        for part in _parts_of_conditions(module, read)
    )


def _parts_of_conditions(module: Module, node: ast.AST) -> Iterator[ast.AST]:
    return (part for test, _ in conditions(module, node) for part in ast.walk(test))


def _is_size(node: ast.expr) -> bool:
    """As in `x.shape[0].value`, which fails on TensorFlow 2's plain integers."""
    if not isinstance(node, ast.Subscript):
        return False
    shape = node.value.func if isinstance(node.value, ast.Call) else node.value
    return isinstance(shape, ast.Attribute) and shape.attr in ("shape", "get_shape")
