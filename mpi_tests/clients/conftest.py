"""The environments that real clients run in. Each fixture gives an environment's prefix."""

import os

import pytest
from environments import ENVIRONMENTS, HOROVOD, conda_environment, making

# Horovod asks for C++14 and PyTorch 2.1's headers need C++17; the last flag wins. Optimising
# less shortens the build.
COMPILER = '#!/bin/sh\nexec g++ "$@" -std=c++17 -O1 -g0\n'


@pytest.fixture(scope="session")
def horovod_mpich_env():
    """MPICH, with Horovod, PyTorch and mpi4py."""
    return conda_environment("horovod-mpich")


@pytest.fixture(scope="session")
def openmpi5_env():
    """Open MPI 5, with UCC, UCX and mpi4py."""
    return conda_environment("openmpi5")


@pytest.fixture(scope="session")
def horovod_openmpi_env(horovod_mpich_env):
    """Horovod for the system's Open MPI, which pip compiles. PyTorch is the other environment's."""
    prefix = ENVIRONMENTS / "horovod-openmpi"
    if prefix.exists():
        return prefix.resolve()
    with making(prefix) as step:
        step(horovod_mpich_env / "bin" / "python", "-m", "venv", "--system-site-packages", prefix)
        step(prefix / "bin" / "pip", "install", "cffi")  # the one need that conda leaves out
        compiler = prefix / "bin" / "c++17"
        compiler.write_text(COMPILER)
        compiler.chmod(0o755)
        choices = (
            "WITH_MPI",
            "WITH_PYTORCH",
            "WITHOUT_GLOO",
            "WITHOUT_TENSORFLOW",
            "WITHOUT_MXNET",
        )
        flags = "--no-build-isolation --no-deps --ignore-installed --no-cache-dir"
        step(
            prefix / "bin" / "pip",
            "install",
            *flags.split(),
            f"horovod=={HOROVOD}",
            env={f"HOROVOD_{choice}": "1" for choice in choices}
            | {"CXX": str(compiler), "MAKEFLAGS": f"-j{len(os.sched_getaffinity(0))}"},
        )
    return prefix.resolve()
