"""winnow doctor. mpirun and CUDA's driver are mocks; rdma/ has its cases for real devices."""

import shutil

import pytest
from aggregator import Aggregator, make_token
from command import compile_library
from doctor import doctor

DRIVER = """
#include <string.h>
int cuInit(unsigned flags) { return INIT; }
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "Mock"); return 0; }
"""


def path_with_mpirun(mpi, banner):
    mpirun = mpi.scratch / "mpirun"
    mpirun.write_text(f"#!/bin/sh\necho '{banner}'\n")
    mpirun.chmod(0o755)
    return mpi.scratch


def move_installation(mpi):
    """Gives the modules' folder in a copy of the installation, which may then be changed."""
    mpi.prefix = shutil.copytree(mpi.prefix, mpi.scratch / "moved", symlinks=True)
    return mpi.prefix / "lib" / "winnow"


def test_a_sound_host_has_no_fault(mpi):
    (mpi.scratch / "mpirun").symlink_to(shutil.which(mpi._mpirun()[0]))
    found = doctor(mpi, PATH=mpi.scratch)
    assert found.faults == []
    assert found.has("ok", "mpi", f"is {mpi.family}")
    assert found.has("ok", "ucx", " tcp/lo")
    assert {"library", "settings", "rdma", "memlock", "cuda", "aggregators"} < found.topics


@pytest.mark.parametrize(
    ("env", "text"),
    [
        ({}, "tcp/lo"),
        ({"WINNOW_TRANSPORT": "mpi"}, "the MPI, on its own devices, as WINNOW_TRANSPORT"),
        ({"WINNOW_UCX_TLS": "none"}, "the MPI, on its own devices, as UCX does not start"),
    ],
)
def test_the_transport_is_named_with_its_reason(openmpi, env, text):
    assert doctor(openmpi, **env).has("ok", "transport", text)


def test_an_mpirun_without_an_engine_is_a_fault(openmpi):
    (move_installation(openmpi) / "engine-mpich.so").unlink(missing_ok=True)
    found = doctor(openmpi, PATH=path_with_mpirun(openmpi, "HYDRA build details:"))
    assert found.faults == ["mpi"]
    assert found.has("FAULT", "mpi", "is mpich", "./configure MPICC=")


def test_an_absent_or_unknown_mpirun_is_a_note(openmpi):
    assert doctor(openmpi).has("note", "mpi", "no mpirun")
    found = doctor(openmpi, PATH=path_with_mpirun(openmpi, "Another MPI"))
    assert found.has("note", "mpi", "neither")
    assert found.faults == []


@pytest.mark.parametrize(
    ("env", "level", "topic", "words"),
    [
        ({"WINNOW_LOG": "loud"}, "FAULT", "settings", "not valid"),
        ({"WINNOW_CONFIG": "absent.ini"}, "FAULT", "settings", "not valid"),
        ({"WINNOW_TREADS": 1}, "note", "settings", "unknown"),
        ({"WINNOW_DISABLE": 1}, "note", "settings", "disabled"),
        ({"WINNOW_IB_DEVICE": "absent_7"}, "FAULT", "rdma", "no RDMA device absent_7"),
        ({"UCX_TLS": "absent"}, "FAULT", "ucx", "does not start"),
        ({"UCX_TLS": "self,posix"}, "note", "ucx", "UCX_TLS"),
    ],
)
def test_a_mistake_is_found_alone(openmpi, env, level, topic, words):
    found = doctor(openmpi, **env)
    assert found.has(level, topic, words)
    assert found.faults == [topic] * (level == "FAULT")


@pytest.mark.parametrize(
    ("init", "version", "module", "level", "words"),
    [
        (0, 12040, "", "ok", "cuda.so loads, on a driver for CUDA 12.4"),
        (0, 12040, None, "note", "--with-cuda"),
        (0, 11080, "", "FAULT", "CUDA 11.8"),
        (0, 12040, "int cuNew(void); int f(void) { return cuNew(); }", "FAULT", "cuNew"),
        (100, 12040, "", "note", "no GPU"),
        (803, 12040, "", "FAULT", "error 803"),
    ],
)
def test_cuda(openmpi, init, version, module, level, words):
    path = move_installation(openmpi) / "cuda.so"
    path.unlink(missing_ok=True)
    if module is not None:
        compile_library(path, module)
    flags = [f"-DINIT={init}", f"-DVERSION={version}"]
    compile_library(openmpi.scratch / "libcuda.so.1", DRIVER, *flags)

    found = doctor(openmpi, LD_LIBRARY_PATH=openmpi.scratch)
    assert found.has(level, "cuda", words)
    assert found.has("ok", "cuda", "GPU 1: Mock") == (init == 0)
    assert found.faults == ["cuda"] * (level == "FAULT")


def test_each_daemon_is_asked(openmpi):
    other_token = make_token(openmpi.scratch / "other")
    with (
        Aggregator(openmpi) as good,
        Aggregator(openmpi, token=other_token) as wrong_token,
        Aggregator(openmpi) as dead,
    ):
        dead.kill()
        assert doctor(openmpi, **good.env).faults == []
        addresses = ",".join(daemon.address for daemon in (good, wrong_token, dead))
        found = doctor(openmpi, **good.env | {"WINNOW_AGGREGATORS": addresses})
        tokenless = doctor(openmpi, WINNOW_AGGREGATORS=good.address)
        assert good.status()["totals"]["lanes"] == 0
    assert found.has("ok", "aggregators", f"{good.address} accepts the token")
    assert found.has("FAULT", "aggregators", f"{wrong_token.address}: refused")
    assert found.has("FAULT", "aggregators", f"{dead.address}: cannot connect")
    assert tokenless.has("FAULT", "aggregators", "there is no token")
