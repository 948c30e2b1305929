"""What a job prints about itself, and that the cause of an error is out before the job ends."""

import json
import re

import pytest
from checks import assert_all_offloaded

BAD_PLAN = {"format": "winnow-plan", "version": 1, "tree": ["a", ["b", "a"]]}


def lines_of(job, rank):
    prefix = f"winnow[{rank}]: "
    return [line.removeprefix(prefix) for line in job.messages if line.startswith(prefix)]


@pytest.mark.parametrize(
    ("culprit", "env", "cause"),
    [
        (0, {"WINNOW_PLAN": "plan.json"}, "a is in the tree twice"),
        (1, {"WINNOW_UCX_TLS": "none"}, "ucp_init"),
        (2, {"WINNOW_HOROVOD_FP16": 0}, "WINNOW_HOROVOD_FP16 is 0 here"),
    ],
    ids=["plan", "network", "settings"],
)
@pytest.mark.needs_ucx
def test_no_rank_ends_the_job_before_a_slow_one_has_given_the_cause(mpi, culprit, env, cause):
    (mpi.scratch / "plan.json").write_text(json.dumps(BAD_PLAN))
    preload = {"LD_PRELOAD": f"{mpi.library}:{mpi.program('programs/.libs/slow_stderr.so')}"}
    rank_env = {culprit: env | preload}
    job = mpi.run(
        mpi.program("stalls"), "sum", ranks=3, rank_env=rank_env, check=False, transport="ucx"
    )
    assert job.returncode != 0, str(job)
    assert any(cause in line for line in lines_of(job, culprit)), str(job)


@pytest.mark.parametrize(
    ("hosts", "transport", "expected"),
    [
        ("aa", "shm", r"transport shared memory; plan default; algorithm eager exchange up to"),
        (
            "aa",
            "ucx",
            r"transport UCX \((sysv|posix)/memory\).*; plan default; algorithm direct exchange$",
        ),
        ("aaa", "tcp", r"transport UCX \(tcp/lo\).*; plan default; algorithm tree pipeline$"),
        ("abc", "tcp", r"; algorithm direct exchange while it pays, then tree pipeline$"),
    ],
    ids=["local", "pair", "tree", "switch"],
)
@pytest.mark.needs_ucx
def test_info_names_the_transport_plan_and_algorithm(openmpi, hosts, transport, expected):
    options = {"ranks": len(hosts), "hosts": hosts, "transport": transport}
    job = openmpi.run(openmpi.program("stalls"), "sum", env={"WINNOW_LOG": "info"}, **options)
    assert_all_offloaded(job)
    assert sum(bool(re.search(expected, line)) for line in job.messages) == 1, str(job)


def test_info_names_a_plan_file(openmpi):
    (openmpi.scratch / "plan.json").write_text(json.dumps(BAD_PLAN | {"tree": ["a", "b"]}))
    env = {"WINNOW_LOG": "info", "WINNOW_PLAN": "plan.json"}
    job = openmpi.run(openmpi.program("stalls"), "sum", hosts="ab", env=env)
    assert any("; plan plan.json;" in line for line in job.messages), str(job)


@pytest.mark.needs_ucx
def test_debug_follows_a_call_phase_by_phase(openmpi):
    job = openmpi.run(
        openmpi.program("stalls"), "sum", "sum", env={"WINNOW_LOG": "debug"}, transport="ucx"
    )
    assert_all_offloaded(job)
    for rank in range(2):
        story = "\n".join(lines_of(job, rank))
        assert re.findall(r"debug: (set-up|sum \d): phase (.*)", story) == [
            *(("set-up", phase) for phase in ("bootstrap", "build", "connect over UCX", "finish")),
            *((f"sum {number}", phase) for number in (1, 2) for phase in ("sum", "flush")),
        ]
        assert "sum 2: starts, with 100003 float32" in story
        assert re.search(r"sum 2: ends with success, and has sent [1-9]\d+ bytes", story)


def test_a_stall_prints_the_phase_cursors_and_credits(openmpi):
    env = {"WINNOW_STALL_WARNING": 1}
    job = openmpi.run(openmpi.program("stalls"), "sum", "late", ranks=3, env=env, transport="ucx")
    assert_all_offloaded(job)
    dump = re.search(
        r"^  rank 0, sum 2 of 100003 float32: phase sum.*\n(    .*\n)+", job.stderr, re.M
    )
    assert dump, str(job)
    assert re.search(r"tree pipeline of \d+ chunks: read [1-9]\d*, added by tier \d+,", dump[0])
    assert re.search(r"peer 2: credits used up [1-9]\d*/\d+ .*, silent$", dump[0], re.M), dump[0]
    assert re.search(r"peer 1: credits used .* down \d+$", dump[0], re.M), dump[0]
