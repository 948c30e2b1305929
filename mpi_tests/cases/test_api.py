"""winnow.h, from programs that link to the installed library and have no preload."""

import os
import re
import shutil
import subprocess

import pytest
from checks import assert_all_offloaded, calls_made, reasons
from launcher import SOURCE

REFUSALS = [
    "the type is no winnow_type_t",
    "the count is over 2^42",
    *["blocks needs a bitmap, and a block_size of 1 to 2^42"] * 3,
    *["a buffer is NULL, or recvbuf is MPI_IN_PLACE"] * 3,
    "rank 0 has 2 of float16",
    "rank 0 has 1 of bfloat16",
]


def pkg_config(mpi, *options):
    env = os.environ | {"PKG_CONFIG_PATH": str(mpi.prefix / "lib" / "pkgconfig")}
    return subprocess.check_output(["pkg-config", *options, "winnow"], env=env, text=True).split()


def link(mpi, compiler, program, *arguments):
    flags = ["-Wall", "-Wextra", "-Werror", *pkg_config(mpi, "--cflags", "--libs"), "-lm"]
    subprocess.run([compiler, "-o", program, *arguments, *flags], check=True)
    return program


def run_linked(mpi, *command, ranks=2, transport="shm", **settings):
    env = {"LD_PRELOAD": None} | {f"WINNOW_{name}": value for name, value in settings.items()}
    return mpi.run(*command, ranks=ranks, transport=transport, env=env)


@pytest.fixture(scope="module")
def programs():
    return {}


@pytest.fixture
def api(mpi, programs):
    """api.c, compiled once for each build."""
    if mpi.build not in programs:
        names = ("programs/api.c", "support/test_buffer.c", "support/harness.c")
        arguments = ["-O1", "-D_GNU_SOURCE", f"-I{SOURCE}", f"-I{SOURCE}/src"]
        arguments += [SOURCE / "mpi_tests" / name for name in names]
        compiler = mpi.build.variable("MPICC")
        programs[mpi.build] = link(mpi, compiler, mpi.scratch / "api", *arguments)
    return programs[mpi.build]


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_sums_bitmaps_counters_and_version(mpi, api, transport):
    cases = ["every_type", "bitmaps", "unflagged_pages_are_not_read", "counters", "version"]
    ranks = 3 if (mpi.family, transport) == ("openmpi", "shm") else 2
    job = run_linked(mpi, api, *cases, ranks=ranks, transport=transport)
    assert_all_offloaded(job)
    assert f"version {pkg_config(mpi, '--modversion')[0]}\n" in job.stdout, str(job)


def test_sparsified_sums_lose_nothing(mpi, api):
    job = run_linked(mpi, api, "sparsified")
    assert_all_offloaded(job)
    assert job.report["seconds_in_sums"] >= job.report["seconds"] > 0
    assert "winnow_sparsify: the type must be one of the four floats" in str(job)


@pytest.mark.needs_ucx
def test_small_calls_pass_on_but_halves_round_once(mpi, api):
    job = run_linked(mpi, api, "small", "halves_round_once", ranks=3, MIN_BYTES=None, SHM=0)
    assert job.report["calls_offloaded"] == calls_made(job).eligible > 0, str(job)
    assert reasons(job) == {"small": calls_made(job).ineligible}, str(job)


@pytest.mark.parametrize("setting", [{"DISABLE": 1}, {"MODE": "observe"}], ids=["off", "observe"])
def test_the_real_mpi_gives_the_same_sums(mpi, api, setting):
    job = run_linked(mpi, api, "all_passed", **setting)
    assert calls_made(job).ineligible > 0, str(job)


def test_each_refusal_names_its_cause(mpi, api):
    log = mpi.scratch / "rank.log"
    # Only rank 0's messages are kept, so that their order is known.
    command = ["sh", "-c", 'exec "$0" refusals 2>"$LOG"', api]
    rank_env = {0: {"LOG": log}, 1: {"LOG": mpi.scratch / "other.log"}}
    job = mpi.run(*command, env={"LD_PRELOAD": None}, rank_env=rank_env, check=False)
    messages = [line for line in log.read_text().splitlines() if line.startswith("winnow")]
    assert job.returncode == 0, f"{job}\n{log.read_text()}"
    assert calls_made(job).refused == len(REFUSALS), str(job)
    for message, words in zip(messages, REFUSALS, strict=True):
        assert words in message


def test_the_mpis_own_half_type_is_offloaded(mpi, api):
    job = run_linked(mpi, api, "native_halves")
    if "this MPI has no half type" in job.stdout:
        pytest.skip("this MPI has no MPIX_C_FLOAT16")
    assert_all_offloaded(job)


@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_example_in_the_docs(mpi, language):
    if language == "c++" and not shutil.which("g++"):
        pytest.skip("there is no g++")
    page = (SOURCE / "docs" / "api.md").read_text()
    source = mpi.scratch / "example.c"
    source.write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    arguments = ["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX", "-x", language, source]
    example = link(mpi, mpi.build.variable("MPICC"), mpi.scratch / "example", *arguments)

    job = run_linked(mpi, example, MIN_BYTES=None)
    assert job.stdout == re.search(r"```text\n(.*?)```", page, re.DOTALL)[1], str(job)
    assert job.report["calls_offloaded"] == 1, str(job)
