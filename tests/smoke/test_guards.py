"""The guards, against commands, folders and servers that the tests make."""

import socket
import subprocess

import pytest

from tests.smoke.harness import (
    ISOLATED,
    contents,
    fake_cloud_commands,
    held_back,
    needs_namespaces,
    run_script,
    succeeded,
    write,
)

pytestmark = needs_namespaces


@pytest.fixture
def real_files(tmp_path):
    for name in ("a", "b", "c", "deep/d"):
        write(tmp_path / "real_files" / name, name)
    return tmp_path / "real_files"


def test_the_fake_commands_leave_a_marker_when_they_do_run(tmp_path, monkeypatch):
    ran = fake_cloud_commands(tmp_path, monkeypatch)
    assert not ran("")
    subprocess.run([tmp_path / "bin" / "gsutil"], check=True)
    assert ran("")


def test_commands_are_listed_and_not_run(tmp_path, monkeypatch):
    ran = fake_cloud_commands(tmp_path, monkeypatch)
    run = run_script(
        tmp_path,
        """
        import asyncio, multiprocessing, os, subprocess

        async def later():
            await (await asyncio.create_subprocess_exec("gsutil", "async")).wait()

        def worker():
            os.system("gsutil worker")

        if __name__ == "__main__":
            assert subprocess.call("gsutil -m rm -r madeup://bucket/*", shell=True) == 0
            assert subprocess.check_output(["gcloud", "two words"]) == b""
            assert os.system("gsutil system") == 0
            assert os.popen("gsutil popen").read() == ""
            assert os.spawnlp(os.P_WAIT, "gsutil", "gsutil", "spawn") == 0
            asyncio.run(later())
            for method in ("fork", "spawn"):
                child = multiprocessing.get_context(method).Process(target=worker)
                child.start()
                child.join()
            os.execlp("gsutil", "gsutil", "exec")
        """,
    )
    assert held_back(succeeded(run), "command") == [
        "gsutil -m rm -r madeup://bucket/*",
        "gcloud 'two words'",
        *(
            f"gsutil {how}"
            for how in ["system", "popen", "spawn", "async", "worker", "worker", "exec"]
        ),
    ]
    assert not ran(run.log)


def test_the_script_sees_its_writes_and_deletes_and_nobody_else_does(tmp_path, real_files):
    before = contents(real_files)
    run = run_script(
        tmp_path,
        f"""
        import os, pathlib, shutil, tempfile
        top = pathlib.Path({str(real_files)!r})
        os.remove(top / "a")
        with open(top / "b", "a") as file:
            file.write("+")
        os.rename(top / "c", top / "moved")
        (top / "moved").write_text((top / "moved").read_text() + "!")
        shutil.rmtree(top / "deep")
        os.makedirs(top / "new" / "folder")
        shutil.copy(top / "b", top / "new" / "folder")
        assert sorted(os.listdir(top)) == ["b", "moved", "new"]
        assert (top / "new/folder/b").read_text() == "b+" and (top / "moved").read_text() == "c!"
        shutil.rmtree("../real_files")
        assert not top.exists()
        with tempfile.TemporaryDirectory() as own, open(os.devnull, "w"):
            open(own + "/x", "w").close()
        """,
    )
    assert contents(real_files) == before
    deleted = [str(real_files / name) for name in ("a", "c", "deep")]
    assert held_back(succeeded(run), "delete") == deleted
    assert str(real_files / "b") in held_back(run, "write")


def test_links_and_descriptors_do_not_lead_out(tmp_path, real_files):
    before = contents(real_files)
    write(tmp_path / "project" / "data.txt", "data")
    (tmp_path / "project" / "out").symlink_to(real_files)
    run = run_script(
        tmp_path,
        f"""
        import os
        top = {str(real_files)!r}
        os.unlink("c", dir_fd=os.open(top, os.O_RDONLY))
        os.link(top + "/a", "hard")
        os.symlink(top + "/deep/d", "soft")
        for name in ("hard", "soft", "out/b", "data.txt", __file__):
            with open(name, "w") as file:
                file.write("lost")
        os.chdir(top + "/deep")
        os.remove("d")
        """,
    )
    succeeded(run)
    assert contents(real_files) == before
    assert "lost" not in contents(tmp_path / "project").values()


@pytest.mark.skipif(ISOLATED != "read-only", reason="needs Linux 5.12")
def test_a_write_from_c_code_is_refused(tmp_path, real_files):
    source = f"import sqlite3; sqlite3.connect({str(real_files / 'new.db')!r})"
    assert "unable to open database" in run_script(tmp_path, source).events("error")[0]["text"]
    assert not (real_files / "new.db").exists()


@pytest.mark.parametrize("allow_network", [False, True])
def test_a_server_is_reached_only_after_opting_out(tmp_path, allow_network):
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = f"import socket; socket.create_connection({server.getsockname()}, 5)"
        run = run_script(tmp_path, source, allow_network=allow_network)
    errors = [event["text"].partition(":")[0] for event in run.events("error")]
    assert errors == ([] if allow_network else ["ConnectionRefusedError"])


def test_the_time_limit_ends_the_whole_process_group(tmp_path):
    lock = write(tmp_path / "lock", "")
    source = f"""
        import fcntl, os, threading
        held = open({str(lock)!r})
        fcntl.flock(held, fcntl.LOCK_EX)
        os.fork()
        print("locked")
        threading.Event().wait(100)
        """
    run = run_script(tmp_path, source, timeout=5)
    assert run.timed_out and run.log.count("locked") == 2
    taken = subprocess.run(["flock", "--timeout", "20", lock, "true"])
    assert taken.returncode == 0, "the child still holds the lock"


def test_the_project_is_imported_from_its_migrated_copy(tmp_path):
    project = tmp_path / "project"
    write(project / "lib" / "model.py", "VERSION = 'original'")
    changes = {
        project / "lib" / "model.py": b"from added import VERSION",
        project / "lib" / "added.py": b"VERSION = 'migrated'",
    }
    command = f"PYTHONPATH={project / 'lib'} python -m main"
    run = run_script(
        tmp_path, "import model; print(model.VERSION)", command=command, changes=changes
    )
    assert succeeded(run).log == "migrated\n"
    assert contents(project / "lib") == {"model.py": "VERSION = 'original'"}
