"""The findings of the `support-package` rule."""

import ast
import os
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from tpumigrate.analysis.tree import TooDeep, parse
from tpumigrate.codemods.support_package import SUPPORT_PACKAGE
from tpumigrate.config.support import FALLBACK_PACKAGE, PACKAGE
from tpumigrate.engine.migration import Outcome
from tpumigrate.engine.support.bundle import TEMPLATES, bundle, depends_on_target
from tpumigrate.engine.support.distribution import Distribution
from tpumigrate.engine.support.folder import SupportFolder
from tpumigrate.engine.support.renewal import Renewal
from tpumigrate.engine.support.support_imports import SupportImport
from tpumigrate.files import git
from tpumigrate.files.change import Change
from tpumigrate.files.support_files import INIT, RECORD, current_version
from tpumigrate.findings import Status, display_path

_NAMES_SHOWN = 8
_WHY_KEPT = {
    "removed": "The current version no longer has this module, and the project imports it. "
    "It is kept until nothing does.",
    "linked": "Symbolic links are not written through, so {files} cannot be brought up to date.",
    "excluded": "`--exclude` keeps {files} out of date.",
    "newer": "This copy lacks {files}. Upgrade tpumigrate, and run it again.",
    "dependency": "So that versions do not mix, {files} cannot be brought up to date before the "
    "other files that are reported here.",
}


class Reporter:
    def __init__(self, outcome: Outcome, root: Path) -> None:
        self._outcome, self._root = outcome, root

    def _report(self, path: Path, status: Status, message: str) -> None:
        self._outcome.report(SUPPORT_PACKAGE, path, status, message)

    def _name(self, folder: SupportFolder) -> str:
        return f"`{Path(os.path.relpath(folder.path, self._root)).as_posix()}`"

    def not_on_disk(self, path: Path) -> None:
        message = f"The result needs `{PACKAGE}`. Migrate it as a file to have that written."
        self._report(path, "manual", message)

    def renewal(self, renewal: Renewal, imports: Sequence[SupportImport]) -> None:
        folder, init = renewal.folder, renewal.folder.path / INIT
        needed = renewal.loaded_by(each.name for each in imports)
        needed_anew = bundle((each.name for each in imports if each.is_new), renewal.target)[0]

        def status(files: Iterable[str]) -> Status:
            """`manual` if the migrated code may not run with these files as they are."""
            for file in files:
                is_for_other_target = folder.target != renewal.target and depends_on_target(file)
                is_missing = file not in folder.files
                if file in needed_anew or (file in needed and (is_missing or is_for_other_target)):
                    return "manual"
            return "note"

        for reason in ("linked", "excluded", "newer", "dependency"):
            if files := [file for file, why in renewal.kept.items() if why == reason]:
                self._report(init, status(files), _WHY_KEPT[reason].format(files=_listed(files)))
        if folder.is_newer:
            self._report(init, "note", "A later tpumigrate wrote this copy, so it is left alone.")
            return
        for file, why in renewal.kept.items():
            if why in ("edited", "removed"):
                message = _lacking(renewal, file) if why == "edited" else _WHY_KEPT[why]
                self._report(folder.path / file, status([file]), message)
        for file in folder.edited & renewal.texts.keys() - renewal.kept.keys():
            message = "This has been edited, and is kept. It lacks no later change."
            self._report(folder.path / file, "note", message)
        if renewal.unused:
            message = f"The current version no longer uses {_listed(renewal.unused)}. Delete them."
            self._report(init, "note", message)
        if folder.record_data is not None and folder.record is None:
            message = "This record could not be read, so the files are known by their hashes alone."
            self._report(folder.path / RECORD, "note", message)
        if any(change.old is not None and change.path.name != RECORD for change in renewal.changes):
            which = "The rest of this copy" if renewal.kept else "This copy"
            message = f"{which} is renewed to version {current_version()}."
            self._report(init, "note" if renewal.kept else "fixed", message)

    def outside_current_folder(self, renewal: Renewal) -> None:
        here = Path.cwd()
        if (
            renewal.changes
            and self._root in here.parents
            and here not in renewal.folder.path.parents
        ):
            message = "The project's copy is outside the current folder. Commit it with the rest."
            self._report(renewal.folder.path / INIT, "note", message)

    def uses_keras_shim(self, path: Path) -> None:
        message = (
            "This imports a shim that the project's copy now has for the keras target. "
            "Migrate this file with `--target keras` too."
        )
        self._report(path, "manual", message)

    def needs_estimator(self, path: Path, file: str, advice: Iterable[str]) -> None:
        problem = f"This imports `{file.removesuffix('.py')}`, which needs the estimator target."
        self._report(path, "manual", " ".join([problem, *advice]))

    def separate_copy(self, folder: SupportFolder, copy: SupportFolder, reason: str) -> None:
        message = f"This copy is not replaced by a forwarder to {self._name(copy)}: {reason}."
        self._report(folder.path / INIT, "note", message)

    def loaded_together(self, copy: SupportFolder, other: SupportFolder) -> None:
        message = (
            f"One program loads both this copy and {self._name(other)}. "
            "Their classes are distinct, so do not pass one's objects to the other's functions."
        )
        self._report(copy.path / INIT, "note", message)

    def wrong_forwarder(self, folder: SupportFolder, copy: SupportFolder) -> None:
        message = (
            f"This should forward to {self._name(copy)}, but is edited, excluded or a symbolic "
            "link. Delete it, and run again."
        )
        self._report(folder.path / INIT, "manual", message)

    def unused_beside_forwarder(self, folder: SupportFolder, copy: SupportFolder) -> None:
        unused = [*folder.files, *([RECORD] if folder.record_data is not None else [])]
        if names := sorted({file.partition("/")[0] for file in unused} - {INIT}):
            message = (
                f"This folder forwards to {self._name(copy)}. All in it but `{INIT}` is unused, "
                f"and can be deleted: {_listed(names, len(names))}."
            )
            self._report(folder.path / INIT, "note", message)

    def hides_module(self, folder: SupportFolder) -> None:
        message = (
            f"This package hides your `{folder.path.name}.py`. Delete the package, and change the "
            f"imports of it to `{FALLBACK_PACKAGE}`. The next run then writes it under that name."
        )
        self._report(folder.path / INIT, "manual", message)

    def not_shipped(self, distribution: Distribution, folders: Iterable[Path]) -> None:
        names = sorted(map(distribution.dotted, folders))
        message = f"Add {_listed(names, len(names))} to the packages, or pip leaves them out."
        self._report(distribution.file, "manual", message)

    def may_not_be_shipped(self, distribution: Distribution, folders: Iterable[Path]) -> None:
        names = sorted(map(distribution.dotted, folders))
        message = (
            f"The packages are computed. Check that they include {_listed(names, len(names))}, "
            "or pip leaves them out."
        )
        self._report(distribution.file, "note", message)

    def installed_script(self, script: Path, package: str, installed_as: str) -> None:
        advice = (
            f"Import from `{installed_as}` instead."
            if installed_as
            else "Move its code into a package that is installed, and run again."
        )
        message = f"pip installs this script without the `{package}` beside it. {advice}"
        self._report(script, "manual", message)

    def ignored_by_git(self, changes: Sequence[Change]) -> None:
        new = [change.path for change in changes if change.old is None]
        if new and not git.ignored(self._root, [self._root]):
            if ignored := sorted(git.ignored(self._root, new)):
                names = [Path(os.path.relpath(path, self._root)).as_posix() for path in ignored]
                message = f"git ignores {_listed(names)}. Commit them with `git add --force`."
                self._report(ignored[0], "note", message)


