"""Fixtures for the tests that run MPI jobs.

A test that takes `mpi` runs once for each build; one that takes `openmpi` runs on Open MPI only.
Both are a launcher.Launcher.
"""

from pathlib import Path

import pytest
from launcher import SOURCE, Build, Launcher

DEFAULT_BUILDS = [SOURCE / "build" / "openmpi", SOURCE / "build" / "mpich"]


def pytest_addoption(parser):
    parser.addoption(
        "--build",
        action="append",
        type=Path,
        metavar="DIR",
        help="test the build in DIR; may be repeated (default: those of ./dev build)",
    )


def builds(config):
    directories = config.getoption("build") or DEFAULT_BUILDS
    for directory in directories:
        if not (directory / "Makefile").exists():
            pytest.exit(f"{directory} holds no build: run ./dev build, or give --build=DIR")
    return [Build(directory.resolve()) for directory in directories]


def pytest_generate_tests(metafunc):
    if "mpi" in metafunc.fixturenames:
        metafunc.parametrize(
            "mpi", builds(metafunc.config), ids=lambda b: b.variable("MPI_FAMILY"), indirect=True
        )


@pytest.fixture
def mpi(request, tmp_path):
    return Launcher(request.param, tmp_path)


@pytest.fixture
def openmpi(request, tmp_path):
    for build in builds(request.config):
        if build.variable("MPI_FAMILY") == "openmpi":
            return Launcher(build, tmp_path)
    pytest.skip("no --build is for Open MPI")
