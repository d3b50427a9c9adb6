"""Record what each golden program prints on TensorFlow 1.15, by running this with that Python."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

GOLDEN = Path(__file__).parent.parent / "tests" / "golden"


def record(case: Path) -> None:
    with tempfile.TemporaryDirectory() as packages:
        if (case / "packages.txt").exists():
            pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", packages]
            subprocess.run([*pip, "-r", str(case / "packages.txt")], check=True)
        environment = dict(os.environ, PYTHONPATH=packages, PYTHONDONTWRITEBYTECODE="1")
        entry = next((case / "input").rglob("main.py"))
        printed = subprocess.check_output([sys.executable, str(entry)], env=environment, text=True)
    # On import, contrib prints a farewell notice that ends with an empty line.
    (case / "printed.txt").write_text(printed.rpartition("\n\n")[2])


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(path.parent.name for path in GOLDEN.glob("*/input")):
        record(GOLDEN / name)
