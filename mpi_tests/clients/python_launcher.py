"""Starts Python scripts on a client environment's MPI, with the winnow package at hand."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

from launcher import MPIRUN_FLAGS, SOURCE, Launcher

HERE = Path(__file__).parent
TIMEOUT = 300


@functools.cache
def installed_package(scratch):
    """Installs as a user would, from a copy, since pip builds in the folder that it is given."""
    source, target = scratch / "package-source", scratch / "package"
    shutil.copytree(SOURCE / "python", source, ignore=shutil.ignore_patterns("build", "*.egg-info"))
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, "--target", target, source], check=True, timeout=TIMEOUT)
    return target


class Python(Launcher):
    """Uses the Python in `environment`, and its mpirun unless `has_mpi` is false."""

    def __init__(self, mpi, environment, tmp_path_factory, has_mpi=True):
        super().__init__(mpi.build, mpi.scratch)
        self.programs = environment / "bin"
        self.has_mpi = has_mpi
        self.package = installed_package(tmp_path_factory.getbasetemp())

    def _mpirun(self):
        if not self.has_mpi:
            return super()._mpirun()
        # Open MPI 5 refuses loopback for its daemons, and on one host it starts none.
        flags = MPIRUN_FLAGS[self.family].replace("--mca oob_tcp_if_include lo", "")
        return [str(self.programs / "mpirun"), *flags.split()]

    def variables(self):
        return {
            "PYTHONPATH": self.package,
            "MASTER_ADDR": "127.0.0.1",
            "GLOO_SOCKET_IFNAME": "lo",
            "OMP_NUM_THREADS": 1,
        }

    def script(self, path, *arguments, env=None, **options):
        """Runs a script on every rank. An exception on one ends the job."""
        command = (self.programs / "python3", "-m", "mpi4py", HERE / path, *arguments)
        return self.run(*command, env=self.variables() | (env or {}), timeout=TIMEOUT, **options)

    def alone(self, *arguments, env=None):
        """Runs Python with no MPI launcher, and with `env` as the only other variables."""
        return subprocess.run(
            [self.programs / "python3", *arguments],
            cwd=self.scratch,
            env={name: str(value) for name, value in (self.variables() | (env or {})).items()},
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=False,
        )


def unpreloaded(python):
    """What `preload=False` leaves out, for a job in which the package loads the library."""
    return {"LIBWINNOW_PATH": python.library, "WINNOW_MIN_BYTES": 0, "WINNOW_FALLBACK": "error"}
