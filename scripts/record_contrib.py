"""Record what the contrib cases give on TensorFlow 1.15, into tests/recorded/contrib/.

TF1_PYTHON scripts/record_contrib.py [FAMILY...]
"""

import importlib
import inspect
import json
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parent.parent / "tests"
CASES = TESTS / "on_tensorflow" / "programs" / "contrib"


def record_public_names() -> None:
    """Each name that `tf.contrib.FAMILY.` offers, for the test that the table covers them all."""
    contrib = importlib.import_module("tensorflow.contrib")
    lines = []
    for family in public_names(contrib):
        module = getattr(contrib, family)
        names = [
            name for name in public_names(module) if not inspect.ismodule(getattr(module, name))
        ]
        lines.append(" ".join([family, *names]))
    (TESTS / "recorded" / "contrib_names.txt").write_text("\n".join(lines) + "\n")


def public_names(module: object) -> "list[str]":
    future = ("absolute_import", "division", "print_function")
    return [name for name in dir(module) if not name.startswith("_") and name not in future]


def main() -> None:
    every_family = sorted(path.name[: -len("_cases.py")] for path in CASES.glob("*_cases.py"))
    record_public_names()
    crashes = []
    for family in sys.argv[1:] or every_family:
        output = TESTS / "recorded" / "contrib" / f"{family}.json"
        subprocess.run([sys.executable, str(CASES / "observe.py"), family, str(output)], check=True)
        results = json.loads(output.read_text()).values()
        crashes += [
            each["crashed"] for each in results if isinstance(each, dict) and "crashed" in each
        ]
    sys.exit("\n".join(crashes) or 0)


if __name__ == "__main__":
    main()
