"""Runs winnow doctor, and reads its findings."""

import re
import subprocess


class Findings:
    """Each finding has a level, a topic, and a text that includes the suggested fix."""

    def __init__(self, output):
        self.output = output
        self.all = re.findall(r"^(ok|note|FAULT) +(\w+) +(.*(?:\n +cure: .*)?)", output, re.M)
        self.topics = {topic for _, topic, _ in self.all}
        self.faults = [topic for level, topic, _ in self.all if level == "FAULT"]

    def has(self, level, topic, *words):
        texts = [finding[2] for finding in self.all if finding[:2] == (level, topic)]
        return any(all(word in text for word in words) for text in texts)

    def __repr__(self):
        return self.output


def doctor(mpi, wrapper=(), **env):
    """Runs it with `env` for its whole environment, on loopback; None unsets a variable."""
    env = {"PATH": mpi.scratch, "UCX_NET_DEVICES": "lo"} | env
    settings = [f"{name}={value}" for name, value in env.items() if value is not None]
    job = subprocess.run(
        [*wrapper, "env", "-i", *settings, mpi.prefix / "bin" / "winnow", "doctor"],
        cwd=mpi.scratch,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    found = Findings(job.stdout)
    assert job.returncode == bool(found.faults), job.stdout + job.stderr
    assert all(("cure: " in text) == (level != "ok") for level, _, text in found.all), job.stdout
    return found
