"""Record what the contrib cases give on TensorFlow 1.15, into tests/recorded/contrib/.

TF1_PYTHON scripts/record_contrib.py [FAMILY...]
"""

import json
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parent.parent / "tests"
CASES = TESTS / "on_tensorflow" / "programs" / "contrib"


def main() -> None:
    every_family = sorted(path.name[: -len("_cases.py")] for path in CASES.glob("*_cases.py"))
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
