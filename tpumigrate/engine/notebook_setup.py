"""Updates the lines in which a notebook installs packages or picks its TensorFlow."""

from tpumigrate.codemods.file_rules import NOTEBOOK_SETUP
from tpumigrate.config.settings import Settings, Target
from tpumigrate.editing.suppression import Suppressions
from tpumigrate.engine.draft import Draft, failure
from tpumigrate.engine.migrated_code import packages_added, uses_hub_modules
from tpumigrate.engine.migration import Outcome
from tpumigrate.environment.magics import upgrade_magic
from tpumigrate.environment.targets import Platform
from tpumigrate.files.change import Edit
from tpumigrate.files.notebook import Notebook
from tpumigrate.findings import Finding


def finish_notebook(draft: Draft, settings: Settings) -> Outcome:
    notebook = draft.source.document
    assert isinstance(notebook, Notebook)
    try:
        if Suppressions(draft.text).allow(NOTEBOOK_SETUP, settings):
            findings = _update_magics(notebook, draft.imported, settings.target)
            draft.findings.update(findings)
            draft.edits.update(Edit(f.line, f.line + 1, f) for f in findings if f.status == "fixed")
        return draft.outcome()
    except Exception as error:
        return failure(draft.source.path, error)


def _update_magics(notebook: Notebook, imported: set[str], target: Target) -> list[Finding]:
    """In place. The findings' lines count in the notebook's joined code cells."""
    findings = []
    packages = packages_added(imported, target)
    platform = Platform(target, uses_hub_modules=uses_hub_modules(imported))
    for index, magic in enumerate(notebook.magics):
        line = notebook.magic_lines[index]
        notebook.magics[index], messages = upgrade_magic(magic, line, platform, packages)
        findings += [NOTEBOOK_SETUP.finding(m.status, m.text, m.line) for m in messages]
    return findings
