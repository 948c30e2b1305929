"""Things that applications do which could break a preloaded library."""

import json
import re
from pathlib import Path

import pytest
from checks import assert_all_offloaded, calls_made, reasons

UCX_PML = {"OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any"}


def available_mib():
    return int(re.search(r"MemAvailable:\s+(\d+)", Path("/proc/meminfo").read_text())[1]) >> 10


@pytest.mark.sweep(3)
def test_threads_enter_overlapping_communicators_in_a_circle(mpi, ranks, transport):
    job = mpi.run(mpi.program("applications"), "overlapping", ranks=ranks, transport=transport)
    assert_all_offloaded(job)


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_thousands_of_communicators_leave_nothing(openmpi, transport):
    job = openmpi.run(
        openmpi.program("applications"), "churn_alone", "churn_together", transport=transport
    )
    assert_all_offloaded(job)
    assert job.stdout.count("growth") == 4


def test_buffer_over_4_gib(openmpi):
    if available_mib() < 4608:
        pytest.skip("with under 4.5 GiB available, the kernel may refuse to map the buffer")
    job = openmpi.run(openmpi.program("applications"), "over_4_gib")
    assert_all_offloaded(job)
    assert job.report["bytes_reduced"] > 1 << 32


def test_children_add_no_report_and_spoil_no_trace(mpi):
    env = {"WINNOW_REPORT": 1, "WINNOW_TRACE": "trace.json"}
    job = mpi.run(mpi.program("applications"), "children", env=env)
    assert re.findall(r"(\d+) calls offloaded", job.stderr) == ["3"], str(job)
    events = json.loads((mpi.scratch / "trace.json").read_text())
    assert [event["name"] for event in events].count("offloaded") == 3


@pytest.mark.parametrize("before", [[], ["one_sum"]], ids=["first", "later"])
def test_sum_from_a_finalize_callback(mpi, before):
    job = mpi.run(mpi.program("applications"), *before, "at_finalize")
    assert_all_offloaded(job)
    assert calls_made(job).eligible == len(before) + 1


@pytest.mark.sweep(2)
@pytest.mark.needs_ucx
def test_init_and_finalize_are_never_seen(mpi, ranks, transport):
    if transport == "mpi":
        pytest.skip("the MPI transport is made in MPI_Init")
    # If Winnow saw MPI_Init, this difference in settings would turn it off.
    options = {"rank_env": {1: {"WINNOW_HOROVOD_FP16": 0}}, "ranks": ranks, "transport": transport}
    job = mpi.run(mpi.program("unseen_init"), "one_sum", "at_finalize", **options)
    assert_all_offloaded(job)
    assert job.messages == []


@pytest.mark.parametrize(("place", "sums_seen"), [("before", 1), ("after", 0)])
def test_another_tool_sees_what_reaches_it(mpi, place, sums_seen):
    tool = mpi.program("programs/.libs/pmpi_tool.so")
    preload = f"{tool}:{mpi.library}" if place == "before" else f"{mpi.library}:{tool}"
    job = mpi.run(
        mpi.program("applications"), "one_sum", "one_maximum", env={"LD_PRELOAD": preload}
    )
    assert job.report["calls_offloaded"] == 1
    assert reasons(job) == {"op": 1}
    assert job.stdout.count(f"tool: 1 inits, {sums_seen} sums, 1 others") == 2, str(job)


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_open_mpi_runs_its_own_ucx_beside_ours(openmpi, transport):
    env = UCX_PML | {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_base_verbose": 10}
    cases = ["overlapping", "at_finalize"]
    job = openmpi.run(
        openmpi.program("applications"), *cases, ranks=3, transport=transport, env=env
    )
    assert_all_offloaded(job)
    assert "component ucx selected" in job.stderr, str(job)


def test_horovod_sum_is_told_from_other_ops(mpi):
    job = mpi.run(mpi.program("horovod_op"), "among_others", ranks=3)
    assert job.report["calls_offloaded"] == 1
    assert reasons(job) == {"op": 2}


def test_horovod_sum_is_forgotten_with_its_handle(mpi):
    job = mpi.run(mpi.program("horovod_op"), "handle_reused")
    assert job.report["calls_offloaded"] == 1
    assert reasons(job) == {"op": 1}
    if "reused" not in job.stdout.replace("handle_reused", ""):
        pytest.skip("this MPI gave the next op another handle")


def test_horovod_sum_known_to_one_rank_is_passed_on(mpi):
    job = mpi.run(mpi.program("horovod_op"), "named_on_one_rank")
    assert job.report["calls_offloaded"] == 0
    assert reasons(job) == {"op": 1}


@pytest.mark.parametrize(
    ("mode", "setting", "passed"),
    [
        ("offload", 0, {"op": 3}),
        ("observe", 0, {"op": 3}),
        ("observe", 1, {"op": 2, "observed": 1}),
    ],
)
def test_horovod_sum_heeds_the_settings(openmpi, mode, setting, passed):
    env = {"WINNOW_MODE": mode, "WINNOW_HOROVOD_FP16": setting}
    job = openmpi.run(openmpi.program("horovod_op"), "among_others", env=env)
    assert reasons(job) == passed
