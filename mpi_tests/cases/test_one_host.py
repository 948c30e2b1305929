"""Communicators on one host, with the default settings: every sum goes through shared memory."""

import platform
import re

import pytest
from aggregator import Aggregator
from checks import assert_all_offloaded, reasons
from command import compile_library
from namespaces import with_shared_memory

# With this, a job fails if any sum needs UCX.
NO_UCX = {"WINNOW_UCX_TLS": "none"}

# The test build has assertions. Raise this only for a change whose time has been measured.
INSTRUCTIONS_MAX = 1000


def run(mpi, *cases, env=None, **options):
    env = {"WINNOW_MIN_BYTES": None} | (env or {})
    return mpi.run(mpi.program("one_host"), *cases, env=env, **options)


def make_runtime(mpi, name):
    return compile_library(mpi.scratch / name, "int stand_in;")


@pytest.mark.parametrize("ranks", [2, 3])
def test_every_type_and_size_is_offloaded_without_ucx(mpi, ranks):
    job = run(mpi, "every_size", "large", ranks=ranks, env=NO_UCX)
    assert_all_offloaded(job)
    assert job.messages == [], str(job)


def test_ten_thousand_communicators_that_ranks_free_at_different_times(openmpi):
    assert_all_offloaded(run(openmpi, "many_communicators", env=NO_UCX))


def test_a_delete_callback_may_sum_on_its_communicator(mpi):
    assert_all_offloaded(run(mpi, "sum_in_delete_callback", ranks=4))


def test_a_rank_that_never_waits_still_moves_its_messages(openmpi):
    assert_all_offloaded(run(openmpi, "small", "late_sender", env={"OMPI_MCA_btl": "self,tcp"}))


def test_earlier_sums_raise_no_floating_point_exception(openmpi):
    assert_all_offloaded(run(openmpi, "no_stray_exceptions"))


def test_a_job_across_hosts_offloads_the_small_sums_of_each_host(openmpi):
    job = run(openmpi, "by_halves", "small", ranks=4, hosts="aabb", env=NO_UCX)
    assert (job.report["calls_offloaded"], reasons(job)) == (2, {"small": 1}), str(job)


def test_it_takes_nothing_from_dev_shm(openmpi):
    options = {"env": NO_UCX | {"OMPI_MCA_btl": "self,tcp"}, "wrapper": with_shared_memory(65536)}
    assert_all_offloaded(run(openmpi, "small", "large", ranks=3, **options))


def test_all_do_without_if_one_rank_cannot_have_the_segment(openmpi):
    limited = 'test "$OMPI_COMM_WORLD_RANK" = 0 || ulimit -f 100000; exec "$0" small large'
    job = openmpi.run(
        "sh", "-c", limited, openmpi.program("one_host"), env={"WINNOW_MIN_BYTES": None}
    )
    assert (job.report["calls_offloaded"], reasons(job)) == (1, {"small": 1}), str(job)
    assert ["ulimit -f" in line for line in job.messages] == [True], str(job)


@pytest.mark.needs_ucx
def test_it_can_be_turned_off(openmpi):
    job = run(openmpi, "small", "large", env={"WINNOW_SHM": 0})
    assert (job.report["calls_offloaded"], reasons(job)) == (1, {"small": 1}), str(job)


def test_a_threshold_drops_nothing_from_a_small_sum(openmpi):
    assert_all_offloaded(run(openmpi, "tiny_values", env=NO_UCX | {"WINNOW_THRESHOLD": 1}))


@pytest.mark.parametrize("before", [[], ["small"]], ids=["first", "second"])
def test_a_small_sum_names_a_late_rank_and_never_times_out(openmpi, before):
    env = {"WINNOW_STALL_WARNING": 1, "WINNOW_TIMEOUT": 1}
    job = run(openmpi, *before, "last_is_late", "small", ranks=3, env=env)
    assert_all_offloaded(job)
    assert job.messages, str(job)
    assert all("still waiting after 1 s for rank 2 " in line for line in job.messages), str(job)


@pytest.mark.parametrize("name", ["libamdhip64.so.6", "libze_loader.so.1"])
@pytest.mark.parametrize(("hosts", "expected"), [("aaa", (2, 0, 2)), ("abc", (1, 2, 1))], ids=str)
def test_all_pass_on_once_one_rank_loads_another_gpu_runtime(openmpi, name, hosts, expected):
    env = {"TEST_RUNTIME": make_runtime(openmpi, name)}
    cases = ["small", "large", "load_runtime", "small", "large"]
    job = run(openmpi, *cases, ranks=3, hosts=hosts, env=env)
    passed = job.report["passed_by_reason"]
    assert (job.report["calls_offloaded"], passed["small"], passed["gpu_runtime"]) == expected


def test_another_gpu_runtime_with_aggregators(openmpi):
    with Aggregator(openmpi) as daemon:
        env = daemon.env | {"TEST_RUNTIME": make_runtime(openmpi, "libamdhip64.so.6")}
        cases = ["large", "load_runtime", "large", "large", "large"]
        job = run(openmpi, *cases, ranks=3, hosts="abc", env=env)
    assert (job.report["calls_aggregated"], reasons(job)) == (1, {"gpu_runtime": 3}), str(job)


def test_a_communicator_that_reaches_beyond_the_world_is_passed_on(openmpi):
    job = openmpi.run(openmpi.program("spawn"), env={"OMPI_MCA_btl": None}, timeout=30)
    assert job.stdout.count("the sum is 9") == 3, str(job)
    assert reasons(job) == {"communicator": 2}, str(job)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it counts with x86's trap flag")
def test_the_smallest_sum_takes_few_instructions(openmpi):
    job = run(openmpi, "count_instructions", env={"WINNOW_REPORT": None, "WINNOW_LOG": "info"})
    assert any("transport shared memory" in line for line in job.messages), str(job)
    count = int(re.search(r"(\d+) instructions", job.stdout)[1])
    assert 100 < count <= INSTRUCTIONS_MAX
