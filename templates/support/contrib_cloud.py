"""tf.contrib.cloud.configure_gcs, for the process that calls it."""

from __future__ import annotations

import atexit
import json
import os
import tempfile
from typing import Any

import tensorflow.compat.v1 as tf


def configure_gcs(
    session: tf.Session, credentials: Any = None, block_cache: Any = None, device: Any = None
) -> None:
    """Give this process credentials for Cloud Storage. Call it before opening any gs:// path.

    The credentials are kept, until the process ends, in a file that only this user can read.
    """
    if block_cache is not None:
        raise ValueError(
            "Set GCS_READ_CACHE_MAX_SIZE_MB in the environment in place of block_cache."
        )
    if session.sess_str:
        tf.logging.warning(
            "configure_gcs does not reach %s. Give its service account access to the bucket.",
            session.sess_str,
        )
    if credentials:
        parsed = json.loads(credentials) if isinstance(credentials, str) else credentials
        if not {"refresh_token", "private_key"} & set(parsed):
            raise ValueError("The credentials have neither a refresh_token nor a private_key.")
        with tempfile.NamedTemporaryFile("w", suffix=".json", delete=False) as file:
            atexit.register(os.remove, file.name)
            json.dump(parsed, file)
        os.environ["GOOGLE_APPLICATION_CREDENTIALS"] = file.name
