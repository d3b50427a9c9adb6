import json
import multiprocessing
import os
import weakref
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from tests.helpers import write_tree
from tpumigrate import Settings, migrate_tree
from tpumigrate.engine import notebook_setup, project_steps
from tpumigrate.engine.draft import Draft
from tpumigrate.engine.file_worker import FileWorker
from tpumigrate.engine.source import read_source
from tpumigrate.engine.workers import Workers

PATHS = [Path(f"m{number}.py") for number in range(100)]
PATIENCE = 60  # seconds; only a failing test waits so long


class Recorder:
    def __init__(self):
        self.seen = []
        self.started, self.released = multiprocessing.Semaphore(0), multiprocessing.Event()

    def process(self, _path):
        return os.getpid()

    def stall_on_the_first(self, path):
        if path == PATHS[0]:
            assert self.released.wait(PATIENCE)
        elif path == PATHS[-1]:
            self.released.set()
        return os.getpid()

    def note_when_released(self, path):
        self.seen.append(path)
        self.started.release()
        assert self.released.wait(PATIENCE)

    def has_seen(self, path):
        return path in self.seen

    def more_than_a_pipe_holds(self, _path):
        return bytes(10_000_000)

    def ignore(self, _argument):
        pass


def test_a_slow_process_is_given_less_and_each_file_keeps_its_process():
    with Workers(Recorder(), PATHS, jobs=2) as workers:
        first = list(workers.for_each(Recorder.stall_on_the_first, PATHS))
        again = dict(workers.for_each(Recorder.process, PATHS))
    assert sorted(path for path, _ in first) == sorted(PATHS)
    assert again == dict(first)
    assert list(again.values()).count(again[PATHS[0]]) < len(PATHS) / 4


def test_work_for_idle_time_ends_with_the_next_message():
    recorder = Recorder()
    with Workers(recorder, PATHS, jobs=2) as workers:
        list(workers.for_each(Recorder.process, PATHS))
        workers.while_idle(Recorder.note_when_released, PATHS)
        assert all(recorder.started.acquire(timeout=PATIENCE) for _ in range(2))
        workers.tell_all(Recorder.ignore, None)
        recorder.released.set()
        assert sum(seen for _, seen in workers.for_each(Recorder.has_seen, PATHS)) == 2


def test_a_process_that_dies_in_the_middle_of_an_answer_is_reported():
    with Workers(Recorder(), PATHS, jobs=2) as workers:
        one_each = {pid: path for path, pid in workers.for_each(Recorder.process, PATHS)}
        answers = workers.for_each(Recorder.more_than_a_pipe_holds, [*one_each.values()])
        path, _ = next(answers)
        for pipe, process in workers._processes.items():
            assert one_each[process.pid] == path or pipe.poll(PATIENCE)
            process.kill()
        with pytest.raises(ChildProcessError, match="lack of memory"):
            list(answers)


@pytest.mark.parametrize(
    "step", ["workers._batches", "project_steps.read_dependency_files", "project_steps.Programs"]
)
def test_no_process_outlives_an_interrupted_migration(tmp_path, monkeypatch, step):
    def interrupt(*_arguments):
        raise KeyboardInterrupt

    write_tree(tmp_path, {path.name: "" for path in PATHS[:24]})
    monkeypatch.setattr(f"tpumigrate.engine.{step}", interrupt)
    before = set(multiprocessing.active_children())
    with pytest.raises(KeyboardInterrupt):
        migrate_tree(tmp_path, Settings(jobs=2))
    assert set(multiprocessing.active_children()) <= before


def notebook(source):
    cell = {"cell_type": "code", "source": source}
    return json.dumps({"cells": [cell], "metadata": {"title": "\ud800"}})


INSTALLS = "!pip install tensorflow==1.15\nimport tensorflow as tf\ntf.placeholder\n"


def test_notebooks_come_back_from_a_process_as_they_do_without_one(tmp_path):
    sources = [INSTALLS, f"{INSTALLS}print 'a'\n", INSTALLS.partition("\n")[2]] * 8
    write_tree(tmp_path, {f"n{n}.ipynb": notebook(source) for n, source in enumerate(sources)})
    alone, shared = (migrate_tree(tmp_path, Settings(jobs=jobs)) for jobs in (1, 2))
    assert (shared.findings, shared.changes) == (alone.findings, alone.changes)
    assert sum(b"compat.v1" in change.new for change in shared.changes) == 24
    assert sum(b"tensorflow==2.15" in change.new for change in shared.changes) == 16


