"""Move TensorFlow 1 TPUEstimator code to TensorFlow 2."""

import sys

from tpumigrate.api import MigratedCode, migrate_code, migrate_tree, write
from tpumigrate.config import settings
from tpumigrate.config.settings import Settings, SettingsError
from tpumigrate.engine import migration
from tpumigrate.engine.migration import Migration
from tpumigrate.files.change import Change
from tpumigrate.findings import Finding
from tpumigrate.version import VERSION as __version__

# Imports and pickles may name these classes by the modules that first defined them.
sys.modules[f"{__name__}.migration"] = migration
sys.modules[f"{__name__}.settings"] = settings

__all__ = [
    "Change",
    "Finding",
    "MigratedCode",
    "Migration",
    "Settings",
    "SettingsError",
    "__version__",
    "migrate_code",
    "migrate_tree",
    "write",
]
