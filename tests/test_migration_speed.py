"""The benchmark must count all of the work, and all of the memory."""

import sys

import pytest

from benchmarks.migration_speed import measure, megabytes_together
from tests.helpers import write_tree

EDITS_ONE_COPY = "open('tree/copy0/t2t/utils/t2t_model.py', 'w').write('compat.v1')"


def run(ending, folder, copies=1):
    original = write_tree(folder / "t2t", {"utils/t2t_model.py": ""})
    return measure([sys.executable, "-c", f"{EDITS_ONE_COPY}; {ending}"], original, copies)


@pytest.mark.parametrize("ending", ["pass", "raise SystemExit(1)"])
def test_a_finished_run_is_measured(tmp_path, ending):
    assert run(ending, tmp_path).megabytes > 1


@pytest.mark.parametrize(("ending", "copies"), [("1/0", 1), ("raise SystemExit(2)", 1), ("", 2)])
def test_a_run_that_crashes_or_misses_a_copy_is_refused(tmp_path, ending, copies):
    with pytest.raises(SystemExit, match="did not migrate the tree"):
        run(ending, tmp_path, copies)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_memory_of_a_forked_process_counts_too(tmp_path):
    program = "import os, time; os.fork(); own = b'x' * 50 * 2**20; time.sleep(1)"
    assert 100 < megabytes_together([sys.executable, "-c", program], tmp_path) < 140
