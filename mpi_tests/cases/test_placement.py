"""Ranks on several hosts, emulated by host name on loopback; and the host's shared memory."""

import json

import pytest
from checks import UNCODED, assert_all_offloaded, reasons
from namespaces import with_shared_memory

PLACEMENTS = {"by_slot": "aabb", "by_node": "abab", "uneven": "cccab", "one_each": "abc"}
DEFAULTS = {"WINNOW_MIN_BYTES": None, "WINNOW_FALLBACK": None}
SCANT = 1 << 20


def run_on(mpi, hosts, *cases, **options):
    env = {"WINNOW_LOG": "info"} | options.pop("env", {})
    job = mpi.run(
        mpi.program("placement"), *cases, ranks=len(hosts), hosts=hosts, env=env, **options
    )
    assert_all_offloaded(job)
    assert any(f"hosts {len(set(hosts))}," in line for line in job.messages), str(job)
    return job


@pytest.mark.parametrize("hosts", PLACEMENTS.values(), ids=PLACEMENTS)
def test_sums_follow_the_nested_order(openmpi, hosts):
    env = UNCODED | {"WINNOW_TRACE": "trace-%r.json"}
    job = run_on(openmpi, hosts, "dense", "sparse", "odd_shapes", env=env)
    assert any(f"sharing memory with {hosts.count(hosts[0]) - 1}" in line for line in job.messages)

    # No allreduce of dense data can send less than a ring, over all ranks.
    dense, sparse = bytes_sent(openmpi.scratch, len(hosts))[:2]
    ring = 2 * (len(hosts) - 1) * (2 << 20)
    assert ring <= dense <= 1.05 * ring
    assert 0 < sparse < 0.1 * ring


def bytes_sent(directory, ranks):
    """For each call, what all ranks sent, by their traces."""
    traces = [json.loads((directory / f"trace-{rank}.json").read_text()) for rank in range(ranks)]
    sent = [
        [e["args"]["bytes_sent"] for e in trace if e["name"] == "offloaded"] for trace in traces
    ]
    return [sum(call) for call in zip(*sent, strict=True)]


def test_order_is_the_same_over_tcp(mpi):
    run_on(mpi, "aba", "dense", "odd_shapes", transport="tcp")


def test_too_little_shared_memory_falls_back(openmpi):
    env = DEFAULTS | {"OMPI_MCA_btl": "self,tcp"}
    wrapper = with_shared_memory(SCANT)
    job = openmpi.run(
        openmpi.program("sizes"), "sparse_4m", env=env, wrapper=wrapper, transport="ucx"
    )
    assert reasons(job) == {"fallback": 1}
    assert len(job.messages) == 1, str(job)
    assert "kernel.shmmax" in job.messages[0]


def test_too_little_shared_memory_still_sums_when_asked(openmpi):
    env = {"OMPI_MCA_btl": "self,tcp", "WINNOW_LOG": "info"}
    job = openmpi.run(
        openmpi.program("sizes"), env=env, wrapper=with_shared_memory(SCANT), transport="ucx"
    )
    assert_all_offloaded(job)
    assert any("sharing memory with 0" in line for line in job.messages), str(job)
