"""Fixtures for the tests that run MPI jobs.

A test that takes `mpi` runs once for each build; one that takes `openmpi` runs on Open MPI only.
Both are a launcher.Launcher. With `@pytest.mark.sweep(RANKS...)`, a test takes `mpi`, `ranks` and
`transport`, and runs at each rank count over each transport.
"""

from pathlib import Path

import pytest
from launcher import SOURCE, TRANSPORTS, Build, Launcher

DEFAULT_BUILDS = [SOURCE / "build" / "openmpi", SOURCE / "build" / "mpich"]

# MPICH spins when ranks outnumber cores, so it takes only this part of a sweep.
MPICH_SWEEP = {(2, "shm"), (2, "tcp"), (2, "mpi"), (3, "shm")}

pytest.register_assert_rewrite("checks", "pins")


def pytest_addoption(parser):
    parser.addoption(
        "--build",
        action="append",
        type=Path,
        metavar="DIR",
        help="test the build in DIR; may be repeated (default: those of ./dev build)",
    )
    parser.addoption(
        "--transport",
        choices=["ucx", "mpi"],
        help="the WINNOW_TRANSPORT of every job whose test does not set that itself",
    )
    parser.addoption("--python", help="the Python whose PyTorch the tests in torch/ use")
    parser.addoption("--wheels", default="build/wheel", help="where those tests find the wheel")
    parser.addoption(
        "--record",
        action="store_true",
        help="write mpi_tests/pinned/expected/ from the build, which must be of release 0.1.0",
    )


def builds(config):
    directories = config.getoption("build") or DEFAULT_BUILDS
    for directory in directories:
        if not (directory / "Makefile").exists():
            pytest.exit(f"{directory} holds no build: run ./dev build, or give --build=DIR")
    return [Build(directory.resolve()) for directory in directories]


def pytest_generate_tests(metafunc):
    if "mpi" not in metafunc.fixturenames:
        return
    families = [(build, build.variable("MPI_FAMILY")) for build in builds(metafunc.config)]
    sweep = metafunc.definition.get_closest_marker("sweep")
    if sweep is None:
        jobs = [pytest.param(build, id=family) for build, family in families]
        metafunc.parametrize("mpi", jobs, indirect=True)
        return
    jobs = [
        pytest.param(build, ranks, transport, id=f"{family}-{ranks}-{transport}")
        for build, family in families
        for ranks in sweep.args
        for transport in TRANSPORTS
        if family != "mpich" or (ranks, transport) in MPICH_SWEEP
    ]
    metafunc.parametrize("mpi, ranks, transport", jobs, indirect=["mpi"])


def forced_transport(request):
    needs_ucx = request.node.get_closest_marker("needs_ucx")
    return None if needs_ucx else request.config.getoption("transport")


@pytest.fixture
def mpi(request, tmp_path):
    return Launcher(request.param, tmp_path, forced_transport(request))


@pytest.fixture
def openmpi(request, tmp_path):
    for build in builds(request.config):
        if build.variable("MPI_FAMILY") == "openmpi":
            return Launcher(build, tmp_path, forced_transport(request))
    pytest.skip("no --build is for Open MPI")


@pytest.fixture
def pins(request):
    # An import at the top would come before the module is registered for rewriting.
    from pins import Pins

    return Pins(request.config.getoption("record"))
