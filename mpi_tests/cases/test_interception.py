"""Calls that are not offloaded: those passed on, those refused, and those that fall back."""

import pytest
from checks import calls_made, reasons

# Under Open MPI this breaks Winnow's UCX alone. Debian's MPICH needs UCX itself.
BROKEN_UCX = {"UCX_TLS": "nonsense"}

PASSED_ON = {
    "openmpi": {"op": 4, "datatype": 3, "communicator": 2, "arguments": 1},
    "mpich": {"op": 4, "datatype": 3, "communicator": 2},
}


def test_ineligible_calls_go_to_the_real_mpi(mpi):
    job = mpi.run(mpi.program("passing"), ranks=3)
    assert job.report["calls_offloaded"] == 0
    assert job.report["calls_passed"] == calls_made(job).ineligible
    assert reasons(job) == PASSED_ON[mpi.family]


def test_ineligible_calls_start_no_set_up(openmpi):
    job = openmpi.run(openmpi.program("passing"), env=BROKEN_UCX)
    assert reasons(job) == PASSED_ON["openmpi"]
    assert job.messages == []
    assert "nonsense" not in job.stdout + job.stderr


@pytest.mark.sweep(2, 5)
def test_mismatch_fails_everywhere_and_spoils_nothing(mpi, ranks, transport):
    job = mpi.run(mpi.program("errors"), "mismatches", ranks=ranks, transport=transport)
    calls = calls_made(job)
    assert calls.eligible == calls.refused > 0
    assert job.report["calls_offloaded"] in (calls.eligible, calls.eligible + calls.refused)
    assert reasons(job) == {}
    assert job.messages, "the cause was not named"


@pytest.mark.parametrize(
    ("policy", "broken_rank", "warnings"), [(None, 2, 1), ("warn", 0, 1), ("silent", 1, 0)]
)
@pytest.mark.needs_ucx
def test_all_fall_back_when_ucx_fails_on_one_rank(openmpi, policy, broken_rank, warnings):
    job = openmpi.run(
        openmpi.program("sizes"),
        ranks=3,
        env={"WINNOW_FALLBACK": policy},
        rank_env={broken_rank: BROKEN_UCX},
        transport="ucx",
    )
    assert job.report["calls_offloaded"] == 0
    assert reasons(job) == {"fallback": calls_made(job).eligible}
    assert len(job.messages) == warnings, str(job)


@pytest.mark.needs_ucx
def test_fallback_can_be_an_error_on_every_rank(openmpi):
    job = openmpi.run(
        openmpi.program("errors"), "no_offload", ranks=3, rank_env={1: BROKEN_UCX}, transport="ucx"
    )
    assert calls_made(job).refused == 2
    assert job.report["calls_offloaded"] == 0
