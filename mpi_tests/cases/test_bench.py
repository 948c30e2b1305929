"""winnow-bench: its formats, its inputs, its refusals, and that its check can fail."""

import csv
import itertools
import json
import subprocess
import sys

import pytest

FIND_GPU = "import ctypes; assert ctypes.CDLL('libcuda.so.1').cuInit(0) == 0"


def bench(mpi, flags, **launch):
    return mpi.run(mpi.prefix / "bin" / "winnow-bench", "-i1", "-x0", *flags.split(), **launch)


def rows_of(mpi, flags, **launch):
    return json.loads(bench(mpi, f"--format json {flags}", **launch).stdout)


def faulty_bench(mpi, fault, flags):
    library = mpi.program("programs/.libs/bench_fault.so")
    env = {"LD_PRELOAD": library, "BENCH_FAULT": fault}
    return bench(mpi, f"-c --format json {flags}", env=env, preload=False, check=False)


@pytest.mark.parametrize("placement", ["", "--in-place"])
def test_every_type_is_offloaded_and_right(mpi, placement):
    types = "all,mpi_short,mpi_long,MPI_DOUBLE"
    job = bench(mpi, f"-c -m 40008:40008 -i2 -x1 -T {types} --format json {placement}")
    rows = json.loads(job.stdout)
    assert [row["type"] for row in rows[::3]] == [
        f"mpi_{name}" for name in ("char", "int", "float", "short", "long", "double")
    ]
    assert {(row["check"], row["in_place"]) for row in rows} == {("pass", bool(placement))}
    # One call a round reaches Winnow: neither the baseline nor the bookkeeping does.
    assert (job.report["calls_offloaded"], job.report["calls_passed"]) == (3 * len(rows), 0)


@pytest.mark.parametrize("placement", ["", "--in-place"])
@pytest.mark.parametrize("collective", ["reduce", "reduce_scatter", "iallreduce"])
def test_the_other_collectives(openmpi, collective, placement):
    flags = f"-c -m 40008:40008 --collective {collective} --format json {placement}"
    job = bench(openmpi, flags, ranks=3)
    rows = json.loads(job.stdout)
    assert {(row["check"], row["collective"]) for row in rows} == {("pass", collective)}
    assert job.report["calls_offloaded"] == len(rows)


def test_winnow_is_measured_without_a_preload(mpi):
    job = bench(mpi, "-m 1M:1M --density 1%", env={"LD_PRELOAD": None})
    assert job.report["calls_offloaded"] == 1


@pytest.fixture(scope="module")
def gpu_present():
    probe = [sys.executable, "-c", FIND_GPU]
    if subprocess.run(probe, capture_output=True, timeout=60, check=False).returncode != 0:
        pytest.skip("this host has no CUDA driver, or no GPU")


@pytest.mark.usefixtures("gpu_present")
@pytest.mark.parametrize("placement", ["", "--in-place"])
@pytest.mark.parametrize("memory", ["cuda", "managed"])
def test_gpu_buffers_are_offloaded_and_right(mpi, memory, placement):
    if not mpi.build.defines("HAVE_CUDA"):
        pytest.skip("this build has no CUDA")
    job = bench(mpi, f"-d {memory} -c -m 4000008:4000008 -i2 -T all --format json {placement}")
    rows = json.loads(job.stdout)
    assert [(row["check"], row["accelerator"]) for row in rows] == [("pass", memory)] * 9
    assert job.report["calls_on_device"] == job.report["calls_offloaded"] == 2 * len(rows)


def test_every_rank_without_a_device_says_so(mpi):
    job = bench(mpi, "-d cuda", env={"CUDA_VISIBLE_DEVICES": ""}, check=False)
    assert (job.returncode, job.stdout) == (1, "")
    for rank in range(2):
        assert job.stderr.count(f"rank {rank} has no GPU to use") == 1


