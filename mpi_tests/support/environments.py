"""Installs other programs for the tests. Each environment is made in build/clients/NAME by the
first test that needs it, and then kept."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from launcher import SOURCE

ENVIRONMENTS = SOURCE / "build" / "clients"
HOROVOD = "0.28.1"

# From conda-forge.
PACKAGES = {
    "horovod-mpich": f"horovod={HOROVOD}=cpu_mpi_mpich* pytorch=2.1.*=cpu* numpy<2 mpi4py",
    "openmc": "openmc=*=*mpi_openmpi*",
    "openmpi5": "openmpi>=5 ucc ucx mpi4py numpy python=3.12",
    "torch-current": "pytorch=2.14.*=cpu* numpy",
    "torch-old": "pytorch=2.5.*=cpu* python=3.10 numpy",
    "transformers": "pytorch=*=cpu* transformers accelerate scikit-learn",
}


@contextmanager
def making(prefix):
    """Gives a function that runs one step. A half-made environment is not left to be reused."""
    log = prefix.with_suffix(".log")

    def step(*command, env=None):
        with log.open("a") as output:
            status = subprocess.call(
                command, env=os.environ | (env or {}), stdout=output, stderr=output
            )
        if status != 0:
            pytest.fail(f"could not make {prefix}: see {log}", pytrace=False)

    prefix.parent.mkdir(parents=True, exist_ok=True)
    log.write_text("")
    try:
        yield step
    except BaseException:
        shutil.rmtree(prefix, ignore_errors=True)
        raise


def conda_environment(name):
    prefix, packages = ENVIRONMENTS / name, PACKAGES[name].split()
    if prefix.exists():
        return prefix.resolve()
    if not shutil.which("micromamba"):
        pytest.fail(
            f"making {prefix} takes micromamba, which is not on PATH: install it, or create a"
            f" conda environment there with these from conda-forge: {' '.join(packages)}",
            pytrace=False,
        )
    with making(prefix) as step:
        step("micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", *packages)
    return prefix.resolve()
