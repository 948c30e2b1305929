"""Long runs, over which what a process holds must stay flat. ./dev test soak runs these."""

import json
import os
import re
from contextlib import nullcontext
from pathlib import Path

import pytest
from aggregator import Aggregator
from checks import assert_all_offloaded

SECONDS = 60 * float(os.environ.get("SOAK_MINUTES", "20"))

# The growth allowed from a run's second quarter to its last. The first warms up UCX's pools.
SLACK = {"heap_kib": 2048, "resident_kib": 4096, "descriptors": 0, "mappings": 8}


def samples_by_rank(job):
    samples = [json.loads(line) for line in job.stdout.splitlines() if line.startswith("{")]
    ranks = sorted({sample["rank"] for sample in samples})
    return [[sample for sample in samples if sample["rank"] == rank] for rank in ranks]


def held_by(daemon):
    daemon.wait_for(lambda status: not status["jobs"])
    process = Path(f"/proc/{daemon.process.pid}")
    resident = int(re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1])
    return resident, len(list((process / "fd").iterdir()))


def churn(mpi, seconds, hosts, transport, daemon):
    env = {"TEST_SECONDS": seconds} | (daemon.env if daemon else {})
    options = {"ranks": len(hosts), "hosts": hosts, "transport": transport, "env": env}
    job = mpi.run(mpi.program("soak/soak"), "churn", timeout=seconds + 300, **options)
    assert_all_offloaded(job)
    assert job.messages == [], str(job)
    return job


# On these hosts the nested order of addition is the oracle's flat one.
@pytest.mark.parametrize(
    ("hosts", "transport", "has_daemon"), [("aabc", "shm", False), ("abc", "tcp", True)]
)
def test_churn(openmpi, hosts, transport, has_daemon):
    with Aggregator(openmpi) if has_daemon else nullcontext() as daemon:
        if daemon:
            churn(openmpi, SECONDS / 20, hosts, transport, daemon)
            resident, descriptors = held_by(daemon)
        job = churn(openmpi, SECONDS, hosts, transport, daemon)
        if daemon:
            after = held_by(daemon)
            lanes = daemon.status()["totals"]["lanes"]
            print(f"daemon: {lanes} lanes; KiB and descriptors {resident, descriptors} to {after}")
            assert job.report["calls_aggregated"] > 0
            assert after[0] <= resident + 4 * SLACK["resident_kib"]
            assert after[1] <= descriptors + 1  # the connection that asked for the status

    ranks = samples_by_rank(job)
    print(f"{job.report['calls_offloaded']} sums on {ranks[0][-1]['communicators']} communicators")
    assert [len(samples) for samples in ranks] == [20] * len(hosts)
    for name in SLACK:
        print(name, *([sample[name] for sample in samples] for samples in ranks), sep="\n  ")
    for name, slack in SLACK.items():
        for series in ([sample[name] for sample in samples] for samples in ranks):
            assert min(series[15:]) <= max(series[5:10]) + slack, name


@pytest.mark.parametrize(("hosts", "transport"), [("aa", "shm"), ("ab", "tcp")])
def test_growth(openmpi, hosts, transport):
    options = {"hosts": hosts, "transport": transport, "timeout": 600}
    job = openmpi.run(openmpi.program("soak/soak"), "growth", **options)
    assert_all_offloaded(job)
    ranks = samples_by_rank(job)
    print(*ranks[0], sep="\n")
    assert [len(samples) for samples in ranks] == [4, 4]
    for samples in ranks:
        assert samples[-1]["peak_kib"] <= samples[0]["peak_kib"] + SLACK["resident_kib"]
        assert samples[-1]["peak_kib"] < 64 << 10
