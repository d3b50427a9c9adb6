"""Works out which support files to add to a project, given what is there already."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tpumigrate.codemods.file_rules import SUPPORT_PACKAGE
from tpumigrate.migration import Change, Outcome
from tpumigrate.names.spelling import behind_facade
from tpumigrate.settings import Target
from tpumigrate.support.bundle import bundle, source_of


def add_support(folder: Path, imported: Iterable[str], target: Target) -> Outcome:
    outcome = Outcome()
    stale = dict(_facades_for_estimator(folder)) if target == "keras" else {}
    texts, outcome.imported = bundle([*imported, *stale.values()], target)
    for relative, text in sorted(texts.items()):
        path, new = folder / relative, text.encode()
        old = path.read_bytes() if path.is_file() else None
        if old is None or (path in stale and old != new):
            outcome.changes.append(Change(path, old, new, is_support=True))
        elif old.replace(b"\r\n", b"\n") != new:
            message = "This differs from the current version, and is kept. Delete it to renew it."
            outcome.report(SUPPORT_PACKAGE, path, "note", message)
    return outcome


def _facades_for_estimator(folder: Path) -> Iterator[tuple[Path, str]]:
    """Facades that an earlier migration wrote for the other target, and nobody has edited."""
    for path in folder.glob("*/*.py"):
        module = f"{path.parent.name}.{path.stem}"
        written = behind_facade(module) and source_of(module, "estimator")
        if written and path.read_bytes().replace(b"\r\n", b"\n") == written[1].encode():
            yield path, f"tpu_support.{module}"
