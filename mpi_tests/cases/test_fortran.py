"""Fortran's three bindings. The programs are compiled here, so that the build needs no Fortran."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from checks import calls_made, reasons
from launcher import SOURCE

PROGRAMS = SOURCE / "mpi_tests" / "programs"
FORTRAN_FLAGS = ["-w", "-ffree-line-length-none", "-fallow-argument-mismatch"]
SHARED = ["-shared", "-fPIC"]

# Calls MPI_Init and mpi_init_ before there is any MPI, and then loads the program privately.
LATE_HOST = """
import ctypes, sys
process, ierror = ctypes.CDLL(None), ctypes.c_int(0)
assert process.MPI_Init(None, None) != 0
process.mpi_init_(ctypes.byref(ierror))
assert ierror.value != 0
ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL).fortran_sums()
"""


def compile_with(mpi, wrapper, source, *flags):
    mpicc = Path(mpi.build.variable("MPICC"))
    compiler = shutil.which(mpicc.with_name(mpicc.name.replace("mpicc", wrapper)))
    if not compiler or subprocess.call([compiler, "--version"], stdout=subprocess.DEVNULL) != 0:
        pytest.skip(f"{mpicc} has no working {wrapper} beside it")
    output = mpi.scratch / source.replace(".", "_")
    subprocess.run([compiler, *flags, PROGRAMS / source, "-o", output], check=True, cwd=mpi.scratch)
    return output


def compile_fortran(mpi, source, binding, *flags):
    checks_count = ["-DCHECKS_COUNT"] * (mpi.family == "openmpi")
    return compile_with(
        mpi, "mpifort", source, f"-D{binding}", *FORTRAN_FLAGS, *checks_count, *flags
    )


def assert_counted_once(job):
    calls = calls_made(job)
    expected = {"op": 2, "datatype": 1} | ({"arguments": 1} if calls.refused else {})
    assert job.report["calls_offloaded"] == calls.eligible >= 26, str(job)
    assert reasons(job) == expected, str(job)


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
def test_every_type_is_summed_and_each_call_counted_once(mpi, binding):
    program = compile_fortran(mpi, "fortran_sums.F90", binding)
    job = mpi.run(program, rank_env={1: {"FORTRAN_INIT": "thread"}})
    assert_counted_once(job)
    assert job.messages == [], str(job)


@pytest.mark.parametrize("binding", ["USE_MPI", "USE_MPI_F08"])
def test_the_sums_on_request(mpi, binding):
    program = compile_fortran(mpi, "fortran_collectives.F90", binding)
    job = mpi.run(program, env={"WINNOW_COLLECTIVES": "all"})
    assert (job.report["calls_offloaded"], reasons(job)) == (4, {}), str(job)
    assert mpi.run(program).report["calls_offloaded"] == 0


@pytest.mark.parametrize("binding", ["USE_MPI", "USE_MPI_F08"])
def test_c_and_fortran_ranks_make_the_init_check_together(mpi, binding):
    programs = {
        0: {"PROGRAM": compile_fortran(mpi, "fortran_mixed.F90", binding)},
        1: {"PROGRAM": compile_with(mpi, "mpicc", "fortran_mixed.c")},
    }
    command = ["sh", "-c", 'exec "$PROGRAM"']
    job = mpi.run(*command, rank_env=programs, env={"WINNOW_INIT_TIMEOUT": 20})
    assert (job.report["calls_offloaded"], reasons(job)) == (1, {}), str(job)

    programs[0]["WINNOW_MIN_BYTES"] = 64
    job = mpi.run(*command, rank_env=programs, env={"WINNOW_FALLBACK": None})
    assert sum("WINNOW_MIN_BYTES is 64 here" in line for line in job.messages) == 1, str(job)
    assert reasons(job) == {"disabled": 1}, str(job)


@pytest.mark.parametrize("binding", ["USE_MPI", "USE_MPI_F08"])
def test_mpi_may_be_loaded_privately_after_calls_that_found_none(mpi, binding):
    library = compile_fortran(mpi, "fortran_sums.F90", binding, "-DLIBRARY", *SHARED)
    job = mpi.run(sys.executable, "-c", LATE_HOST, library)
    assert_counted_once(job)
    assert job.stderr.count("MPI_Init was called, but no MPI library is loaded") == 2, str(job)
    assert job.stderr.count("mpi_init_ was called, but no MPI's Fortran library") == 2, str(job)


def test_call_that_a_tool_leads_back_into_c_is_counted_once(openmpi):
    program = compile_fortran(openmpi, "fortran_sums.F90", "USE_MPI")
    tool = compile_with(openmpi, "mpicc", "fortran_tool.c", *SHARED)
    job = openmpi.run(program, env={"LD_PRELOAD": f"{openmpi.library}:{tool}"})
    assert_counted_once(job)
    assert job.stdout.count("the tool saw a call") == 2 * job.report["calls_passed"], str(job)
