"""Starts MPI jobs on this host, with or without Winnow, under either MPI."""

import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]

# Open MPI's ranks yield when they outnumber the cores. Every socket stays on loopback.
MPIRUN_FLAGS = {
    "openmpi": "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1"
    " --mca mpi_yield_when_idle 1 --mca btl_vader_single_copy_mechanism none"
    " --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0",
    "mpich": "-launcher fork -hosts 127.0.0.1 -iface lo",
}

# A transport holds for Open MPI as well as for Winnow. MPICH itself stays on shared memory: over
# UCX's tcp, version 4.0.2 can hang in MPI_Finalize, with or without Winnow. "shm" is the default
# on one host, and "ucx" takes the network path through UCX's shared memory. "mpi" takes the
# MPI transport.
NETWORK_PATH = {"WINNOW_SHM": 0, "WINNOW_TRANSPORT": "ucx"}
TRANSPORTS = {
    "shm": {"OMPI_MCA_btl": "self,vader"},
    "ucx": NETWORK_PATH | {"OMPI_MCA_btl": "self,vader"},
    "tcp": NETWORK_PATH | {"OMPI_MCA_btl": "self,tcp", "WINNOW_UCX_TLS": "tcp,self"},
    "mpi": NETWORK_PATH | {"OMPI_MCA_btl": "self,tcp", "WINNOW_TRANSPORT": "mpi"},
}

# A host name and a command follow this prefix. Here Winnow tells hosts apart by name alone.
ON_HOST = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"']


def require(prefix):
    """Skips the test unless the wrapper command `prefix` works on this machine."""
    if not shutil.which(prefix[0]):
        pytest.skip(f"{prefix[0]} is not installed")
    result = subprocess.run([*prefix, "true"], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        pytest.skip(f"namespaces are not permitted here: {result.stderr.strip()}")
    return prefix


def inherited_environment(*unwanted):
    """This process's environment, without Winnow's and UCX's variables or `unwanted` prefixes."""
    unwanted += ("WINNOW_", "UCX_", "LD_PRELOAD")
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(unwanted) or name == "UCX_MEM_EVENTS"  # which TSan needs off
    }


@dataclass(frozen=True)
class Build:
    """A build directory in which `make check` and `make install` have been run."""

    directory: Path

    def variable(self, name):
        makefile = (self.directory / "Makefile").read_text()
        return re.search(rf"^{name} = (.*)$", makefile, re.MULTILINE)[1]

    def defines(self, macro):
        return f"#define {macro} 1" in (self.directory / "config.h").read_text()


@dataclass
class Job:
    """A job that has ended. `report` is Winnow's JSON report, if one was written."""

    command: list
    returncode: int
    stdout: str
    stderr: str
    report: dict | None

    @property
    def messages(self):
        """The lines that Winnow printed."""
        return [line for line in self.stderr.splitlines() if line.startswith("winnow")]

    def __str__(self):
        return f"$ {shlex.join(self.command)}\n{self.stdout}{self.stderr}status {self.returncode}"


class Launcher:
    """Runs jobs against one build, keeping their files in `scratch`."""

    def __init__(self, build, scratch, forced_transport=None):
        self.forced_transport = forced_transport
        self.build = build
        self.scratch = scratch
        self.family = build.variable("MPI_FAMILY")
        self.prefix = Path(build.variable("prefix"))
        self.library = self.prefix / "lib" / "libwinnow.so"

    def program(self, name):
        """The path of a program built from mpi_tests/. A bare name is one in programs/."""
        return self.build.directory / "mpi_tests" / (name if "/" in name else f"programs/{name}")

    def run(
        self,
        *command,
        ranks=2,
        transport="shm",
        env=None,
        rank_env=None,
        hosts=None,
        wrapper=(),
        preload=True,
        check=True,
        timeout=60,
    ):
        """Runs `command` on `ranks` ranks and returns the Job.

        Under the preload, every eligible call is offloaded, a fallback is an error, and the
        report is collected. `env` overrides this for all ranks and `rank_env[rank]` for one;
        None unsets a variable. A timeout fails the test, as does, with `check`, a failed job.
        `hosts` gives each rank a host name of its own, which is the default with aggregators, as
        one host would not use them. `wrapper` is a command to run mpirun under.
        """
        if hosts is None and (env or {}).get("WINNOW_AGGREGATORS"):
            hosts = [f"host{rank}" for rank in range(ranks)]
        if hosts:
            require([*ON_HOST, "a"])
        report = self.scratch / "report.json"
        report.unlink(missing_ok=True)
        shared = {"UCX_NET_DEVICES": "lo", **TRANSPORTS[transport]}
        if self.forced_transport:
            shared["WINNOW_TRANSPORT"] = self.forced_transport
        if preload:
            shared |= {
                "LD_PRELOAD": self.library,
                "WINNOW_MIN_BYTES": 0,
                "WINNOW_FALLBACK": "error",
                "WINNOW_REPORT": report,
            }
        shared |= env or {}

        line = [*wrapper, *self._mpirun()]
        for rank in range(ranks):
            variables = shared | (rank_env or {}).get(rank, {})
            settings = [f"{name}={value}" for name, value in variables.items() if value is not None]
            line += [":"] * (rank > 0) + ["-n", "1"] + ([*ON_HOST, hosts[rank]] if hosts else [])
            line += ["env", *settings, *map(str, command)]

        timed_out, *outcome = self._wait_for(line, timeout)
        text = report.read_text() if report.exists() else ""
        job = Job(line, *outcome, json.loads(text) if text else None)
        assert not timed_out, f"no end after {timeout} s\n{job}"
        assert not check or job.returncode == 0, str(job)
        return job

    def _mpirun(self):
        """The launcher that lies beside the compiler wrapper: mpicc.mpich has mpirun.mpich."""
        wrapper = Path(self.build.variable("MPICC"))
        mpirun = wrapper.with_name(wrapper.name.replace("mpicc", "mpirun"))
        return [str(mpirun), *MPIRUN_FLAGS[self.family].split()]

    def _wait_for(self, line, timeout):
        """Returns whether the job timed out, its status, its stdout and its stderr."""
        with subprocess.Popen(
            line,
            cwd=self.scratch,
            env=inherited_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as process:
            # SIGTERM comes first, as only a living mpirun takes its ranks with it.
            for attempt, stop in enumerate((process.terminate, process.kill)):
                try:
                    output = process.communicate(timeout=10 if attempt else timeout)
                except subprocess.TimeoutExpired:
                    stop()
                else:
                    return attempt > 0, process.returncode, *output
            return True, process.wait(), "", ""
