"""Move TensorFlow 1 TPUEstimator code to TensorFlow 2."""

from tpumigrate.api import MigratedCode, migrate_code, migrate_tree, write
from tpumigrate.findings import Finding
from tpumigrate.migration import Change, Migration
from tpumigrate.settings import Settings, SettingsError
from tpumigrate.version import VERSION as __version__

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
