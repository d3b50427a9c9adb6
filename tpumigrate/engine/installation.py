"""What to install for a migrated project, and the imports for which no package is known."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from tpumigrate.analysis.facts import Import
from tpumigrate.codemods.file_rules import UNKNOWN_IMPORT
from tpumigrate.config.settings import Hardware, Settings
from tpumigrate.engine.migrated_code import MigratedCode, folders_above
from tpumigrate.engine.migration import Installation, Outcome
from tpumigrate.environment.dependency_files import DependencyFile
from tpumigrate.environment.install_plan import install_steps, is_provided
from tpumigrate.environment.targets import tensorflow_for
from tpumigrate.names.removals import removed
from tpumigrate.names.spelling import is_within

# Whatever the package index has under these names is not what the program means.
_PYTHON_2_MODULES = {
    "ConfigParser": "configparser",
    "Queue": "queue",
    "StringIO": "io",
    "__builtin__": "builtins",
    "cPickle": "pickle",
    "cStringIO": "io",
    "commands": "subprocess",
    "httplib": "http.client",
    "urllib2": "urllib.request",
    "urlparse": "urllib.parse",
}


def plan_installation(
    files: Sequence[DependencyFile],
    outcomes: Sequence[Outcome],
    code: MigratedCode,
    settings: Settings,
) -> tuple[Installation, Outcome]:
    """`files` are as they were before the changes."""
    covered = code.sharing_an_environment(files) if code.outcomes or settings.hardware else None
    if not covered:
        return Installation(), Outcome()
    folders = folders_above(covered)
    new = {change.path: change.new for outcome in outcomes for change in outcome.changes}
    files = [
        file.with_content(new[file.path]) if file.path in new else file
        for file in files
        if file.folder in folders
    ]
    outside = list(code.outside_imports(covered))
    # TensorFlow brings its own Keras, and the migration may have replaced this import.
    modules = {each.name for _, each in outside if not is_within(each.name, "keras")}
    if settings.native:  # no other edit brings in a package that `packages_of` lacks
        modules.update(name for outcome in outcomes for name in outcome.imported)
    packages = code.packages_of(covered)
    plan = Installation(hardware=code.platform(settings.hardware, files).hardware)
    for hardware in get_args(Hardware):
        if (settings.target, hardware) != ("estimator", "tpu"):
            platform = code.platform(hardware, files)
            plan.steps[hardware] = install_steps(files, modules, packages, platform)
    if any(outcome.changes for outcome in code.outcomes.values()):
        plan.requirements = [tensorflow_for(settings.target), *code.packages()]
    is_wanted = UNKNOWN_IMPORT.is_enabled(settings)
    return plan, _report_unknown(outside, files, code) if is_wanted else Outcome()


def _report_unknown(
    outside: Iterable[tuple[Path, Import]], files: Sequence[DependencyFile], code: MigratedCode
) -> Outcome:
    programs = code.programs_with(code.outcomes)
    imports = [(path, imported) for path, imported in outside if path in programs]
    # A notebook's lines do not count as the file's do, so any other place is preferred.
    imports.sort(key=lambda found: found[0].suffix != ".ipynb")
    places = {imported.name: (path, imported.line) for path, imported in imports}
    outcome, reported = Outcome(), set()
    for module, (path, line) in sorted(places.items(), key=lambda item: item[1]):
        top = module.partition(".")[0]
        # `google` is shared by many packages.
        name = ".".join(module.split(".")[:2]) if top == "google" else top
        if name in reported or code.has_module_named(top) or top in removed("python", "keras"):
            continue
        if not is_provided(module, files):
            reported.add(name)
            message = (
                f"No package is known for `{name}`, so the install command may lack it. "
                "Add the package that provides it to the project's requirements."
            )
            if name in _PYTHON_2_MODULES:
                message = f"Only Python 2 has `{name}`. Use `{_PYTHON_2_MODULES[name]}`."
            line = 1 if path.suffix == ".ipynb" else line
            outcome.report(UNKNOWN_IMPORT, path, "note", message, line)
    return outcome
