"""Lossless packing, and WINNOW_THRESHOLD."""

import re

import pytest
from aggregator import Aggregator
from checks import assert_all_offloaded
from namespaces import private_loopback

THRESHOLD = 2**-10


def run(mpi, hosts, *cases, **options):
    job = mpi.run(mpi.program("gradients"), *cases, ranks=len(hosts), hosts=hosts, **options)
    assert_all_offloaded(job)
    return job


def saving(job):
    saved = job.report["bytes_saved_lossless"]
    return saved / (saved + job.report["bytes_sent"])


@pytest.mark.parametrize("hosts", ["ab", "abc"])
def test_lossless_packing_saves_bytes_and_changes_no_sum(openmpi, hosts):
    job = run(openmpi, hosts, "floats", env={"WINNOW_LOSSLESS": 1})
    assert saving(job) > 0.12, str(job)
    assert (job.report["lossy"], job.report["bytes_dropped"]) == (False, 0), str(job)


def test_a_rank_need_not_pack_as_the_others_do(openmpi):
    job = run(openmpi, "abc", env={"WINNOW_LOSSLESS": 1}, rank_env={0: {"WINNOW_LOSSLESS": 0}})
    assert saving(job) == 0, str(job)


def test_shared_memory_is_never_packed(openmpi):
    assert saving(run(openmpi, "aa", env={"WINNOW_LOSSLESS": 1})) == 0


def test_an_aggregator_packs_as_its_ranks_do(openmpi):
    with Aggregator(openmpi) as daemon:
        job = run(openmpi, "ab", "floats", env=daemon.env | {"WINNOW_LOSSLESS": 1})
        totals = daemon.wait_for(lambda status: not status["jobs"])["totals"]
    assert job.report["calls_aggregated"] == 2, str(job)
    assert totals["sent_bytes"] == pytest.approx(totals["received_bytes"], rel=0.04)


def test_a_slow_link_turns_packing_on(openmpi):
    """At 100 Mbit/s the link is the bottleneck on any machine."""
    with private_loopback("tc qdisc add dev lo root tbf rate 100mbit burst 128k limit 8m") as enter:
        job = run(openmpi, "ab", *["floats"] * 4, transport="tcp", wrapper=enter)
    assert saving(job) > 0.03, str(job)


@pytest.mark.parametrize("hosts", ["a", "aa", "abc"])
def test_a_threshold_drops_small_blocks_of_floats_and_says_so(openmpi, hosts):
    job = run(openmpi, hosts, env={"WINNOW_THRESHOLD": THRESHOLD})
    dropped = int(re.search(r"dropped (\d+) bytes", job.stdout)[1])
    assert job.report["bytes_dropped"] == dropped > 1000000, str(job)
    assert (job.report["lossy"], job.report["threshold"]) == (True, THRESHOLD), str(job)


def test_an_omnireduce_file_sets_the_threshold(openmpi):
    (openmpi.scratch / "omnireduce.cfg").write_text("[omnireduce]\nthreshold = 0.5\n")
    env = {"WINNOW_CONFIG": "omnireduce.cfg", "WINNOW_REPORT": 1}
    job = openmpi.run(openmpi.program("gradients"), "integers", env=env)
    assert any("LOSSY: WINNOW_THRESHOLD=0.5 dropped 0.00" in line for line in job.messages), str(
        job
    )
