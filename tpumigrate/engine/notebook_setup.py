"""Updates the lines in which a notebook installs packages or picks its TensorFlow."""

from tpumigrate.codemods.file_rules import NOTEBOOK_SETUP
from tpumigrate.config.settings import Target
from tpumigrate.engine.draft import Magics, NewMagics
from tpumigrate.engine.migrated_code import packages_added, uses_hub_modules
from tpumigrate.environment.magics import upgrade_magic
from tpumigrate.environment.targets import Platform


def update_magics(old: Magics, target: Target) -> NewMagics:
    new = NewMagics(list(old.texts), [])
    packages = packages_added(old.imported, target)
    uses_modules = uses_hub_modules([*old.imported, *old.imported_before])
    platform = Platform(target, uses_hub_modules=uses_modules)
    for index, line in enumerate(old.lines):
        try:
            new.texts[index], messages = upgrade_magic(old.texts[index], line, platform, packages)
            new.findings.extend(NOTEBOOK_SETUP.finding(m.status, m.text, m.line) for m in messages)
        except Exception as error:  # one line must not stop the migration of a project
            message = f"tpumigrate failed on this line, which is a bug ({error!r}). Check it."
            new.findings.append(NOTEBOOK_SETUP.finding("manual", message, line))
    return new
