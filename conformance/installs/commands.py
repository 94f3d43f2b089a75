"""Runs programs as a newcomer would: with nothing of this checkout on any path."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "INIT_CWD"))}
ENVIRONMENT.pop("npm_config_local_prefix", None)


def run(folder, *command, may_warn=True):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    assert may_warn or done.stderr == ""
    return done.stdout


@contextmanager
def serving(folder, *command):
    """Starts a server that takes --port, and yields its URL once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*command, "--port", str(port)]
    process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.PIPE, start_new_session=True)
    try:
        deadline = time.monotonic() + 60
        while not _listens(port):
            assert process.poll() is None and time.monotonic() < deadline, f"{command} did not start"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
        process.communicate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
