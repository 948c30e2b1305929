"""Sums through winnow-aggd, and what happens to them when it fails."""

import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from aggregator import Aggregator, make_token
from checks import assert_all_offloaded
from launcher import Launcher


@contextmanager
def aggregators(mpi, count, *options):
    with ExitStack() as stack:
        yield [stack.enter_context(Aggregator(mpi, *options)) for _ in range(count)]


def using(*daemons):
    return daemons[0].env | {"WINNOW_AGGREGATORS": ",".join(each.address for each in daemons)}


@contextmanager
def in_background(mpi, *arguments, **options):
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(mpi.run, *arguments, **options)


def wait_until(condition, future):
    while not condition() and not future.done():
        time.sleep(0.002)


def digests(job):
    return set(re.findall(r"digest (\w+)", job.stdout))


@pytest.mark.parametrize(
    ("hosts", "count"), [("ab", 1), ("abc", 2), ("abcd", 5), ("abcab", 1)], ids=str
)
def test_the_bits_are_those_of_the_ranks_alone(openmpi, hosts, count):
    def run(env):
        # Two hosts turn to an aggregator only for dense data.
        command = (
            ["digest"] if hosts not in ("ab", "abcab") else ["placement", "dense", "odd_shapes"]
        )
        options = {"ranks": len(hosts), "hosts": hosts, "env": env}
        return openmpi.run(openmpi.program(command[0]), *command[1:], **options)

    with aggregators(openmpi, count) as daemons:
        job = run(using(*daemons))
        assert_all_offloaded(job)
        assert job.report["calls_aggregated"] > 0 == job.report["calls_recovered"], str(job)
        assert job.messages == [], str(job)
        assert digests(job) == digests(run({}))
        for daemon in daemons:
            daemon.wait_for(lambda status: status["jobs"] == [])
            assert daemon.status()["totals"]["received_bytes"] > 10000
            assert "error" not in daemon.log
            assert "warning" not in daemon.log


def test_every_type_and_shape(mpi):
    with aggregators(mpi, 2) as daemons:
        ranks = 3 if mpi.family == "openmpi" else 2
        job = mpi.run(mpi.program("sums"), ranks=ranks, env=using(*daemons), timeout=120)
    assert_all_offloaded(job)
    assert job.report["calls_aggregated"] > 0 == job.report["calls_recovered"], str(job)


def test_mismatches_are_still_errors(openmpi):
    with aggregators(openmpi, 1) as daemons:
        job = openmpi.run(openmpi.program("errors"), "mismatches", ranks=3, env=using(*daemons))
    assert any("disagree" in line for line in job.messages), str(job)
    assert job.report["calls_aggregated"] > 0 == job.report["calls_recovered"], str(job)


def test_a_mismatch_is_an_error_even_as_an_aggregator_dies(openmpi):
    job = run_with_faults(
        openmpi, ["kill_before_a_mismatch"], hosts="abc", others=0, offloads_all=False
    )
    assert sum("disagree" in line for line in job.messages) == 3, str(job)
    assert job.report["calls_recovered"] == 1, str(job)


def run_with_faults(mpi, cases, *, hosts, others, env=None, offloads_all=True):
    """Runs daemon_faults, and restarts the daemon that it signals. `others` more stay up."""
    pid_file = mpi.scratch / "daemon.pid"
    targets = [Aggregator(mpi)]
    try:
        with aggregators(mpi, others) as daemons:
            env = using(targets[0], *daemons) | (env or {})
            options = {"ranks": len(hosts), "hosts": hosts, "env": env, "timeout": 120}
            with in_background(mpi, mpi.program("daemon_faults"), *cases, **options) as future:
                while not future.done():
                    (mpi.scratch / "next").write_text(str(targets[-1].process.pid))
                    (mpi.scratch / "next").rename(pid_file)
                    wait_until(lambda: not pid_file.exists(), future)
                    targets[-1].kill()
                    targets.append(Aggregator(mpi, port=targets[0].port))
    finally:
        targets[-1].kill()
    job = future.result()
    if offloads_all:
        assert_all_offloaded(job)
    return job


@pytest.mark.parametrize(("hosts", "others"), [("ab", 0), ("abc", 1), ("abc", 2)], ids=str)
def test_kills_at_many_points_cost_no_sum(openmpi, hosts, others):
    job = run_with_faults(openmpi, ["kills_in_place", "kills_mixed"], hosts=hosts, others=others)
    assert job.report["calls_recovered"] >= 9 - 1, str(job)
    assert job.report["calls_aggregated"] >= 9, str(job)
    assert any("an aggregator was lost" in line for line in job.messages), str(job)


