"""WINNOW_THREADS and WINNOW_CORES. Every sum is checked against the oracle, to the bit."""

import os
import re
from pathlib import Path

import pytest
from checks import assert_all_offloaded

CORES = sorted(os.sched_getaffinity(0))
FIRST, LAST = str(CORES[0]), str(CORES[-1])
ANYWHERE = re.search(r"Cpus_allowed_list:\s*(\S+)", Path("/proc/self/status").read_text())[1]

needs_two_cores = pytest.mark.skipif(len(CORES) < 2, reason="one core cannot show pinning")


def run(mpi, *cases, threads=None, cores=None, **options):
    env = {"WINNOW_THREADS": threads, "WINNOW_CORES": cores}
    return mpi.run(mpi.program("workers"), *cases, env=env, **options)


def placement(job):
    """For each of two ranks, the cores of each of its workers."""
    return [sorted(re.findall(rf"worker of {rank} on (\S+)", job.stdout)) for rank in range(2)]


@pytest.mark.sweep(2)
def test_workers_share_the_scan_and_then_rest(mpi, ranks, transport):
    job = run(mpi, threads=2, cores=-1, ranks=ranks, transport=transport)
    assert_all_offloaded(job)
    assert 0 < job.report["bytes_scanned_by_workers"] <= job.report["bytes_reduced"]
    assert placement(job) == [[ANYWHERE] * 2] * 2
    assert job.messages == []


def test_bits_are_the_same_with_workers_on_some_ranks(openmpi):
    digests = []
    for rank_env in ({}, {0: {"WINNOW_THREADS": 1}, 2: {"WINNOW_THREADS": 3}}):
        job = openmpi.run(openmpi.program("digest"), ranks=3, rank_env=rank_env)
        assert_all_offloaded(job)
        digests += re.findall(r"digest (\w+)", job.stdout)
    assert len(digests) == 6
    assert len(set(digests)) == 1


def test_there_are_no_workers_by_default(openmpi):
    job = run(openmpi, "sparse", "placement")
    assert_all_offloaded(job)
    assert job.report["bytes_scanned_by_workers"] == 0
    assert placement(job) == [[], []]


@needs_two_cores
@pytest.mark.parametrize(
    ("threads", "cores", "expected"),
    [
        pytest.param(None, f"{LAST},{FIRST}", [[LAST], [FIRST]], id="cores-alone"),
        pytest.param(2, f"{FIRST},-1,{LAST}", [[FIRST, ANYWHERE], [LAST, FIRST]], id="wrapping"),
        pytest.param(1, None, [[LAST], [str(CORES[-2:][0])]], id="own-cores"),
    ],
)
def test_cores_are_dealt_to_ranks_in_order(openmpi, threads, cores, expected):
    job = run(openmpi, "placement", threads=threads, cores=cores)
    assert_all_offloaded(job)
    assert placement(job) == [sorted(workers) for workers in expected]


@pytest.mark.skipif(1023 in CORES, reason="this machine has core 1023")
def test_missing_core_warns_and_leaves_the_worker_unpinned(openmpi):
    job = run(openmpi, "placement", cores=f"1023,{FIRST}")
    assert_all_offloaded(job)
    assert placement(job) == [[ANYWHERE], [FIRST]]
    assert len(job.messages) == 1
    assert "core 1023" in job.messages[0]


@pytest.mark.parametrize(
    ("setting", "value"), [("threads", "65"), ("threads", "-1"), ("cores", "3-2"), ("cores", "0,x")]
)
def test_bad_value_is_refused_by_name(openmpi, setting, value):
    job = run(openmpi, "placement", ranks=1, check=False, **{setting: value})
    assert job.returncode != 0
    assert any(f"WINNOW_{setting.upper()}={value}" in line for line in job.messages), str(job)
