"""The WINNOW_ variables, and the report."""

import re

import pytest
from checks import UNCODED, assert_all_offloaded, calls_made, reasons

MIB = 1 << 20


def words(line):
    return set(re.findall(r"\w+", line))


def test_disable_passes_everything_on(mpi):
    job = mpi.run(mpi.program("sizes"), env={"WINNOW_DISABLE": 1})
    assert job.report["calls_offloaded"] == 0
    assert reasons(job) == {"disabled": calls_made(job).eligible}


@pytest.mark.parametrize(("threshold", "small"), [("4092", 0), ("4K", 1), ("4M", 2), ("1G", 4)])
def test_min_bytes_is_the_smallest_size_offloaded(openmpi, threshold, small):
    job = openmpi.run(openmpi.program("sizes"), env={"WINNOW_MIN_BYTES": threshold})
    assert job.report["calls_passed"] == job.report["passed_by_reason"]["small"] == small
    assert job.report["calls_offloaded"] == calls_made(job).eligible - small


def test_defaults_are_quiet(mpi):
    unset = dict.fromkeys(["WINNOW_MIN_BYTES", "WINNOW_FALLBACK", "WINNOW_REPORT"])
    job = mpi.run(mpi.program("sizes"), env=unset)
    assert calls_made(job).eligible > 0
    assert job.messages == []


def test_debug_log_speaks(openmpi):
    job = openmpi.run(openmpi.program("sizes"), "exactly_4k", env={"WINNOW_LOG": "debug"})
    assert_all_offloaded(job)
    assert job.messages


def test_typo_gets_a_suggestion(openmpi):
    job = openmpi.run(openmpi.program("sizes"), "exactly_4k", env={"WINNOW_MIN_BYTE": 1})
    assert_all_offloaded(job)
    assert any({"WINNOW_MIN_BYTE", "WINNOW_MIN_BYTES"} <= words(line) for line in job.messages)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("WINNOW_DISABLE", "perhaps"),
        ("WINNOW_LOG", "loud"),
        ("WINNOW_FALLBACK", "never"),
        ("WINNOW_MIN_BYTES", "12Q"),
        ("WINNOW_MIN_BYTES", "-1"),
        ("WINNOW_MIN_BYTES", "99999999999999G"),
    ],
)
def test_bad_value_stops_the_job_at_init(openmpi, name, value):
    job = openmpi.run(openmpi.program("sizes"), ranks=1, env={name: value}, check=False)
    assert job.returncode != 0
    assert "case " not in job.stdout
    assert any(name in line and value in line for line in job.messages), str(job)


def test_summary_is_printed_once(mpi):
    job = mpi.run(mpi.program("sizes"), env={"WINNOW_REPORT": 1})
    assert job.report is None
    assert all(line.startswith("winnow:") for line in job.messages)
    assert len(set(job.messages)) == len(job.messages)
    assert any("offloaded" in line and "4" in words(line) for line in job.messages), str(job)


@pytest.mark.parametrize(
    ("case", "density", "traffic"),
    [("sparse_4m", (0.005, 0.05), (0.005, 0.1)), ("dense_4m", (0.99, 1), (0.9, 1.1))],
)
def test_report_measures_the_data(openmpi, case, density, traffic):
    job = openmpi.run(openmpi.program("sizes"), case, transport="tcp", env=UNCODED)
    assert_all_offloaded(job)
    report = job.report
    assert report["bytes_reduced"] == 4 * MIB
    assert report["bytes_dense_ring"] == 4 * MIB  # 2 (n - 1) / n of the buffer, at n = 2
    assert density[0] <= report["density"] <= density[1]
    assert traffic[0] <= report["bytes_sent"] / report["bytes_dense_ring"] <= traffic[1]
    assert report["seconds"] > 0


def test_unwritable_report_stops_the_job(openmpi):
    path = openmpi.scratch / "missing" / "report.json"
    job = openmpi.run(openmpi.program("sizes"), env={"WINNOW_REPORT": path}, check=False)
    assert job.returncode != 0
    assert any(str(path) in line for line in job.messages), str(job)


def test_a_file_takes_effect_and_the_environment_wins(mpi):
    config = mpi.scratch / "winnow.ini"
    config.write_bytes(b"\xef\xbb\xbf[Winnow]\r\n  Min_Bytes = 4M # large\r\ndisable = 1")
    env = {"WINNOW_CONFIG": config, "WINNOW_MIN_BYTES": None, "WINNOW_DISABLE": 0}
    job = mpi.run(mpi.program("sizes"), env=env)
    assert reasons(job) == {"small": 2}
    assert job.report["calls_offloaded"] == calls_made(job).eligible - 2
    assert job.messages == []


def test_unneeded_omnireduce_keys_are_named_once(openmpi):
    config = openmpi.scratch / "omnireduce.cfg"
    config.write_text(
        "[omnireduce]\nnum_workers = 2\nblock_size = 256\nnum_threads = 1\nworker_cores = -1\n"
    )
    job = openmpi.run(openmpi.program("sizes"), "sparse_4m", env={"WINNOW_CONFIG": config})
    assert_all_offloaded(job)
    (message,) = job.messages
    assert "not needed" in message
    assert message.endswith("num_workers, block_size")


def test_a_difference_between_ranks_names_the_file(openmpi):
    config = openmpi.scratch / "winnow.ini"
    config.write_text("\nhorovod_fp16 = off\n")
    job = openmpi.run(
        openmpi.program("sizes"), rank_env={1: {"WINNOW_CONFIG": config}}, check=False
    )
    assert job.returncode != 0
    assert any(f"FP16 is off ({config}:2) here" in line for line in job.messages), str(job)


def test_a_bad_file_stops_the_job_at_init(openmpi):
    config = openmpi.scratch / "winnow.ini"
    config.write_text("treads = 2\n")
    job = openmpi.run(openmpi.program("sizes"), ranks=1, env={"WINNOW_CONFIG": config}, check=False)
    assert job.returncode != 0
    assert any(f"{config}:1: treads" in line for line in job.messages), str(job)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("DEVICE", "absent_7", "no RDMA device absent_7"), ("PORT", 255, "no RDMA port 255")],
)
@pytest.mark.needs_ucx
def test_an_absent_rdma_port_is_named(openmpi, name, value, cause):
    job = openmpi.run(
        openmpi.program("sizes"), env={f"WINNOW_IB_{name}": value}, check=False, transport="ucx"
    )
    assert job.returncode != 0
    assert any(f"WINNOW_IB_{name}" in line and cause in line for line in job.messages), str(job)
