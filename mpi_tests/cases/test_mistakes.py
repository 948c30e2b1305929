"""The usual mistakes end in a message that says how to fix them, not in a hang or a crash."""

import re
import subprocess

import pytest
from checks import calls_made, reasons
from conftest import builds
from launcher import Launcher

DIFFERENCES = [("WINNOW_DISABLE", "1"), ("WINNOW_MIN_BYTES", "1G"), ("WINNOW_MODE", "observe")]


def said(job, *words):
    return any(all(word in line for word in words) for line in job.messages)


def test_build_for_another_mpi_steps_aside(mpi, pytestconfig):
    others = [Launcher(build, mpi.scratch) for build in builds(pytestconfig)]
    others = [each for each in others if each.family != mpi.family and each.prefix != mpi.prefix]
    if not others:
        pytest.skip("no --build is for another MPI, with a prefix of its own")
    job = mpi.run(mpi.program("mistakes"), env={"LD_PRELOAD": others[0].library})
    assert calls_made(job).eligible == 1
    assert job.report is None
    assert said(job, "another MPI", "./configure MPICC="), str(job)


@pytest.mark.parametrize(("case", "bare"), [("sum", 1), ("duplicate", 0), ("finalize", 1)])
def test_rank_without_the_preload_ends_the_job(mpi, case, bare):
    if (mpi.family, case) == ("openmpi", "finalize"):
        pytest.skip("Open MPI 4.1's mpirun can hang when a rank aborts while another finalizes")
    job = mpi.run(
        mpi.program("mistakes"),
        case,
        env={"WINNOW_INIT_TIMEOUT": 1},
        rank_env={bare: {"LD_PRELOAD": None}},
        check=False,
    )
    assert job.returncode != 0
    assert said(job, "LD_PRELOAD", "winnow run"), str(job)
    assert not re.search(r"signal 11|Segmentation", job.stdout + job.stderr), str(job)


def test_check_at_init_can_be_skipped(openmpi):
    env = {"WINNOW_INIT_TIMEOUT": 0, "WINNOW_DISABLE": 1}
    job = openmpi.run(openmpi.program("mistakes"), env=env, rank_env={1: {"LD_PRELOAD": None}})
    assert reasons(job) == {"disabled": 1}
    assert job.messages == []


@pytest.mark.parametrize(("name", "value"), DIFFERENCES)
def test_setting_on_one_rank_turns_winnow_off(mpi, name, value):
    job = mpi.run(
        mpi.program("mistakes"), env={"WINNOW_FALLBACK": None}, rank_env={1: {name: value}}
    )
    assert job.report["calls_offloaded"] == 0
    assert reasons(job) == {"disabled": calls_made(job).eligible}
    assert said(job, f"{name} is {value}", "rank 0", "winnow run"), str(job)


def test_setting_on_one_rank_can_be_an_error(mpi):
    job = mpi.run(mpi.program("mistakes"), rank_env={1: {"WINNOW_DISABLE": 1}}, check=False)
    assert job.returncode != 0
    assert "case " not in job.stdout
    assert said(job, "WINNOW_DISABLE is 1", "winnow run"), str(job)


def test_shell_and_its_children_are_left_alone(mpi):
    """Both the shell and grep print their signals, and a hang-up still ends sleep."""
    script = """grep -hE '^(Sig(Ign|Cgt)|Threads)' /proc/$$/status /proc/self/status
                timeout --preserve-status -s HUP 0.2 sleep 10; echo $?"""

    def outcome(**env):
        env["PATH"] = "/usr/bin:/bin"
        line = ["sh", "-c", script]
        result = subprocess.run(line, env=env, capture_output=True, text=True, check=True)
        return result.stdout, result.stderr

    plain = outcome()
    assert plain[0].count("SigCgt") == 2
    assert outcome(LD_PRELOAD=str(mpi.library), WINNOW_REPORT="1", WINNOW_MODE="bad") == plain


def test_other_aggregators_on_one_rank_turn_winnow_off(openmpi):
    env = {"WINNOW_FALLBACK": None, "WINNOW_AGGREGATORS": "127.0.0.1:1,127.0.0.1:2"}
    other = {1: {"WINNOW_AGGREGATORS": "127.0.0.1:1,127.0.0.1:3"}}
    job = openmpi.run(openmpi.program("mistakes"), env=env, rank_env=other)
    assert reasons(job) == {"disabled": calls_made(job).eligible}
    assert said(job, "WINNOW_AGGREGATORS is 127.0.0.1:1,127.0.0.1:3", "rank 0"), str(job)
