"""Winnow leaves the process that it is loaded into as it found it."""

import re
import subprocess

import pytest
from checks import assert_all_offloaded

OUR_VARIABLES = re.compile(r"variable (LD_PRELOAD|WINNOW_\w+)")


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


def test_library_links_neither_mpi_nor_ucx(mpi):
    needed = re.findall(r"NEEDED\s+(\S+)", output_of("objdump", "-p", mpi.library).stdout)
    assert needed
    assert [name for name in needed if re.search(r"mpi|libuc[mpst]", name)] == []


def test_library_exports_only_mpi_names_and_its_own(mpi):
    names = output_of("nm", "-D", "--defined-only", "-j", mpi.library).stdout.split()
    assert "MPI_Allreduce" in names
    assert [name for name in names if not name.startswith(("MPI_", "mpi_", "winnow_"))] == []


def test_process_without_mpi_is_left_alone(mpi):
    env = {"LD_PRELOAD": str(mpi.library), "WINNOW_LOG": "loud", "WINNOW_REPORT": "1"}
    result = output_of("/bin/cat", "/proc/self/maps", env=env)
    libraries = set(re.findall(r"/(lib[^/]*)\.so[^/]*$", result.stdout, re.MULTILINE))
    assert [name for name in libraries if re.search(r"winnow|mpi|libuc", name)] == ["libwinnow"]
    assert result.stderr == ""


def test_signals_and_environment_are_as_without_winnow(openmpi):
    def surroundings(job):
        lines = re.findall(r"^(?:signal|variable) .*", job.stdout, re.MULTILINE)
        return {line for line in lines if not OUR_VARIABLES.fullmatch(line)}

    plain = openmpi.run(openmpi.program("guest"), "surroundings", preload=False)
    job = openmpi.run(openmpi.program("guest"), "surroundings")
    assert_all_offloaded(job)
    assert "signal 1 default" in surroundings(plain)
    assert surroundings(job) == surroundings(plain)


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_memory_is_bounded_at_eight_ranks(openmpi, transport):
    job = openmpi.run(openmpi.program("guest"), "memory", ranks=8, transport=transport)
    assert_all_offloaded(job)
    assert job.stdout.count("growth") == 8
