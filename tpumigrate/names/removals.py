"""What Python and NumPy have removed since TensorFlow 1.15, by the target that lacks it."""

from functools import cache

from tpumigrate.config.settings import Target
from tpumigrate.names import tables

# The newest releases that each target's TensorFlow installs with.
NEWEST = {
    "estimator": {"python": (3, 11), "numpy": (1, 26)},
    "keras": {"python": (3, 14), "numpy": (2, 4)},
}
_TITLES = {"python": "Python", "numpy": "NumPy"}


@cache
def removed(section: str, target: Target) -> dict[str, str]:
    """From each name in a section of `removed_names.json` to a release such as `NumPy 2.0`."""
    library = section.removesuffix("_methods")
    return {
        name: f"{_TITLES[library]} {release}"
        for name, release in tables.load("removed_names")[section].items()
        if tuple(map(int, release.split("."))) <= NEWEST[target][library]
    }
