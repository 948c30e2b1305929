"""The sums that WINNOW_COLLECTIVES asks for: reduce, reduce-scatter and iallreduce."""

import json

import pytest
from aggregator import Aggregator
from checks import UNCODED, assert_all_offloaded, calls_made, reasons
from command import compile_library

ALL = {"WINNOW_COLLECTIVES": "all"}
DEFAULT_SIZES = {"WINNOW_MIN_BYTES": None}


def run(mpi, program, *cases, env=None, **options):
    return mpi.run(mpi.program(program), *cases, env=ALL | (env or {}), **options)


@pytest.mark.sweep(2, 3)
def test_blocks_have_the_bits_of_an_allreduce(mpi, ranks, transport):
    cases = ["every_type", "every_shape", "mismatches"]
    job = run(mpi, "collectives", *cases, ranks=ranks, transport=transport)
    assert_all_offloaded(job)
    assert sum("disagree" in line for line in job.messages) == ranks * calls_made(job).refused
    assert "in a reduce to root 1" in job.stderr


@pytest.mark.parametrize("hosts", ["abc", "aabb", "aabbc", "a" * 9])
def test_blocks_across_hosts(openmpi, hosts):
    env = {"TEST_NESTED_ORDER": 1}
    job = run(openmpi, "collectives", "every_shape", ranks=len(hosts), hosts=hosts, env=env)
    assert_all_offloaded(job)


def test_blocks_under_a_plan(openmpi):
    plan = {"format": "winnow-plan", "version": 1, "tree": [["a", "c"], ["b"]]}
    (openmpi.scratch / "plan.json").write_text(json.dumps(plan))
    env = {"TEST_NESTED_ORDER": 1, "WINNOW_PLAN": "plan.json", "WINNOW_LOG": "info"}
    job = run(openmpi, "collectives", "every_shape", ranks=3, hosts="abc", env=env)
    assert_all_offloaded(job)
    assert "plan plan.json" in job.stderr


def test_only_the_allreduces_use_aggregators(openmpi):
    with Aggregator(openmpi) as daemon:
        job = run(openmpi, "collectives", "dense", ranks=3, transport="tcp", env=daemon.env)
    assert_all_offloaded(job)
    assert job.report["calls_aggregated"] == calls_made(job).eligible / 2


@pytest.mark.parametrize("hosts", [None, "abc"])
def test_memory_is_bounded_while_the_root_is_slow(openmpi, hosts):
    job = run(openmpi, "collectives", "slow_root", ranks=3, hosts=hosts, env=UNCODED)
    assert_all_offloaded(job)


@pytest.mark.parametrize(
    ("listed", "offloaded"),
    [(None, 3), ("reduce", 1), ("allreduce,reduce", 4), ("Allreduce, reduce_scatter", 5)],
)
def test_only_what_is_listed_is_touched(mpi, listed, offloaded):
    job = run(mpi, "collectives", "large", env={"WINNOW_COLLECTIVES": listed})
    assert (job.report["calls_offloaded"], reasons(job)) == (offloaded, {})


def test_an_unknown_collective_is_named(openmpi):
    job = run(openmpi, "collectives", "small", env={"WINNOW_COLLECTIVES": "bcast"}, check=False)
    assert job.returncode != 0
    assert job.stderr.count("WINNOW_COLLECTIVES=bcast is not valid") in (1, 2), str(job)


def test_small_ones_go_to_the_real_mpi(mpi):
    job = run(mpi, "collectives", "small", "large", env=DEFAULT_SIZES)
    assert (job.report["calls_offloaded"], reasons(job)) == (9, {"small": 3})


@pytest.mark.sweep(2, 3)
def test_non_blocking_sums(mpi, ranks, transport):
    job = run(mpi, "iallreduce", ranks=ranks, transport=transport)
    assert_all_offloaded(job)
    assert job.stdout.count("multiple: 1") == ranks


def test_threads_are_asked_for_only_if_iallreduce_is_listed(mpi):
    env = {"WINNOW_COLLECTIVES": "allreduce,reduce"}
    job = run(mpi, "iallreduce", "one", "thread_level", env=env)
    assert job.stdout.count("multiple: 0") == 2
    assert job.report["calls_offloaded"] == job.report["calls_passed"] == 0


def test_without_threads_on_one_rank_all_pass_it_on(openmpi):
    tool = openmpi.scratch / "tool.so"
    source = """int PMPI_Init_thread();
        int MPI_Init_thread(void *a, void *b, int c, int *d)
        { return PMPI_Init_thread(a, b, 1, d); }"""
    compile_library(tool, source)
    rank_env = {1: {"LD_PRELOAD": f"{openmpi.library}:{tool}"}}
    job = run(openmpi, "iallreduce", "one", rank_env=rank_env)
    assert reasons(job) == {"threads": 1}
    assert ["MPI_THREAD_MULTIPLE" in line for line in job.messages] == [True]
