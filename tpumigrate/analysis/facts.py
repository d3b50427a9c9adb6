"""What the rest of the project needs to know about one file, small enough to send around."""

import ast
from dataclasses import dataclass
from itertools import filterfalse

from tpumigrate.analysis.evidence import Evidence, gather_evidence
from tpumigrate.analysis.module import Module
from tpumigrate.analysis.patched_names import patched_names
from tpumigrate.names.spelling import is_tensorflow

_EAGER_SWITCHES = ("disable_eager_execution", "disable_v2_behavior")


@dataclass
class Import:
    name: str
    line: int
    in_function: bool
    is_tried: bool
    """It stands directly in a `try` or an `except`, so the program may do without it."""


@dataclass
class Facts:
    imported_names: tuple[str, ...]
    """What each entry of each import statement asks for, in source order."""
    import_sites: tuple[tuple[int, bool, bool], ...]
    """For each of those, the rest of its `Import`. Objects are slow to send between processes."""
    imports_tensorflow: bool
    exports: dict[str, str]
    """Module-level names that stand for something imported, and their dotted names."""
    other_imported_names: frozenset[str]
    """Every dotted name used that does not start in TensorFlow."""
    evidence: Evidence
    is_script: bool
    methods: frozenset[str]
    """The names of its classes' methods."""
    patched_names: frozenset[str]
    """The names that it puts into TensorFlow's modules."""
    names_eager_switch: bool
    """It mentions a function that switches eager execution off."""
    has_tf2_dataset_call: bool
    """It gives a dataset's method a keyword that 1.15 lacks, though it may be `compat.v1` code."""

    @property
    def imports(self) -> list[Import]:
        sites = zip(self.imported_names, self.import_sites, strict=True)
        return [Import(name, *site) for name, site in sites]


def collect_facts(module: Module) -> Facts:
    names, sites = [], []
    for statement in module.imports():
        is_tried = type(module.parents[statement]) in (ast.Try, ast.ExceptHandler)
        site = statement.lineno, module.function_of(statement) is not None, is_tried
        for alias in statement.names:
            names.append(module.imported_names[alias])
            sites.append(site)
    exports: dict[str, str] = {}
    others = set(filterfalse(is_tensorflow, names))
    for identifier in module.import_roots:
        for binding in module.all_bindings(identifier):
            target = module.target_of(binding)
            if target and binding.scope is module.root:
                exports.setdefault(identifier, target)
            if target and not is_tensorflow(target):
                others.update([target + rest for _, _, rest in module.chains(identifier)])
    for prefix in filterfalse(is_tensorflow, module.star_imports):
        for identifier in module.loads:
            if not module.all_bindings(identifier):
                others.update(prefix + identifier + rest for *_, rest in module.chains(identifier))
    is_script = module.path.suffix != ".py" or any(
        isinstance(module.parents[name], ast.Compare) for name in module.loads.get("__name__", ())
    )
    return Facts(
        tuple(names),
        tuple(sites),
        any(map(is_tensorflow, module.imported_packages)),
        exports,
        frozenset(others),
        gather_evidence(module),
        is_script,
        frozenset(
            function.name
            for function in module.nodes(ast.FunctionDef)
            if type(module.parents[function]) is ast.ClassDef
        ),
        patched_names(module),
        "disable_" in module.text and any(name in module.text for name in _EAGER_SWITCHES),
        _has_tf2_dataset_call(module),
    )


def _has_tf2_dataset_call(module: Module) -> bool:
    calls = (call for name in ("interleave", "map") for call in module.method_calls.get(name, ()))
    return any(keyword.arg == "deterministic" for call in calls for keyword in call.keywords)