def _listed(names: Sequence[str], limit: int = _NAMES_SHOWN) -> str:
    shown = ", ".join(f"`{name}`" for name in names[:limit])
    return f"{shown} and {len(names) - limit} more" if len(names) > limit else shown


def _lacking(renewal: Renewal, file: str) -> str:
    """Say what an edited file lacks of the current version, and how to get it."""
    if file not in renewal.texts:
        return (
            "This has been edited, and is kept, but the current version no longer has this module. "
            "Move it away, run again, and redo the edit where its code has gone."
        )
    own = _definitions(renewal.folder.files[file].decode(errors="replace"))
    names = [
        name for name, code in _definitions(renewal.texts[file]).items() if own.get(name) != code
    ]
    change = f"its {_listed(names)}" if names else "its comments or layout"
    if (TEMPLATES / file).is_file():
        command = ["diff", "-u", display_path(renewal.folder.path / file), str(TEMPLATES / file)]
        change += f" (`{shlex.join(command)}` shows the lines)"
    return (
        f"This has been edited, and is kept. It lacks what version {current_version()} has: "
        f"{change}. Move it away, run again, and redo the edit."
    )


def _definitions(text: str) -> dict[str, str]:
    """The code of each function, method, variable and import at the top of a module, by name."""
    try:
        waiting = [("", statement) for statement in parse(text).body]
    except (SyntaxError, ValueError, TooDeep):
        return {}
    found = {}
    for prefix, statement in waiting:
        if isinstance(statement, ast.ClassDef):
            waiting += [(f"{prefix}{statement.name}.", member) for member in statement.body]
        elif isinstance(statement, ast.FunctionDef):
            found[prefix + statement.name] = ast.dump(statement)
        elif isinstance(statement, ast.Assign):
            found[prefix + ast.unparse(statement.targets[0])] = ast.dump(statement)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            found[ast.unparse(statement)] = ""
    return found
