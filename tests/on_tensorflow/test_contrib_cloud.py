"""configure_gcs only prepares this process, so nothing here opens a connection."""

import json
import os
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest
from tpumigrate.templates.support import contrib_cloud

VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"
LOCAL = SimpleNamespace(sess_str=b"")
MADE_UP = {"type": "authorized_user", "refresh_token": "made-up"}


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setenv(VARIABLE, "before")


@pytest.mark.parametrize("credentials", [MADE_UP, json.dumps(MADE_UP)])
def test_credentials_go_to_a_private_file(credentials):
    contrib_cloud.configure_gcs(LOCAL, credentials=credentials)
    path = Path(os.environ[VARIABLE])
    assert json.loads(path.read_text()) == MADE_UP
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("arguments", [{"credentials": {"type": "none"}}, {"block_cache": 1}])
def test_what_cannot_work_is_refused(arguments):
    with pytest.raises(ValueError, match=r"refresh_token|block_cache"):
        contrib_cloud.configure_gcs(LOCAL, **arguments)
    assert os.environ[VARIABLE] == "before"


def test_a_remote_session_gets_a_warning(caplog):
    contrib_cloud.configure_gcs(SimpleNamespace(sess_str="made-up://worker"))
    assert "does not reach made-up://worker" in caplog.text