def test_formats_agree(openmpi):
    flags = "-m 1K:4K -i3 --density 25%,1 --run-length 1,8"
    cases = list(itertools.product([1, 8], [0.25, 1], [1024, 2048, 4096]))
    objects = rows_of(openmpi, flags)
    records = list(csv.DictReader(bench(openmpi, f"{flags} --format csv").stdout.splitlines()))
    table = bench(openmpi, flags)
    names, *lines = (line.split() for line in table.stdout.splitlines() if line[0] != "#")

    for rows in objects, records, [dict(zip(names, line, strict=True)) for line in lines]:
        assert [(int(r["run_length"]), float(r["density"]), int(r["bytes"])) for r in rows] == cases
    assert list(records[0]) == list(objects[0])
    assert {(row["accelerator"], row["baseline"]) for row in objects} == {("none", "direct")}
    assert "cases: 12" in table.stderr
    for row in objects:
        assert row["winnow_min_us"] <= row["winnow_us"] <= row["winnow_max_us"]
        assert row["speedup"] == pytest.approx(row["mpi_us"] / row["winnow_us"], rel=0.1, abs=1e-3)


@pytest.mark.parametrize("sizes", ["20", ":20"])
def test_a_lone_size_is_the_maximum(openmpi, sizes):
    assert [row["bytes"] for row in rows_of(openmpi, f"-m {sizes} --density 1")] == [4, 8, 16]


def test_overlap_sets_the_density_of_the_sum(openmpi):
    flags = "-c -m 960000:960000 --density 0.1 --run-length 1,12 --overlap random,all,none,skewed"
    rows = rows_of(openmpi, flags, ranks=3)
    bounds = {
        "random": (0.265, 0.277),  # 1 - 0.9**3
        "all": (0.1, 0.1),
        "none": (0.3, 0.3),
        "skewed": (0.19, 0.22),
    }
    assert len(rows) == 8
    for row in rows:
        low, high = bounds[row["overlap"]]
        assert row["input_density"] == 0.1
        assert low <= row["result_density"] <= high, row


@pytest.mark.parametrize("placement", ["", "--in-place"])
def test_check_fails_on_an_all_zero_answer(openmpi, placement):
    flags = f"-m 4K --density 1e-9,1 --run-length 1,64 --overlap random,all,none,skewed {placement}"
    job = faulty_bench(openmpi, "all-zero", flags)
    assert job.returncode == 1
    assert {row["check"] for row in json.loads(job.stdout)} == {"FAIL"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("zeros-unwritten", "rank 0 has a wrong sum"),
        ("one-element", "rank 1 has a wrong sum at element 1023 of 1024 mpi_float, in round 2"),
    ],
)
def test_check_fails_on_a_nearly_right_answer(mpi, fault, message):
    job = faulty_bench(mpi, fault, "-m 4K:4K -i3 --density 0.1")
    assert job.returncode == 1
    assert job.stderr.count(message) == 1
    assert [row["check"] for row in json.loads(job.stdout)] == ["FAIL"]


def test_check_passes_when_the_fault_is_off(openmpi):
    job = faulty_bench(openmpi, "none", "-m 4K")
    assert job.returncode == 0
    assert {row["check"] for row in json.loads(job.stdout)} == {"pass"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-m 8:4", "bad --message-size '8:4'"),
        ("-m 99999999999G", "bad --message-size '99999999999G'"),
        ("-m 2", "2 bytes hold 0 of mpi_float"),
        ("-m 8G", "hold 2147483648 of mpi_float"),
        ("-i 0", "bad --iterations '0'"),
        ("-x -1", "bad --warmup '-1'"),
        ("-T mpi_floaty", "bad --type 'mpi_floaty'"),
        ("--density 0.1,", "bad --density '0.1,'"),
        ("--density nan", "bad --density 'nan'"),
        ("--run-length 0", "bad --run-length '0'"),
        ("--overlap some", "bad --overlap 'some'"),
        ("-d rocm", "bad --accelerator 'rocm'"),
        ("--format xml", "bad --format 'xml'"),
        ("--frobnicate", "--frobnicate"),
        ("--density 0.1 0.2", "unexpected argument '0.2'"),
    ],
)
def test_bad_input_is_refused_once(openmpi, flags, message):
    job = bench(openmpi, flags, check=False)
    assert job.returncode == 2
    assert job.stderr.count(message) == 1
    assert job.stdout == ""


def test_help_and_version_are_printed_once(openmpi):
    assert bench(openmpi, "--help").stdout.count("--overlap LIST") == 1
    version = openmpi.build.variable("PACKAGE_VERSION")
    assert bench(openmpi, "--version").stdout == f"winnow-bench {version}\n"
