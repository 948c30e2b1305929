"""Offloaded sums are right, on every kind of communicator, and the same every time."""

import re

import pytest
from checks import assert_all_offloaded


@pytest.mark.sweep(1, 2, 3, 4, 5)
def test_sums_match_the_oracle(mpi, ranks, transport):
    job = mpi.run(mpi.program("sums"), ranks=ranks, transport=transport)
    assert_all_offloaded(job)
    assert ("large_count_entry_point" in job.stdout) == mpi.build.defines("HAVE_MPI_ALLREDUCE_C")


@pytest.mark.sweep(1, 2, 5)
def test_communicators_and_threads(mpi, ranks, transport):
    assert_all_offloaded(mpi.run(mpi.program("communicators"), ranks=ranks, transport=transport))


def test_bits_are_equal_across_ranks_runs_and_transports(mpi):
    ranks = 5 if mpi.family == "openmpi" else 3
    digests = []
    for transport in ("shm", "shm", "tcp"):
        job = mpi.run(mpi.program("digest"), ranks=ranks, transport=transport)
        assert_all_offloaded(job)
        digests += re.findall(r"digest ([0-9a-f]{16})", job.stdout)
    assert digests == [digests[0]] * (3 * ranks)
