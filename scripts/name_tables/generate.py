"""Write tpumigrate/data/contrib.json and private.json from three real TensorFlows.

python scripts/name_tables/generate.py TF1_PYTHON ESTIMATOR_PYTHON KERAS_PYTHON
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import tomli
from contrib_table import ContribTable
from inventory import Inventory, Table
from private_table import PrivateTable
from successors import Versions

HERE = Path(__file__).parent
DATA = HERE.parents[1] / "tpumigrate" / "data"
RUNTIMES = ("tf1", "estimator", "keras")


def inventory_of(python: str, file: Path) -> Inventory:
    if not file.exists():
        subprocess.run([python, str(HERE / "write_inventory.py"), str(file)], check=True)
    return Inventory(file)


def write(table: Table, path: Path) -> None:
    lacking = [name for name, entry in table.items() if entry.get("advice") == ""]
    if lacking:
        raise SystemExit(f"No replacement and no advice: {' '.join(sorted(lacking))}")
    lines = (f'"{name}": {json.dumps(table[name])}' for name in sorted(table))
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"{path.name}: {len(table)} entries, {path.stat().st_size // 1000} kB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in RUNTIMES:
        parser.add_argument(name, help=f"the Python of the {name} runtime")
    parser.add_argument("--inventories", type=Path, help="keep the inventories here and reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.inventories or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        versions = Versions(
            *(inventory_of(getattr(options, name), folder / f"{name}.json") for name in RUNTIMES)
        )
    for name, table in (("contrib", ContribTable), ("private", PrivateTable)):
        overrides = tomli.loads((HERE / f"{name}.toml").read_text())
        write(table(versions, overrides).build(), DATA / f"{name}.json")


if __name__ == "__main__":
    main()
