"""winnow_team.h. The MPI only starts the ranks, and lends them its allgather."""

import json
import subprocess

import pytest
from aggregator import Aggregator
from checks import assert_all_offloaded
from launcher import SOURCE, inherited_environment

SUMS = ["many_at_once", "reduce_scatter", "posting_waits_for_nobody"]
DEFAULTS = {"LD_PRELOAD": None, "WINNOW_MIN_BYTES": None, "WINNOW_FALLBACK": None}


def run(openmpi, *cases, env=None, **options):
    env = DEFAULTS | {"WINNOW_TRANSPORT": None} | (env or {})
    return openmpi.run(openmpi.program("team"), *cases, env=env, **options)


@pytest.mark.parametrize("hosts", ["aa", "ab", "abc"])
def test_sums_are_right(openmpi, hosts):
    job = run(openmpi, *SUMS, "mistakes", ranks=len(hosts), hosts=hosts)
    assert_all_offloaded(job)
    assert job.stderr == "", str(job)


def test_a_team_of_one_works(openmpi):
    assert_all_offloaded(run(openmpi, "many_at_once", "reduce_scatter", ranks=1))


def test_an_aggregator_and_the_trace_serve_teams(openmpi):
    trace = openmpi.scratch / "trace.json"
    with Aggregator(openmpi) as daemon:
        job = run(openmpi, "many_at_once", ranks=3, env=daemon.env | {"WINNOW_TRACE": trace})
    assert job.report["calls_aggregated"] > 0
    names = [event["name"] for event in json.loads(trace.read_text())]
    assert names.count("offloaded") == job.report["calls_offloaded"]


def test_a_timeout_names_the_absent_rank(openmpi):
    assert "for rank 1 in offloaded sum 1" in run(openmpi, "a_rank_never_comes", hosts="ab").stderr


@pytest.mark.parametrize(
    ("env", "on_one", "result", "said"),
    [
        ({"WINNOW_DISABLE": 1}, {}, -1, "Winnow is disabled"),
        ({"WINNOW_MODE": "observe"}, {}, -1, "only for MPI programs"),
        ({"WINNOW_TRANSPORT": "mpi"}, {}, -1, "only for MPI programs"),
        ({}, {"WINNOW_MIN_BYTES": 1}, -1, "WINNOW_MIN_BYTES differs between ranks 0 and 1"),
        (
            {"WINNOW_AGGREGATORS": "127.0.0.1:1"},
            {"WINNOW_AGGREGATORS": "127.0.0.1:2"},
            -1,
            "WINNOW_AGGREGATORS differs",
        ),
        ({}, {"WINNOW_THREADS": "many"}, -2, "rank 1 has refused a setting"),
        ({}, {"UCX_NET_DEVICES": "absent"}, -1, "to the program's other library"),
        ({"WINNOW_FALLBACK": "error"}, {"UCX_NET_DEVICES": "absent"}, -6, "cannot offload"),
    ],
)
def test_all_ranks_decline_alike(openmpi, env, on_one, result, said):
    env = env | {"WINNOW_UCX_TLS": "tcp"}
    job = run(openmpi, "only_create", hosts="ab", env=env, rank_env={1: on_one})
    assert job.stdout.count(f"create gives {result}:") == 2, str(job)
    assert said in job.stdout + job.stderr


def test_the_example_needs_no_mpi(openmpi):
    env = inherited_environment() | {"UCX_NET_DEVICES": "lo"}
    env["PKG_CONFIG_PATH"] = f"{openmpi.prefix}/lib/pkgconfig"
    script = 'cc -Wall -Werror "$0" -o team $(pkg-config --cflags --libs winnow-team) && ./team'
    command = ["sh", "-c", script, SOURCE / "examples/team.c"]
    output = subprocess.check_output(command, cwd=openmpi.scratch, env=env, text=True, timeout=60)
    assert output == "bin 7 has 10; sums made: 1\n"
