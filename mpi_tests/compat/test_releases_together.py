"""Daemons and jobs of this tree work with those of release 0.1.0. See scripts/compat.sh."""

import json

import pytest
from aggregator import Aggregator
from launcher import SOURCE, Build, Launcher
from pins import EXPECTED, run_digests

RELEASE = SOURCE / "build" / "compat" / "build"


@pytest.fixture(params=["old-job", "new-job"])
def sides(request, openmpi):
    """The launchers of the job's release and of the other one. They share a token."""
    assert (RELEASE / "prefix").exists(), "run ./dev test compat"
    old = Launcher(Build(RELEASE), openmpi.scratch)
    return (old, openmpi) if request.param == "old-job" else (openmpi, old)


def sum_through(mpi, daemons, shape, hosts, **env):
    env |= daemons[0].env | {"WINNOW_AGGREGATORS": ",".join(each.address for each in daemons)}
    job, table = run_digests(mpi, hosts, env=env)
    assert table.splitlines() == (EXPECTED / f"sums-{shape}.txt").read_text().splitlines()
    assert job.report["calls_aggregated"] > 0 == job.report["calls_recovered"], str(job)
    for daemon in daemons:
        totals = daemon.wait_for(lambda status: status["jobs"] == [])["totals"]
        assert min(totals["received_bytes"], totals["sent_bytes"]) > 1e6
        assert "error" not in daemon.log
        assert "warning" not in daemon.log


@pytest.mark.parametrize(
    ("shape", "hosts", "env"),
    [
        ("9-hosts", "abcdefghi", {}),
        ("4-hosts", "abcd", {"WINNOW_LOSSLESS": 1}),
        ("uneven-hosts", "abacabaad", {}),
    ],
    ids=["two-levels", "lossless", "uneven"],
)
def test_a_job_sums_through_a_daemon_of_the_other_release(sides, shape, hosts, env):
    own, other = sides
    with Aggregator(other) as daemon:
        sum_through(own, [daemon], shape, hosts, **env)


def test_a_daemon_of_the_other_release_follows_a_plans_weights(sides):
    """The tree is the default one, so the bits are too."""
    own, other = sides
    classes = [{"span_bytes": 8192, "weights": {"a": 3, "d": 0}}]
    plan = {"format": "winnow-plan", "version": 1, "tree": list("abcd"), "classes": classes}
    (own.scratch / "plan.json").write_text(json.dumps(plan))
    with Aggregator(other) as daemon:
        sum_through(own, [daemon], "4-hosts", "abcd", WINNOW_PLAN=own.scratch / "plan.json")


def test_a_job_sums_through_daemons_of_both_releases(sides):
    own, other = sides
    with Aggregator(own) as first, Aggregator(other) as second:
        sum_through(own, [first, second], "4-hosts", "abcd")


def test_freeing_a_communicator_leaves_the_others_their_lanes_at_an_old_daemon(openmpi):
    with Aggregator(Launcher(Build(RELEASE), openmpi.scratch)) as daemon:
        options = {"ranks": 3, "hosts": "abc", "env": daemon.env}
        job = openmpi.run(openmpi.program("network"), "overlapping_communicators", **options)
    assert (job.report["calls_aggregated"], job.messages) == (3, []), str(job)


def test_status_reads_a_daemon_of_the_other_release(sides):
    own, other = sides
    with Aggregator(other) as daemon:
        daemon.bin = own.prefix / "bin"
        assert daemon.status()["version"] == other.build.variable("PACKAGE_VERSION")
