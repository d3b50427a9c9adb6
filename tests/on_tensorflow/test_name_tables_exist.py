import json
import subprocess
import sys
from pathlib import Path

CHECK = Path(__file__).parent / "programs" / "contrib" / "check_places.py"


def check(*tables):
    done = subprocess.run([sys.executable, CHECK, *tables], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_every_replacement_exists(tmp_path):
    # A wrong entry among the real ones shows that the check can fail.
    wrong = tmp_path / "wrong.json"
    wrong.write_text(json.dumps({"tensorflow.contrib.made_up": {"to": "tf:nn.made_up"}}))
    *missing, total = check("tpumigrate/data/contrib.json", "tpumigrate/data/private.json", wrong)
    assert [line.split(": ")[0] for line in missing] == ["tf:nn.made_up"], "\n".join(missing)
    assert int(total.split()[0]) > 2000
