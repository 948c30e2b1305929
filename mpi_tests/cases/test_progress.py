"""Offloading never makes a correct MPI program hang."""

import pytest
from checks import assert_all_offloaded

# With 4 KiB buffers, the kernel sends on loopback only when its persist timer fires.
TINY_SOCKETS = {"UCX_TCP_SNDBUF": "16k", "UCX_TCP_RCVBUF": "16k"}


@pytest.mark.sweep(2, 3)
def test_other_traffic_and_early_returns(mpi, ranks, transport):
    assert_all_offloaded(mpi.run(mpi.program("progress"), ranks=ranks, transport=transport))


@pytest.mark.parametrize("ranks", [2, 5])
def test_returned_rank_owes_nothing_with_tiny_sockets(openmpi, ranks):
    program = openmpi.program("progress")
    job = openmpi.run(
        program, "silence_after_return", ranks=ranks, transport="tcp", env=TINY_SOCKETS
    )
    assert_all_offloaded(job)


@pytest.mark.parametrize(("transport", "sharers"), [("ucx", 1), ("tcp", 0)])
@pytest.mark.needs_ucx
def test_the_transport_is_the_one_asked_for(mpi, transport, sharers):
    program = mpi.program("sums")
    job = mpi.run(program, "unaligned", transport=transport, env={"WINNOW_LOG": "info"})
    assert_all_offloaded(job)
    assert f"sharing memory with {sharers}" in job.stderr
    assert "not a setting" not in job.stderr
