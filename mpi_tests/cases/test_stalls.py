"""Ranks that keep the others waiting. A communicator's first sum waits in set-up, which has
mechanisms of its own, so most cases run both as the first sum and as the second."""

import pytest
from checks import assert_all_offloaded

WARN = {"WINNOW_STALL_WARNING": 1}

either_path = pytest.mark.parametrize("transport", ["shm", "ucx"])
either_sum = pytest.mark.parametrize("before", [[], ["sum"]], ids=["first", "second"])


def run(mpi, cases, env, ranks=3, **options):
    return mpi.run(mpi.program("stalls"), *cases, ranks=ranks, env=env, **options)


def assert_all_say(job, text):
    assert job.messages, str(job)
    assert all(text in line for line in job.messages), str(job)


@either_path
@either_sum
def test_a_late_rank_is_named_and_gets_the_right_sum(mpi, before, transport):
    job = run(mpi, [*before, "late_with_a_receive"], WARN, transport=transport)
    assert_all_offloaded(job)
    call = f"offloaded sum {len(before) + 1}, of 100003 float32 on 3 ranks of MPI_COMM_WORLD"
    assert_all_say(job, f"for rank 2 in {call}")


def test_a_rank_is_named_in_the_world_too(openmpi):
    job = run(openmpi, ["late_in_reverse"], WARN)
    assert_all_offloaded(job)
    assert_all_say(job, "for rank 0 (world rank 2) in offloaded sum 1")
    assert_all_say(job, "3 ranks of the reverse")


@pytest.mark.needs_ucx
def test_without_the_check_at_init_a_first_sum_names_nobody(openmpi):
    job = run(openmpi, ["late"], WARN | {"WINNOW_INIT_TIMEOUT": 0})
    assert_all_offloaded(job)
    assert_all_say(job, "for some rank in offloaded sum 1")


@either_path
@either_sum
def test_a_timeout_fails_the_communicators_sums_on_every_rank(mpi, before, transport):
    job = run(mpi, [*before, "too_late"], {"WINNOW_TIMEOUT": 1}, transport=transport)
    assert job.report["calls_offloaded"] == len(before) + 1, str(job)
    assert any("giving up" in line and "for rank 2 " in line for line in job.messages), str(job)
    assert any("[2]" in line and "timed out" in line for line in job.messages), str(job)


@either_sum
def test_counts_on_either_side_of_the_threshold_get_the_warning(openmpi, before):
    env = WARN | {"WINNOW_MIN_BYTES": "1K", "WINNOW_TIMEOUT": 2}
    job = run(openmpi, [*before, "too_small"], env, check=False)
    assert job.returncode != 0, str(job)
    assert "the call has returned" not in job.stderr, str(job)
    warnings = [line for line in job.messages if "still waiting" in line]
    assert warnings, str(job)
    assert all("for rank 2 " in line and "WINNOW_MIN_BYTES" in line for line in warnings), str(job)
