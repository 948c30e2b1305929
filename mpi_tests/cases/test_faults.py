"""Ranks that are stopped or killed, and links that lose packets, in the middle of a sum."""

import re
import signal
import subprocess
from contextlib import nullcontext

import pytest
from aggregator import Aggregator
from checks import assert_all_offloaded
from namespaces import private_loopback, with_shared_memory

# Packets have Ethernet's size and are not merged, so that the filter sees each one.
FILTER = (
    "ip link set lo mtu 1500 gso_max_segs 1 && nft 'add table ip lab; add counter ip lab lost;"
    " add chain ip lab wire { type filter hook input priority 0; }'"
)
DROP = "nft add rule ip lab wire {} counter name lost drop"

# Of the three in the case "mixed". The sparse one goes by direct exchange.
DENSE_SUMS = 2


def later(seconds, command):
    return f"(sleep {seconds}; {command}) >/dev/null 2>&1 &"


def interrupt(mpi, command, *cases, env=None, **options):
    env = {"TEST_INTERRUPTION": command} | (env or {})
    return mpi.run(mpi.program("faults"), "interrupted", *cases, ranks=3, env=env, **options)


def packets_lost(enter):
    listing = subprocess.check_output([*enter, "nft", "list", "counter", "ip", "lab", "lost"])
    return int(re.search(rb"packets (\d+)", listing)[1])


def maybe_daemon(mpi, is_wanted, enter):
    return Aggregator(mpi, wrapper=enter) if is_wanted else nullcontext()


@pytest.mark.parametrize("transport", ["shm", "ucx", "tcp"])
def test_a_stopped_rank_is_named_and_resumes(openmpi, transport):
    command = later(2.2, "kill -CONT $PPID") + " kill -STOP $PPID"
    job = interrupt(openmpi, command, env={"WINNOW_STALL_WARNING": 1}, transport=transport)
    assert_all_offloaded(job)
    assert any("for rank 2 in offloaded sum 1," in line for line in job.messages), str(job)


@pytest.mark.parametrize("transport", ["shm", "ucx", "tcp"])
@pytest.mark.needs_ucx
def test_a_killed_rank_ends_the_job_and_leaves_no_segment(mpi, transport):
    listing = "echo left: $(ls -A /dev/shm; tail -n +2 /proc/sysvipc/shm)"
    job = interrupt(
        mpi,
        "kill -KILL $PPID",
        env={"OMPI_MCA_btl": "self,tcp", "WINNOW_LOG": "info"},
        transport=transport,
        wrapper=with_shared_memory(256 << 20, afterwards=listing),
        check=False,
        timeout=30,
    )
    assert job.returncode != 0, str(job)
    way = {
        "shm": "transport shared",
        "ucx": "sharing memory with 2",
        "tcp": "sharing memory with 0",
    }
    assert any(way[transport] in line for line in job.messages), str(job)
    assert "left:" in job.stdout.splitlines(), str(job)


def test_a_killed_rank_leaves_no_lane(openmpi):
    with Aggregator(openmpi) as daemon:
        job = interrupt(openmpi, "kill -KILL $PPID", env=daemon.env, check=False, timeout=30)
        status = daemon.wait_for(lambda status: not status["jobs"])
        after = openmpi.run(openmpi.program("faults"), "mixed", ranks=3, env=daemon.env)
    assert job.returncode == 128 + signal.SIGKILL, str(job)
    assert (status["totals"]["lanes"], status["memory"]["reserved_bytes"]) == (1, 0)
    assert after.report["calls_aggregated"] == DENSE_SUMS, str(after)


@pytest.mark.parametrize("has_daemon", [False, True], ids=["alone", "aggregated"])
def test_one_packet_in_a_hundred_is_lost(openmpi, has_daemon):
    script = f"{FILTER} && {DROP.format('numgen random mod 100 0')}"
    with private_loopback(script) as enter, maybe_daemon(openmpi, has_daemon, enter) as daemon:
        options = {"transport": "tcp", "wrapper": enter, "env": daemon and daemon.env}
        job = openmpi.run(openmpi.program("faults"), "mixed", ranks=3, **options)
        assert packets_lost(enter) > 5
    assert_all_offloaded(job)
    assert job.report["calls_aggregated"] == DENSE_SUMS * has_daemon, str(job)


@pytest.mark.parametrize("has_daemon", [False, True], ids=["alone", "aggregated"])
def test_the_link_is_cut_for_five_seconds(openmpi, has_daemon):
    command = f"{DROP.format('')} && {later(5, 'nft flush chain ip lab wire')}"
    with private_loopback(FILTER) as enter, maybe_daemon(openmpi, has_daemon, enter) as daemon:
        options = {"transport": "tcp", "wrapper": enter, "env": daemon and daemon.env}
        job = interrupt(openmpi, command, "mixed", **options)
        assert packets_lost(enter) > 0
    assert_all_offloaded(job)
    assert (job.report["calls_aggregated"] > 0) == has_daemon, str(job)
