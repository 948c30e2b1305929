"""Runs a winnow-aggd on loopback, for as long as a `with` block lasts."""

import json
import os
import secrets
import select
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from launcher import inherited_environment

TIMEOUT = 30


def make_token(path):
    """Writes a fresh token to `path`, unless one is there, and returns the path."""
    if not path.exists():
        path.touch(mode=0o600)
        path.write_text(secrets.token_hex(32) + "\n")
    return path


def clean_environment(extra=None):
    extra = {name: str(value) for name, value in (extra or {}).items()}
    return inherited_environment() | {"UCX_NET_DEVICES": "lo"} | extra


class Aggregator:
    """A daemon that is listening. Those of one launcher.Launcher share a token by default."""

    def __init__(self, launcher, *options, port=0, token=None, env=None, wrapper=()):
        self.bin = launcher.prefix / "bin"
        self.token = token or make_token(launcher.scratch / "token")
        descriptor, log = tempfile.mkstemp(".log", "aggd-", launcher.scratch)
        self.log_file = Path(log)
        command = [*wrapper, self.bin / "winnow-aggd", "--listen", f"127.0.0.1:{port}"]
        self.process = subprocess.Popen(
            [str(word) for word in (*command, "--token-file", self.token, *options)],
            env=clean_environment(env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=descriptor,
            text=True,
        )
        os.close(descriptor)
        is_ready = select.select([self.process.stdout], [], [], TIMEOUT)[0]
        line = self.process.stdout.readline() if is_ready else ""
        if not line.startswith("winnow-aggd: listening on "):
            self.kill()
            raise AssertionError(f"winnow-aggd did not start: {line}{self.log}")
        self.address = line.split()[-1]
        self.port = int(self.address.rpartition(":")[2])

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.kill()

    @property
    def log(self):
        """The daemon's standard error so far."""
        return self.log_file.read_text()

    @property
    def env(self):
        """The settings that make a job use it."""
        return {"WINNOW_AGGREGATORS": self.address, "WINNOW_TOKEN_FILE": self.token}

    def status_text(self, *options):
        command = [self.bin / "winnow", "status", self.address, "--token-file", self.token]
        result = subprocess.run(
            [*command, *options],
            env=clean_environment(),
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=False,
        )
        assert result.returncode == 0, result.stderr + self.log
        return result.stdout

    def status(self):
        return json.loads(self.status_text("--json"))

    def wait_for(self, condition):
        """Returns the first status of which `condition` is true."""
        deadline = time.monotonic() + TIMEOUT
        while not condition(status := self.status()):
            assert time.monotonic() < deadline, f"it never came about: {status}\n{self.log}"
            time.sleep(0.01)
        return status

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self):
        """Reaps it, and returns its exit status."""
        returncode = self.process.wait(TIMEOUT)
        self.process.stdout.close()
        return returncode

    def stop(self):
        self.signal(signal.SIGTERM)
        return self.wait()

    def kill(self):
        self.process.kill()
        return self.wait()