def test_a_notebook_crosses_between_processes_only_as_its_old_and_new_bytes(tmp_path, monkeypatch):
    picture, received, receive = "p" * 100_000, [], Connection.recv_bytes
    cell = {"cell_type": "code", "source": INSTALLS, "outputs": [picture]}
    write_tree(tmp_path, {f"n{n}.ipynb": json.dumps({"cells": [cell]}) for n in range(24)})

    def record(pipe):
        received.append(receive(pipe))
        return received[-1]

    monkeypatch.setattr(Connection, "recv_bytes", record)
    migration = migrate_tree(tmp_path, Settings(jobs=2))
    assert sum(b"tensorflow==2.15" in change.new for change in migration.changes) == 24
    assert sum(message.count(picture.encode()) for message in received) == 2 * 24


def test_a_failure_on_one_install_line_is_reported_and_the_rest_goes_on(tmp_path, monkeypatch):
    upgrade = notebook_setup.upgrade_magic

    def fail_on_numpy(magic, *arguments):
        return 1 / 0 if "numpy" in magic else upgrade(magic, *arguments)

    monkeypatch.setattr(notebook_setup, "upgrade_magic", fail_on_numpy)
    write_tree(tmp_path, {"a.ipynb": notebook(f"!pip install numpy==1.16\n{INSTALLS}")})
    migration = migrate_tree(tmp_path)
    [left], [change] = migration.with_status("manual"), migration.changes
    assert left.message.startswith("Cell 1, line 1: tpumigrate failed on this line")
    assert all(part in change.new for part in (b"numpy==1.16", b"==2.15", b"compat.v1"))


def test_trees_and_drafts_are_freed_before_the_later_steps(tmp_path, monkeypatch):
    watched, alive = [], []
    summarize, update_support = FileWorker.summarize, project_steps.update_support

    def watch(worker, path):
        summary = summarize(worker, path)
        watched.extend(map(weakref.ref, [worker, worker._drafts[path]]))
        return summary

    def look(*arguments):
        alive.extend(type(each()).__name__ for each in watched if each())
        return update_support(*arguments)

    monkeypatch.setattr(FileWorker, "summarize", watch)
    monkeypatch.setattr(project_steps, "update_support", look)
    migrate_tree(write_tree(tmp_path, {"a.ipynb": notebook(INSTALLS)}), Settings(jobs=1))
    assert watched and not alive


def test_a_copy_of_a_draft_shares_nothing_that_changes():
    draft = Draft(read_source(Path("a.py"), b"a = 1\n")[0])
    draft.text, draft.passes, draft.imported = "a = 2\n", 1, {"tf_slim"}
    copy = draft.copy()
    assert vars(copy) == vars(draft)
    shared = [name for name, value in vars(draft).items() if value is vars(copy)[name]]
    assert shared == ["source", "text", "passes"]


PROJECT = {
    "train.py": """
        import tensorflow as tf
        import layers, plain

        def model_fn(features, labels, mode, params):
            loss = layers.loss(features)
            return tf.contrib.tpu.TPUEstimatorSpec(mode, loss=loss, train_op=tf.no_op())

        tf.contrib.tpu.TPUEstimator(model_fn).train(plain.input_fn)
    """,
    "layers.py": """
        import tensorflow as tf

        def loss(x):
            return tf.py_func(abs, [tf.contrib.layers.layer_norm(x)], tf.float32)
    """,
    "plain.py": "import tensorflow as tf\n\nsize = tf.contrib.layers.flatten\n",
}


def test_a_file_that_was_edited_on_a_wrong_guess_is_edited_again(tmp_path, monkeypatch):
    expected = migrate_tree(write_tree(tmp_path, PROJECT), Settings(jobs=1))
    assert "layers.py" in {Path(f.path).name for f in expected.findings if f.kind == "tpu"}

    edited, edit = [], FileWorker._edit

    def record(worker, draft):
        edited.append(draft.source.path.name)
        return edit(worker, draft)

    def do_it_all(workers, method, paths):
        list(workers.for_each(method, paths))

    monkeypatch.setattr(FileWorker, "_edit", record)
    monkeypatch.setattr(Workers, "while_idle", do_it_all)
    guessed = migrate_tree(tmp_path, Settings(jobs=1))
    assert (guessed.findings, guessed.changes) == (expected.findings, expected.changes)
    assert (edited.count("layers.py"), edited.count("plain.py")) == (2, 1)
