"""Buffers on a GPU. A test runs on the emulated driver, and on a real GPU if there is one."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from collections import namedtuple

import pytest
from aggregator import Aggregator
from checks import assert_all_offloaded, calls_made, reasons
from command import compile_library

SHAPES = ["every_type", "every_pattern", "odd_shapes", "hosts_beside_devices"]
MEMORIES = ["every_memory", "current_contexts", "queued_work"]

PROBE = """
import ctypes, sys
try:
    status = ctypes.CDLL("libcuda.so.1").cuInit(0)
except OSError:
    sys.exit("CUDA's driver is not installed")
sys.exit(f"cuInit gives error {status}" if status else 0)
"""

DeviceCalls = namedtuple("DeviceCalls", "touching on_device everywhere")

emulated_only = pytest.mark.parametrize("driver", ["emulated"])
gpu_only = pytest.mark.parametrize("driver", ["gpu"])
on_each_driver = pytest.mark.parametrize("driver", ["emulated", "gpu"])
with_and_without_ipc = pytest.mark.parametrize("ipc", [1, 0], ids=["ipc", "no_ipc"])


@functools.cache
def why_no_gpu():
    """Why there is no GPU, or "". A child process checks, so that this one holds no GPU."""
    probe = subprocess.run(
        [sys.executable, "-c", PROBE], capture_output=True, text=True, check=False, timeout=60
    )
    return probe.stderr.strip() if probe.returncode else ""


def run(mpi, driver, program, *cases, tool=(), libraries=(), env=None, **options):
    """Runs a program of cuda/ under `tool`, with `libraries` first on the search path."""
    if not mpi.build.defines("HAVE_CUDA"):
        pytest.skip("this build has no CUDA")
    if driver == "emulated":
        libraries = [mpi.program("cuda/driver/.libs"), *libraries]
    elif why_no_gpu():
        pytest.skip(f"there is no GPU: {why_no_gpu()}")

    path = [*map(str, libraries), os.environ.get("LD_LIBRARY_PATH")]
    env = {"LD_LIBRARY_PATH": ":".join(filter(None, path)) or None} | (env or {})
    if hosts := options.get("hosts"):
        options["ranks"] = len(hosts)
        env["TEST_NESTED_ORDER"] = 1 if 1 < len(set(hosts)) < len(hosts) else None
    return mpi.run(*tool, mpi.program(f"cuda/{program}"), *cases, env=env, **options)


def device_calls(job):
    """The program's own count of rank 0's calls, by where their buffers lay."""
    counts = re.search(r"device calls: (\d+) touching, (\d+) on device, (\d+) every", job.stdout)
    assert counts, str(job)
    return DeviceCalls(*map(int, counts.groups()))


def assert_summed_on_device(job, *, ipc):
    calls = device_calls(job)
    assert_all_offloaded(job)
    assert job.report["calls_on_device"] == calls.on_device > 0, str(job)
    assert job.report["calls_cuda_ipc"] == (calls.everywhere if ipc else 0), str(job)
    assert job.report["calls_staged"] == 0, str(job)


def count_messages(job, *parts):
    return sum(all(part in line for part in parts) for line in job.messages)


@on_each_driver
@pytest.mark.parametrize(
    ("ranks", "ipc"), [(1, 1), (2, 1), (2, 0), (3, 1), (3, 0), (4, 0), (5, 1)], ids=str
)
def test_sums_on_one_host(openmpi, driver, ranks, ipc):
    cases = SHAPES + ["several_batches"] * (ranks == 3)
    job = run(openmpi, driver, "sums", *cases, ranks=ranks, env={"WINNOW_CUDA_IPC": ipc})
    assert_summed_on_device(job, ipc=ipc and ranks > 1)


@on_each_driver
@pytest.mark.parametrize(
    ("hosts", "ipc"), [("ab", 1), ("abc", 1), ("abab", 1), ("aabb", 0), ("cccab", 1)], ids=str
)
def test_sums_across_hosts(openmpi, driver, hosts, ipc):
    cases = SHAPES + ["several_batches"] * (hosts in ("abc", "abab"))
    job = run(openmpi, driver, "sums", *cases, hosts=hosts, env={"WINNOW_CUDA_IPC": ipc})
    assert_summed_on_device(job, ipc=ipc and len(set(hosts)) < len(hosts))
    assert job.report["bytes_sent_gpudirect"] == 0


@emulated_only
def test_each_mpi(mpi, driver):
    assert_summed_on_device(run(mpi, driver, "sums", "quick"), ipc=True)


@on_each_driver
@with_and_without_ipc
def test_memories_contexts_streams_and_threads(openmpi, driver, ipc):
    job = run(openmpi, driver, "sums", *MEMORIES, "two_threads", env={"WINNOW_CUDA_IPC": ipc})
    if not (ipc and driver == "gpu"):
        assert_summed_on_device(job, ipc=ipc)
        return
    # A real driver refuses IPC to a process's second context on a GPU; the first goes on with it.
    calls = device_calls(job)
    assert_all_offloaded(job)
    assert job.report["calls_on_device"] == calls.on_device, str(job)
    assert calls.everywhere / 2 < job.report["calls_cuda_ipc"] <= calls.everywhere, str(job)


@on_each_driver
def test_ranks_change_contexts_apart(openmpi, driver):
    job = run(openmpi, driver, "sums", "mixed_contexts")
    assert_all_offloaded(job)
    assert job.report["calls_on_device"] == device_calls(job).on_device > 0, str(job)
    assert job.report["calls_cuda_ipc"] > 0, str(job)


@on_each_driver
@with_and_without_ipc
def test_huge_sums_in_bounded_memory(openmpi, driver, ipc):
    cases = ["huge_in_bounded_memory"] + ["huge_dense_and_sparse"] * (driver == "gpu")
    job = run(openmpi, driver, "sums", *cases, env={"WINNOW_CUDA_IPC": ipc})
    assert_summed_on_device(job, ipc=ipc)


@on_each_driver
def test_one_rank_turns_ipc_off_for_all(openmpi, driver):
    job = run(openmpi, driver, "sums", "quick", ranks=3, rank_env={1: {"WINNOW_CUDA_IPC": 0}})
    assert_summed_on_device(job, ipc=False)


@emulated_only
@pytest.mark.parametrize("failure", ["cuIpcGetMemHandle", "cuIpcOpenMemHandle:2"])
def test_all_do_without_ipc_if_it_fails_on_one_rank(openmpi, driver, failure):
    rank_env = {1: {"EMULATED_CUDA_FAIL": failure, "WINNOW_LOG": "info"}}
    job = run(openmpi, driver, "sums", "quick", ranks=3, rank_env=rank_env)
    assert_summed_on_device(job, ipc=False)
    assert count_messages(job, "not CUDA IPC", failure.split(":")[0]) == 1, str(job)


@on_each_driver
@pytest.mark.parametrize(
    ("reason", "env"),
    [
        ("small", {"WINNOW_MIN_BYTES": None}),
        ("fallback", {"WINNOW_FALLBACK": "silent", "WINNOW_UCX_TLS": "nonsense"}),
        ("observed", {"WINNOW_MODE": "observe"}),
    ],
    ids=["small", "fallback", "observed"],
)
@pytest.mark.needs_ucx
def test_sums_that_are_passed_on_are_staged(openmpi, driver, reason, env):
    job = run(openmpi, driver, "sums", *MEMORIES, env=env, transport="ucx")
    assert reasons(job) == {reason: calls_made(job).eligible}, str(job)
    assert job.report["calls_staged"] == device_calls(job).touching > 0, str(job)
    assert job.report["calls_on_device"] == job.report["calls_offloaded"] == 0


@on_each_driver
@pytest.mark.parametrize("hosts", ["aa", "ab", "abc", "aab"])
def test_the_other_collectives(openmpi, driver, hosts):
    env = {"WINNOW_COLLECTIVES": "all"}
    job = run(openmpi, driver, "collectives", "large", hosts=hosts, env=env)
    assert_all_offloaded(job)
    assert job.report["calls_on_device"] > 0


@on_each_driver
def test_the_other_collectives_are_staged_when_small(openmpi, driver):
    env = {"WINNOW_COLLECTIVES": "all", "WINNOW_MIN_BYTES": "1M"}
    job = run(openmpi, driver, "collectives", "small", env=env)
    assert reasons(job) == {"small": calls_made(job).eligible}
    assert job.report["calls_staged"] > 0


@emulated_only
def test_sums_are_staged_if_the_mpis_cuda_support_is_switched_off(openmpi, driver):
    """The stand-in claims support, as Open MPI 4 does whatever its opal_cuda_support says."""
    claim = openmpi.scratch / "claim.so"
    source = "int MPIX_Query_cuda_support(void) { return 1; }"
    compile_library(claim, source)
    env = {"LD_PRELOAD": f"{claim}:{openmpi.library}", "WINNOW_MIN_BYTES": None}
    job = run(openmpi, driver, "sums", *MEMORIES, env=env, transport="ucx")
    assert job.report["calls_staged"] == device_calls(job).touching > 0, str(job)


@on_each_driver
@with_and_without_ipc
def test_counts_that_differ_fail_on_every_rank(openmpi, driver, ipc):
    job = run(openmpi, driver, "errors", "mismatches", ranks=3, env={"WINNOW_CUDA_IPC": ipc})
    assert_summed_on_device(job, ipc=ipc)
    assert count_messages(job, "disagree") == 3 * calls_made(job).refused > 0, str(job)


@emulated_only
@pytest.mark.parametrize(("hosts", "ipc"), [("aa", 0), ("aaa", 0), ("aaa", 1), ("aab", 1)], ids=str)
def test_a_cuda_error_leaves_no_rank_waiting(openmpi, driver, hosts, ipc):
    job = run(openmpi, driver, "errors", "injected", hosts=hosts, env={"WINNOW_CUDA_IPC": ipc})
    assert_all_offloaded(job)
    assert (job.report["calls_cuda_ipc"] > 0) == ipc
    swept = re.findall(r"swept (\w+)", job.stdout)
    assert {"cuLaunchKernel", "cuEventQuery", "cuMemAlloc"} <= set(swept), str(job)
    for function in swept:
        cause = "a kernel or a copy failed" if function == "cuEventQuery" else function
        assert count_messages(job, cause, "injected failure (CUDA_ERROR_UNKNOWN)"), function


def with_slow_stderr(mpi):
    return {"LD_PRELOAD": f"{mpi.library}:{mpi.program('programs/.libs/slow_stderr.so')}"}


def run_with_one_failure(mpi, driver, case, env):
    """The last rank is slow to print its error, so the others finish before they hear of it."""
    options = {"hosts": "abc", "env": env, "rank_env": {2: with_slow_stderr(mpi)}, "timeout": 30}
    return run(mpi, driver, "errors", case, **options)


@emulated_only
def test_ranks_agree_on_hybrid_dispatch_after_one_has_failed(openmpi, driver):
    plan = {"format": "winnow-plan", "version": 1, "tree": list("abc"), "hybrid": {"from_bytes": 1}}
    (openmpi.scratch / "plan.json").write_text(json.dumps(plan))
    env = {"WINNOW_PLAN": "plan.json"}
    job = run_with_one_failure(openmpi, driver, "one_fails_before_hybrid", env)
    assert (job.report["calls_offloaded"], reasons(job)) == (7, {"dense": 3}), str(job)


@emulated_only
def test_ranks_agree_on_asking_aggregators_after_one_has_failed(openmpi, driver):
    with Aggregator(openmpi) as absent:
        env = absent.env | {"WINNOW_AGGREGATOR_TIMEOUT": 1, "WINNOW_LOG": "info"}
    job = run_with_one_failure(openmpi, driver, "one_fails_before_retry", env)
    assert_all_offloaded(job)
    assert count_messages(job, "[0]", absent.address) >= 2, str(job)


@emulated_only
def test_no_rank_ends_the_job_before_a_slow_one_has_given_a_cuda_error(openmpi, driver):
    culprit = with_slow_stderr(openmpi) | {"EMULATED_CUDA_FAIL": "cuLaunchKernel"}
    job = run(openmpi, driver, "sums", "every_type", ranks=3, rank_env={1: culprit}, check=False)
    assert job.returncode != 0, str(job)
    assert count_messages(job, "[1]", "cuLaunchKernel: injected failure") == 1, str(job)


@emulated_only
def test_an_error_within_an_ipc_call_reaches_every_rank(openmpi, driver):
    job = run(openmpi, driver, "errors", "injected_within_ipc", ranks=3)
    assert_summed_on_device(job, ipc=True)
    assert count_messages(job, "cuLaunchKernel: injected failure") == 3, str(job)
    for culprit in range(3):
        assert count_messages(job, f"rank {culprit} gave up", "CUDA") == 2, str(job)


@on_each_driver
def test_an_installation_without_the_module_says_so(openmpi, driver, tmp_path):
    shutil.copytree(openmpi.prefix / "lib", tmp_path / "lib", symlinks=True)
    (tmp_path / "lib" / "winnow" / "cuda.so").unlink(missing_ok=True)
    rank_env = {1: {"LD_PRELOAD": tmp_path / "lib" / "libwinnow.so"}}
    job = run(openmpi, driver, "errors", "always_refused", rank_env=rank_env)
    assert_all_offloaded(job)
    assert count_messages(job, "--with-cuda", "cuda.so") == calls_made(job).refused > 0, str(job)
    assert count_messages(job, "rank 1 gave up") == calls_made(job).refused, str(job)


@on_each_driver
def test_cuda_is_used_only_once_the_program_has_loaded_it(openmpi, driver):
    job = run(openmpi, driver, "late", "without_cuda", "then_with_cuda")
    assert_all_offloaded(job)
    assert job.report["calls_on_device"] == 1


@gpu_only
def test_compute_sanitizer_finds_nothing(openmpi, driver):
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not on PATH")
    tool = ["compute-sanitizer", "--tool", "memcheck", "--error-exitcode", "1"]
    job = run(openmpi, driver, "sums", "quick", tool=tool, timeout=240)
    assert_summed_on_device(job, ipc=True)
    assert job.stdout.count("ERROR SUMMARY: 0 errors") == 2, str(job)


@gpu_only
@pytest.mark.parametrize("hosts", ["ab", "abc"])
def test_ucx_takes_pieces_from_the_device(openmpi, driver, hosts):
    ucx = os.environ.get("TEST_CUDA_UCX_LIBDIR")
    if not ucx:
        pytest.skip("TEST_CUDA_UCX_LIBDIR names no lib directory of a UCX with CUDA support")
    env = {"WINNOW_GPUDIRECT": 1, "WINNOW_UCX_TLS": "tcp,self,cuda_copy"}
    cases = [*SHAPES, "several_batches"]
    job = run(openmpi, driver, "sums", *cases, hosts=hosts, libraries=[ucx], env=env)
    assert_summed_on_device(job, ipc=False)
    assert job.report["bytes_sent_gpudirect"] > 0, str(job)


@on_each_driver
@pytest.mark.parametrize(("hosts", "ipc"), [("aa", 0), ("aaa", 1), ("aab", 1)], ids=str)
def test_a_threshold_drops_on_a_device_what_it_does_on_the_host(openmpi, driver, hosts, ipc):
    env = {"WINNOW_THRESHOLD": 100, "WINNOW_CUDA_IPC": ipc, "WINNOW_LOSSLESS": 1}
    job = run(openmpi, driver, "sums", "quick", hosts=hosts, env=env)
    assert_summed_on_device(job, ipc=ipc)
    assert job.report["bytes_dropped"] > 0, str(job)


@on_each_driver
@pytest.mark.parametrize("hosts", ["aa", "abc"])
def test_a_teams_sum_follows_its_event(openmpi, driver, hosts):
    env = {"LD_PRELOAD": None, "WINNOW_MIN_BYTES": None, "WINNOW_TRANSPORT": None}
    # Only the installed library has the CUDA module beside it.
    job = run(openmpi, driver, "team", hosts=hosts, env=env, libraries=[openmpi.prefix / "lib"])
    assert_all_offloaded(job)
    assert job.report["calls_on_device"] == job.report["calls_offloaded"]
    assert job.report["calls_cuda_ipc"] == (hosts == "aa")