def test_a_loss_in_the_call_that_starts_a_retry(openmpi):
    with Aggregator(openmpi) as absent, Aggregator(openmpi) as target:
        absent.kill()
        (openmpi.scratch / "daemon.pid").write_text(str(target.process.pid))
        env = using(target, absent) | {"WINNOW_AGGREGATOR_TIMEOUT": 1}
        job = openmpi.run(openmpi.program("daemon_faults"), "kill_before_a_retry", ranks=3, env=env)
    assert_all_offloaded(job)
    assert job.report["calls_recovered"] == 1, str(job)


def test_a_kill_early_in_a_long_sum(openmpi):
    job = run_with_faults(openmpi, ["kills_early_in_a_long_sum"], hosts="ab", others=0)
    assert job.report["calls_recovered"] == 1, str(job)


def test_a_stopped_aggregator_times_out_before_the_sum_does(openmpi):
    env = {"WINNOW_AGGREGATOR_TIMEOUT": 2, "WINNOW_TIMEOUT": 1}
    job = run_with_faults(openmpi, ["stop"], hosts="abc", others=1, env=env)
    assert job.report["calls_recovered"] == 1, str(job)


def test_an_aggregator_that_drains_costs_no_sum(openmpi):
    job = run_with_faults(openmpi, ["terminations"], hosts="ab", others=0)
    assert job.report["calls_aggregated"] >= 3, str(job)


def test_an_absent_aggregator_is_named_and_later_taken_up(openmpi):
    with Aggregator(openmpi) as absent:
        env = absent.env | {"WINNOW_AGGREGATOR_TIMEOUT": 1}
    with in_background(
        openmpi, openmpi.program("daemon_faults"), "until_enough", env=env
    ) as future:
        try:
            wait_until((openmpi.scratch / "started").exists, future)
            with Aggregator(openmpi, port=absent.port) as daemon:
                daemon.wait_for(lambda status: status["totals"]["sent_bytes"] > 2e6)
                (openmpi.scratch / "enough").touch()
                job = future.result()
        finally:
            (openmpi.scratch / "enough").touch()
    assert_all_offloaded(job)
    assert 0 < job.report["calls_aggregated"] < job.report["calls_offloaded"], str(job)
    assert len(job.messages) == 1, str(job)
    assert absent.address in job.messages[0], str(job)


@pytest.mark.parametrize(("obstacle", "cause"), [("memory", "--memory"), ("token", "token")])
def test_a_job_that_is_refused_is_told_and_runs_alone(openmpi, obstacle, cause):
    with Aggregator(openmpi, *["--memory", "1M"] * (obstacle == "memory")) as daemon:
        token = make_token(openmpi.scratch / "other") if obstacle == "token" else daemon.token
        job = openmpi.run(openmpi.program("digest"), env=daemon.env | {"WINNOW_TOKEN_FILE": token})
    assert_all_offloaded(job)
    assert job.report["calls_aggregated"] == 0, str(job)
    assert len(job.messages) == 1, str(job)
    assert cause in job.messages[0], str(job)


@pytest.mark.parametrize("policy", ["fair", "fifo", "pack", "srtf"])
def test_jobs_share_aggregators_and_keep_their_own_sums(openmpi, policy):
    """The two jobs list the aggregators in opposite orders."""
    (openmpi.scratch / "other").mkdir()
    other = Launcher(openmpi.build, openmpi.scratch / "other")
    with aggregators(openmpi, 2, "--policy", policy, "--threads", "2") as daemons:
        program = openmpi.program("daemon_faults")
        with in_background(other, program, "until_enough", env=using(*daemons)) as future:
            try:
                wait_until((other.scratch / "started").exists, future)
                job = openmpi.run(openmpi.program("digest"), ranks=3, env=using(*daemons[::-1]))
            finally:
                (other.scratch / "enough").touch()
    for each in (job, future.result()):
        assert_all_offloaded(each)
        assert each.report["calls_aggregated"] == each.report["calls_offloaded"], str(each)


def test_a_job_outlasts_a_pause_of_its_aggregator(openmpi):
    with Aggregator(openmpi) as daemon:
        program = openmpi.program("daemon_faults")
        with in_background(openmpi, program, "until_enough", env=daemon.env) as future:
            try:
                wait_until((openmpi.scratch / "started").exists, future)
                daemon.signal(signal.SIGSTOP)
                time.sleep(1.5)
                daemon.signal(signal.SIGCONT)
            finally:
                (openmpi.scratch / "enough").touch()
            job = future.result()
    assert job.report["calls_aggregated"] == job.report["calls_offloaded"] > 0, str(job)
