import shutil
from pathlib import Path

import pytest

from tests.helpers import migrate_in_place

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def migrated_programs(target):
    """Copy programs into `folder/project`, and migrate them there without fixing their faults."""

    def copy(folder, *names):
        project = folder / "project"
        project.mkdir()
        (project / "setup.py").touch()
        for name in names:
            shutil.copy(PROGRAMS / name, project)
        migrate_in_place(project, target=target, ignore=("tpu",))
        return project

    return copy


@pytest.fixture(scope="session")
def programs():
    return PROGRAMS
