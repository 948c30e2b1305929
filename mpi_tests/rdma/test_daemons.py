"""Ranks with daemons, on verbs alone. Only the control connections are tcp, on loopback."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import softroce
from aggregator import Aggregator
from checks import assert_all_offloaded
from softroce import DEVICES, PROTOCOLS, VERBS_ALONE

RANKS = 3
PATIENT = {"WINNOW_AGGREGATOR_TIMEOUT": 20}  # the emulated machine is slow


def start_daemon(mpi, protocol, device=DEVICES[1]):
    env = VERBS_ALONE | protocol | {"WINNOW_IB_DEVICE": device}
    unset = ["env", "-u", "UCX_NET_DEVICES", "-u", "UCX_IB_GID_INDEX"]
    return Aggregator(mpi, env=env, wrapper=unset)


def run_with(mpi, daemons, protocol, *cases):
    addresses = {"WINNOW_AGGREGATORS": ",".join(daemon.address for daemon in daemons)}
    env = daemons[0].env | addresses | protocol | PATIENT
    return softroce.run(mpi, "sizes", *cases, ranks=RANKS, env=env)


def assert_aggregated(job):
    assert_all_offloaded(job)
    assert job.report["calls_aggregated"] > 0, str(job)


@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)
def test_daemons_add(openmpi, any_wire, protocol):
    with (
        start_daemon(openmpi, protocol, DEVICES[0]) as one,
        start_daemon(openmpi, protocol, DEVICES[1]) as other,
    ):
        job = run_with(openmpi, [one, other], protocol)
        for daemon in (one, other):
            assert daemon.status()["totals"]["received_bytes"] > 0, f"{job}\n{daemon.log}"
            assert daemon.stop() == 0, daemon.log
    assert_aggregated(job)
    assert job.report["calls_recovered"] == 0, str(job)
    any_wire.assert_carried(job.report["bytes_sent"] // 2)


def test_the_listening_interface_does_not_shut_out_rdma(openmpi, wire):
    with start_daemon(openmpi, {}, device="auto") as daemon:
        job = run_with(openmpi, [daemon], {}, "dense_4m")
    assert_aggregated(job)


@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)
def test_a_killed_daemon_costs_no_sum(openmpi, any_wire, protocol):
    with start_daemon(openmpi, protocol) as daemon, ThreadPoolExecutor() as pool:
        running = pool.submit(run_with, openmpi, [daemon], protocol, *["dense_4m"] * 4)
        while not running.done() and daemon.status()["totals"]["calls"] < 2:
            pass
        daemon.kill()
        job = running.result()
    assert_aggregated(job)
    assert job.report["calls_recovered"] == 1, str(job)
    any_wire.assert_carried(job.report["bytes_sent"] // 2)
