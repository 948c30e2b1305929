"""Ranks that keep the others waiting."""

import re

from checks import assert_all_offloaded


def run(mpi, case, env, **options):
    return mpi.run(mpi.program("stalls"), case, ranks=3, env=env, **options)


def test_a_late_rank_is_named_and_gets_the_right_sum(openmpi):
    job = run(openmpi, "late", {"WINNOW_STALL_WARNING": 1})
    assert_all_offloaded(job)
    assert job.messages, str(job)
    for line in job.messages:
        assert "for rank 2 in offloaded sum 2, of 100003 float32 on 3 ranks" in line, str(job)
    assert float(re.search(r"([\d.]+) s of processor", job.stdout)[1]) < 1, str(job)


def test_a_wait_in_set_up_is_reported(openmpi):
    job = run(openmpi, "late_for_the_first", {"WINNOW_STALL_WARNING": 1})
    assert_all_offloaded(job)
    assert any("for some rank to set up a sum" in line for line in job.messages), str(job)


def test_a_timeout_fails_the_communicators_sums_on_every_rank(openmpi):
    job = run(openmpi, "too_late", {"WINNOW_TIMEOUT": 1})
    assert job.report["calls_offloaded"] == 2, str(job)
    assert any("giving up" in line and "for rank 2 " in line for line in job.messages), str(job)
    assert any("[2]" in line and "timed out" in line for line in job.messages), str(job)
